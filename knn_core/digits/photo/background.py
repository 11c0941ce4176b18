"""What lies around a mark. Writing has the same plain paper on all sides; edges and scenery do not."""

import numpy as np

from knn_core.digits.photo.filters import highest
from knn_core.digits.photo.ink import DIMMEST_LIGHT, FAINTEST_INK, Ink
from knn_core.digits.photo.marks import Mark, with_those_beside

_REACH = 12  # pixels around a mark
_HALO = 5  # a window this wide around ink is not bare background
_CLARITY, _CLARITY_IF_STRAIGHT = 2.5, 3.5  # times the background's roughness
# An edge has a step in the light of this share of its own darkness, beside this share of its pixels.
_EDGE_STEP, _EDGE_SHARE = 0.6, 0.85
_PALM = 0.7  # of a finger's darkness
_TRIMMED = 8  # one in this many of the background's darkest and palest pixels is passed over


def darkness(mark: Mark, ink: Ink) -> float:
    return float(mark.pixels_of(ink.contrast).mean())


def stands_out(mark: Mark, ink: Ink) -> bool:
    """Whether it is much darker than the bare background near it, unlike a clump of noise."""
    near = _around(mark)
    bare = ink.roughness[near][~ink.strokes[near]]
    clarity = _CLARITY_IF_STRAIGHT if mark.is_straight else _CLARITY
    return darkness(mark, ink) > max(FAINTEST_INK, clarity * bare.sum() / max(len(bare), 1))


def without_edges(marks: list[Mark], ink: Ink) -> list[Mark]:
    """Leave out what runs along a step in the light, like the thin shadow under the edge of a sheet."""
    steps = highest(ink.light, 2 * _REACH + _HALO) - ink.light
    apart = {
        mark
        for mark in marks
        if (mark.pixels_of(steps) > _EDGE_STEP * _depth(mark, ink)).mean() < _EDGE_SHARE
    }
    return with_those_beside(apart, marks)


def is_finger(mark: Mark, ink: Ink) -> bool:
    """A broad, plain stroke that runs into a wide area as dark as itself, as in the shadow of a hand."""
    if mark.stroke < _REACH or not mark.is_straight:
        return False
    return bool(
        np.median(mark.pixels_of(ink.light)) - ink.light[_around(mark)].min() > _PALM * _depth(mark, ink)
    )


def unevenness(mark: Mark, ink: Ink) -> float:
    """How much the background around it varies, as a share of the mark's darkness. Paper has about 0.1."""
    near = _around(mark)
    is_bare = ~highest(ink.strokes[near], _HALO)
    light = ink.light[near][is_bare]
    if not len(light):
        return 0.0
    tones = np.sort(light - ink.roughness[near][is_bare] / 255 * np.maximum(light, DIMMEST_LIGHT))
    tail = len(tones) // _TRIMMED
    return float(tones[-1 - tail] - tones[tail]) / _depth(mark, ink)


def _depth(mark: Mark, ink: Ink) -> float:
    """The darkness in grey levels."""
    return max(darkness(mark, ink) / 255 * max(float(mark.pixels_of(ink.light).mean()), DIMMEST_LIGHT), 1)


def _around(mark: Mark) -> tuple[slice, slice]:
    top, left = max(mark.top - _REACH, 0), max(mark.left - _REACH, 0)
    return slice(top, mark.bottom + _REACH), slice(left, mark.right + _REACH)
