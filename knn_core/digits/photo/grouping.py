"""From components to characters: some are merged, some split, and some are not writing at all."""

from typing import NamedTuple

import numpy as np

from knn_core.digits.photo.components import SHORTEST_CHARACTER, Components
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.judge import STRANGE, Judge
from knn_core.digits.photo.marks import Mark
from knn_core.digits.photo.merge import merge_broken
from knn_core.digits.photo.single import as_one
from knn_core.digits.photo.split import split_touching
from knn_core.digits.photo.strays import is_close_up, without_punctuation, without_scenery, without_strays

_FLATTEST = 2.5  # times as wide as tall, unless the training set has flat characters
# In shape distance: how much stranger than its pieces a whole picture may be, and still be one character.
_WHOLE_BONUS = 0.25
_WHOLE_MISFIT = 0.1


class Grouping(NamedTuple):
    characters: list[Mark]
    shape: tuple[int, ...]  # of the image that they are marked in
    likeness: float  # to writing: 0 with no clear character, and about 0.3 for a tidy hand

    @property
    def coverage(self) -> float:
        """The share of the picture that the characters' ink takes."""
        return sum(mark.area for mark in self.characters) / float(np.prod(self.shape))


def group_characters(components: Components, ink: Ink, judge: Judge) -> Grouping:
    if not (judge.profile.has_parts or judge.profile.has_flat):
        components = components._replace(spare=[])
    characters = _segment(components, ink, judge) if any(components) else []
    whole = as_one(components)
    if whole and _reads_best_whole(whole, characters, ink, judge):
        characters = [whole]
    clear = [mark for mark in characters if judge.is_clear(mark) or judge.is_flat_character(mark)]
    likeness = sum(STRANGE - judge[mark] for mark in clear) / max(len(characters), 1)
    return Grouping(characters, ink.strokes.shape, likeness)


def _segment(components: Components, ink: Ink, judge: Judge) -> list[Mark]:
    known: list[Mark] = []
    marks = components.writing
    if judge.profile.has_parts:
        from knn_core.digits.photo.parts import merge_parts  # its solver is slow to import

        known, marks = merge_parts(components, judge)
    judge.learn(marks)
    flat = set(filter(judge.is_flat_character, marks))
    known += [mark for mark in marks if mark in flat]
    if marks := [mark for mark in marks if mark not in flat]:
        marks = split_touching(without_punctuation(merge_broken(marks, judge), known, judge), judge)
        judge.learn(marks)
    marks = [mark for mark in marks if mark.aspect <= _FLATTEST and mark.height >= SHORTEST_CHARACTER]
    return without_strays(without_scenery(known + marks, ink, judge), ink.strokes.shape, judge)


def _reads_best_whole(whole: Mark, characters: list[Mark], ink: Ink, judge: Judge) -> bool:
    """Whether the picture is one character, rather than those found piece by piece."""
    if characters == [whole] or (misfit := judge.misfit(whole)) > 2:
        return False
    if any(not whole.holds(mark) for mark in characters):
        return False
    judge.learn([whole])
    if not characters:
        return is_close_up(whole, ink, judge)
    areas = [mark.area for mark in characters]
    left_out = max(whole.area - sum(areas), 0)
    piecewise = np.average([*(judge[mark] for mark in characters), STRANGE], weights=[*areas, left_out])
    return bool(judge[whole] + _WHOLE_MISFIT * misfit < piecewise + _WHOLE_BONUS * judge.profile.has_parts)
