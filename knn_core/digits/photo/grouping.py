"""From components to characters: some are merged, some split, and some are not writing at all."""

from typing import NamedTuple

import numpy as np

from knn_core.digits.photo.components import SHORTEST_CHARACTER, Components
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.judge import STRANGE, WORST_MISFIT, Judge
from knn_core.digits.photo.marks import Mark, box_gaps
from knn_core.digits.photo.merge import merge_broken
from knn_core.digits.photo.single import as_one
from knn_core.digits.photo.split import split_touching
from knn_core.digits.photo.strays import is_close_up, without_punctuation, without_scenery, without_strays

_FLATTEST = 2.5  # times as wide as tall, unless the training set has flat characters
# Pieces are simpler than a whole, and so nearer to some example. With these gaps between its pieces, a
# picture is one character even if the whole is this much farther in shape distance.
_GAPS, _ALLOWANCES = (0.05, 0.35), (0.4, 0.05)
_CUT_OUT_ALLOWANCE = 0.15  # more, where the picture is cut out around one mark
_MISFIT_PRICE = 0.2
_SQUARE, _FILLING = 1.15, 0.55  # the ratio of a picture's sides, and the share of them that a mark takes


class Grouping(NamedTuple):
    characters: list[Mark]
    shape: tuple[int, ...]  # of the image that they are marked in
    likeness: float  # to writing: 0 with no clear character, and about 0.3 for a tidy hand


def group_characters(components: Components, ink: Ink, judge: Judge) -> Grouping:
    if not judge.profile.has_signs:
        components = components._replace(spare=[])
    characters = _segment(components, ink, judge) if any(components) else []
    whole = as_one(components)
    if whole and _reads_best_whole(whole, characters, ink, judge):
        characters = [whole]
    clear = [mark for mark in characters if judge.is_clear(mark) or judge.is_sign(mark)]
    likeness = sum(STRANGE - judge[mark] for mark in clear) / max(len(characters), 1)
    return Grouping(characters, ink.strokes.shape, likeness)


def _segment(components: Components, ink: Ink, judge: Judge) -> list[Mark]:
    """First the signs that only this training set explains, and then what any writing needs."""
    signs: list[Mark] = []
    if judge.profile.has_parts:
        from knn_core.digits.photo.parts import merge_parts  # its solver is slow to import

        signs, components = merge_parts(components, judge)
    candidates = components.writing + [mark for mark in components.spare if mark.is_dot]
    judge.learn(candidates)
    signs += filter(judge.is_sign, candidates)
    if marks := components.without(set(signs)).writing:
        marks = split_touching(without_punctuation(merge_broken(marks, judge), signs, judge), judge)
        judge.learn(marks)
    marks = [mark for mark in marks if mark.aspect <= _FLATTEST and mark.height >= SHORTEST_CHARACTER]
    return without_strays(without_scenery(signs + marks, ink, judge), set(signs), ink.strokes.shape, judge)


def _reads_best_whole(whole: Mark, characters: list[Mark], ink: Ink, judge: Judge) -> bool:
    """Whether the picture is one character, rather than those found piece by piece."""
    if characters == [whole] or not all(map(whole.holds, characters)):
        return False
    if (misfit := judge.misfit(whole)) > WORST_MISFIT:
        return False
    judge.learn([whole])
    if not characters:
        return is_close_up(whole, ink, judge)
    areas = [mark.area for mark in characters]
    left_out = max(whole.area - sum(areas), 0)
    piecewise = np.average([*(judge[mark] for mark in characters), STRANGE], weights=[*areas, left_out])
    allowance = _allowance(whole, characters, ink.strokes.shape, judge)
    return bool(judge[whole] + _MISFIT_PRICE * misfit < piecewise + allowance)


def _allowance(whole: Mark, characters: list[Mark], shape: tuple[int, ...], judge: Judge) -> float:
    """In shape distance. A square picture, above all a full one, is likely cut out around one character."""
    is_square = max(shape) < _SQUARE * min(shape)
    is_cut_out, misfit = is_square and whole.size > _FILLING * max(shape), judge.misfit(whole)
    may_be_in_parts = judge.profile.has_parts and (is_square or judge[whole] < STRANGE)
    if not may_be_in_parts and (misfit or not is_cut_out):
        return 0.0
    # There a gap counts only so far as the training set's own characters have none like it.
    gap = _widest_gap(characters) * (min(misfit, 1) if is_square else 1)
    return float(np.interp(gap, _GAPS, _ALLOWANCES) + _CUT_OUT_ALLOWANCE * is_cut_out)


def _widest_gap(marks: list[Mark]) -> float:
    """From any mark to its nearest neighbour, in sizes of the largest."""
    if len(marks) < 2:
        return 0.0
    boxes = np.array([mark.box for mark in marks])
    nearest = [np.sort(box_gaps(box, boxes).max(axis=1))[1] for box in boxes]
    return float(max(nearest) / max(mark.size for mark in marks))
