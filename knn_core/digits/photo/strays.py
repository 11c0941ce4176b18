"""Leaving out the marks that are not characters: punctuation, scenery, creases and corners."""

import math

import numpy as np

from knn_core.digits.photo.background import unevenness
from knn_core.digits.photo.components import BLOT
from knn_core.digits.photo.ink import Ink
from knn_core.digits.photo.judge import GOOD, SURE, Judge
from knn_core.digits.photo.marks import Mark, box_gaps, pen_width, with_those_beside, writing_height

_PUNCTUATION = 0.4  # of the writing's height, at most
# Small writing has a good character beside it: within this ratio in height, and this many heights away.
_SMALL_RATIO, _SMALL_REACH = 1.4, 3
_MOST_SMALL = 200

# The unevenness of the background: of paper, and the most that a close-up may have.
_PLAIN, _ROUGHEST_CLOSE_UP = 0.25, 1
_ROUGHEST_UNDER_SIGN, _SIGN_DISTANCE = 0.6, 0.7
# On these unevennesses, a mark must be within these distances of an example.
_UNEVENNESSES, _DISTANCES_ALLOWED = (0.3, 1.3, 2.3), (0.85, 0.72, 0.2)
_STREAK = 0.35  # as wide as tall, at most
_ROUGH, _BUSY_SHARE = 25, 0.25  # a scene has this contrast, of 255, in this share of its pixels

# Beside clear characters, in their heights. A minus is often short.
_SHORTEST, _SHORTEST_SIGN, _TALLEST = 0.5, 0.3, 2
_FARTHEST_POINT, _SMALLEST_POINT = 0.8, 0.9  # from a character, or it is dust; in widths of the pen
_ROUNDED = 0.5  # as wide as tall, at least
_CUT_CLOSE = 0.6  # of the picture's height

# With no clear character to go by. A mark at the edge must be central or like a 1, and not a hairline.
_OFF_CENTRE, _CENTRAL_DISTANCE = 0.2, 1.1
_ONE_ASPECT, _ONE_DISTANCE = 0.3, 0.7
_HAIRLINE = 30  # stroke widths tall
# A mark under this share of the picture's side must be near an example, long for its pen, and above dust.
_SMALL, _SMALL_DISTANCE, _SMALL_ELONGATION = 0.15, 0.75, 4
_DUST_SHARE, _DUST_PIXELS = 0.015, 8


def without_punctuation(marks: list[Mark], signs: list[Mark], judge: Judge) -> list[Mark]:
    """Leave out commas, dashes and crumbs, but not smaller writing on the same page."""
    lowest = _PUNCTUATION * writing_height(marks + signs)
    small = [mark for mark in marks if mark.height <= lowest and judge.is_good(mark)][:_MOST_SMALL]

    def is_small_writing(mark: Mark) -> bool:
        return any(
            1 / _SMALL_RATIO < mark.height / other.height < _SMALL_RATIO
            and math.dist(mark.centre, other.centre) < _SMALL_REACH * other.height
            for other in small
        )

    return [mark for mark in marks if mark.height > lowest or is_small_writing(mark)]


def without_scenery(marks: list[Mark], ink: Ink, judge: Judge) -> list[Mark]:
    """The less its background is like paper, the more a mark must be like a character, or beside one."""
    uneven = {mark: unevenness(mark, ink) for mark in marks}

    def is_writing(mark: Mark) -> bool:
        fills_picture = len(marks) == 1 and mark.height > len(ink.strokes) / 2 and not mark.is_straight
        # Any streak is like a 1, so likeness speaks only for a wider mark.
        is_wide = judge.is_clear(mark) and mark.aspect > _STREAK
        is_like = is_wide and judge[mark] < np.interp(uneven[mark], _UNEVENNESSES, _DISTANCES_ALLOWED)
        return bool(
            uneven[mark] < (_ROUGHEST_CLOSE_UP if fills_picture else _roughest(mark, judge)) or is_like
        )

    writing = set(filter(is_writing, marks))
    # Among much scenery something will pass by chance, so it takes one beyond doubt, or many good ones.
    is_scene = 2 * len(writing) <= len(marks) or np.mean(ink.roughness[::4, ::4] > _ROUGH) > _BUSY_SHARE
    if is_scene and len(writing) < len(marks):
        good = list(filter(judge.is_good, writing))
        has_sure = any(uneven[mark] < _PLAIN / 2 or judge[mark] < SURE for mark in good)
        if not has_sure and 2 * len(good) < len(marks):
            return []
    return with_those_beside(writing, marks)


def _roughest(mark: Mark, judge: Judge) -> float:
    """A sign of plain strokes, like +, has no other way to make up for uneven light."""
    is_sure_sign = judge.profile.has_signs and mark.aspect > _STREAK and judge[mark] < _SIGN_DISTANCE
    return _ROUGHEST_UNDER_SIGN if is_sure_sign else _PLAIN


def without_strays(marks: list[Mark], signs: set[Mark], shape: tuple[int, ...], judge: Judge) -> list[Mark]:
    """Plain strokes and strange marks count only if they fit in with the clear characters."""
    statures = {mark: mark.size if mark in signs else mark.height for mark in marks}
    points = {mark for mark in marks if mark in signs and mark.is_dot}
    clear = list(filter(judge.is_clear, marks))
    if not clear:
        return [mark for mark in marks if _stands_alone(mark, statures[mark], shape, judge)]
    least, most = min(map(statures.__getitem__, clear)), max(map(statures.__getitem__, clear))
    pen, strokes = pen_width(clear), np.array([mark.box for mark in marks if mark not in points])

    def fits(mark: Mark) -> bool:
        is_rounded = mark.aspect > _ROUNDED and judge[mark] < GOOD and not judge.is_sign(mark)
        if mark.edges_touched(shape) and mark.height < _CUT_CLOSE * shape[0] and not is_rounded:
            return False
        if mark in points:
            gaps = box_gaps(np.array(mark.box), strokes).max(axis=1)
            return mark.size > _SMALLEST_POINT * pen and gaps.min() < _FARTHEST_POINT * most
        shortest = (_SHORTEST_SIGN if mark in signs else _SHORTEST) * least
        return shortest < statures[mark] < _TALLEST * most and mark.elongation > BLOT

    return [mark for mark in marks if judge.is_clear(mark) or fits(mark)]


def is_close_up(mark: Mark, ink: Ink, judge: Judge) -> bool:
    """Whether it is much like an example, and stands out on plain paper: large, or else in the middle."""
    shape = ink.strokes.shape
    is_central = (np.abs(np.divide(mark.centre, shape[::-1]) - 0.5) < _OFF_CENTRE).all()
    if mark.size > _SMALL * min(shape):
        is_placed = is_central or not mark.edges_touched(shape)
    else:
        is_placed = is_central and judge.is_sign(mark)
    return (
        is_placed
        and judge[mark] < GOOD
        and judge.misfit(mark) <= 1
        and unevenness(mark, ink) < _roughest(mark, judge)
    )


def _stands_alone(mark: Mark, stature: int, shape: tuple[int, ...], judge: Judge) -> bool:
    """Whether it is writing, in a picture with no clear character: a 1 or an odd hand, but no corner."""
    if mark.edges_touched(shape):  # the picture may be cut close, or this may be the desk
        is_central = abs(mark.centre[0] / shape[1] - 0.5) < _OFF_CENTRE and judge[mark] < _CENTRAL_DISTANCE
        is_one = mark.aspect < _ONE_ASPECT and judge[mark] < _ONE_DISTANCE
        return _CUT_CLOSE * shape[0] < stature < _HAIRLINE * mark.stroke and (is_central or is_one)
    if stature < _SMALL * min(shape):
        is_dust = stature <= _DUST_SHARE * min(shape) + _DUST_PIXELS
        return not is_dust and mark.elongation > _SMALL_ELONGATION and judge[mark] < _SMALL_DISTANCE
    return mark.elongation > BLOT
