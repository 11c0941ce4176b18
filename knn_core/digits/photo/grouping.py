"""From marks to digits: some are joined, some parted, and some are not digits at all."""

import math
from typing import NamedTuple

import numpy as np

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.background import unevenness
from knn_core.digits.photo.components import SHORTEST_DIGIT
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.judge import UNLIKE_A_DIGIT, Judge
from knn_core.digits.photo.marks import Mark, digit_height, with_those_beside
from knn_core.digits.photo.merge import join_broken
from knn_core.digits.photo.split import part_touching

PLAIN_GROUND = 0.25
BUSY_SHARE = 0.25  # of a picture that is not plain ground


class Grouping(NamedTuple):
    digits: list[Mark]
    shape: tuple[int, ...]  # of the image that they are marked in
    likeness: float  # to writing: 0 with no clear digit, and about 0.3 for a tidy hand


def group_digits(marks: list[Mark], ink: Ink, strangeness: Strangeness) -> Grouping:
    judge, shape = Judge(strangeness), ink.strokes.shape
    marks = join_broken(marks, judge)
    marks = _without_punctuation(marks, judge)
    marks = part_touching(marks, judge)
    judge.learn(marks)
    marks = [mark for mark in marks if max(mark.width / 2.5, SHORTEST_DIGIT) <= mark.height]
    digits = _without_strays(_without_scenery(marks, ink, judge), shape, judge)
    clear = [digit for digit in digits if judge.is_clear(digit)]
    likeness = sum(UNLIKE_A_DIGIT - judge[digit] for digit in clear)
    return Grouping(digits, shape, likeness / max(len(digits), 1))


def _without_punctuation(marks: list[Mark], judge: Judge) -> list[Mark]:
    """Leave out commas, dashes and crumbs, but not smaller writing on the same page."""
    height = digit_height(marks)
    small = [mark for mark in marks if mark.height <= 0.4 * height and judge.is_good(mark)]

    def is_small_writing(mark: Mark) -> bool:
        return any(
            0.7 < mark.height / other.height < 1.4 and math.dist(mark.centre, other.centre) < 3 * other.height
            for other in small[:200]
        )

    return [mark for mark in marks if mark.height > 0.4 * height or is_small_writing(mark)]


def _without_scenery(marks: list[Mark], ink: Ink, judge: Judge) -> list[Mark]:
    """The less its ground looks like paper, the more a mark must look like a digit, or stand beside one."""
    grounds = {mark: unevenness(mark, ink) for mark in marks}

    def is_writing(mark: Mark) -> bool:
        ground = grounds[mark]
        is_close_up = len(marks) == 1 and mark.height > len(ink.strokes) / 2 and not mark.is_straight
        # Any streak is like a 1, so likeness speaks only for a wider mark.
        is_wide = judge.is_clear(mark) and mark.width > 0.35 * mark.height
        is_like = is_wide and judge[mark] < np.interp(ground, (0.3, 1.3, 2.3), (0.85, 0.72, 0.2))
        return bool(ground < (1 if is_close_up else PLAIN_GROUND) or is_like)

    writing = set(filter(is_writing, marks))
    # Among much scenery something will pass by chance, so it takes one beyond doubt, or many good ones.
    is_scene = 2 * len(writing) <= len(marks) or np.mean(ink.roughness[::4, ::4] > 25) > BUSY_SHARE
    if is_scene and len(writing) < len(marks):
        good = list(filter(judge.is_good, writing))
        has_sure = any(grounds[mark] < PLAIN_GROUND / 2 or judge[mark] < 0.55 for mark in good)
        if not has_sure and 2 * len(good) < len(marks):
            return []
    return with_those_beside(writing, marks)


def _without_strays(marks: list[Mark], shape: tuple[int, ...], judge: Judge) -> list[Mark]:
    """Plain strokes and strange marks count only if they fit in with the clear digits."""
    heights = [mark.height for mark in marks if judge.is_clear(mark)]
    if not heights:
        return [mark for mark in marks if _stands_alone(mark, shape, judge)]
    shortest, tallest = 0.5 * min(heights), 2 * max(heights)

    def fits(mark: Mark) -> bool:
        is_rounded = mark.width > 0.5 * mark.height and judge[mark] < 0.8
        may_be_an_edge = mark.edges_touched(shape) and mark.height < 0.6 * shape[0] and not is_rounded
        return shortest < mark.height < tallest and mark.length > 2 * mark.stroke and not may_be_an_edge

    return [mark for mark in marks if judge.is_clear(mark) or fits(mark)]


def _stands_alone(mark: Mark, shape: tuple[int, ...], judge: Judge) -> bool:
    """Whether it is writing, in a picture with no clear digit: a 1 or an odd hand, but no corner."""
    if mark.edges_touched(shape):  # the picture may be cut close, or this may be the desk
        is_central = abs(mark.centre[0] / shape[1] - 0.5) < 0.2 and judge[mark] < 1.1
        is_one = mark.width < 0.3 * mark.height and judge[mark] < 0.7
        return 0.6 * shape[0] < mark.height < 30 * mark.stroke and (is_central or is_one)
    if mark.height < 0.15 * min(shape):
        return mark.height > 0.015 * min(shape) + 8 and mark.length > 4 * mark.stroke and judge[mark] < 0.75
    return mark.length > 2 * mark.stroke
