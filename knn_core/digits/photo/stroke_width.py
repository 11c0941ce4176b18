"""Guessing the pen: dark or light, and how broad."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from knn_core.digits.photo.filters import closing, rim, running, soften

_PROBE = 7  # strokes are looked for with a window this wide, in the picture halved again and again
_SMALLEST_LEVEL = 40  # pixels
_MOST_PENS = 3
_CONTRAST_POWER = 3  # so that a few strong strokes outweigh much faint grain
_CLEAR_POLARITY = 3  # times the evidence for the other
_STRONG, _FAINT = 0.15, 0.01  # shares of the evidence at the best level
# A bar lasts for this many samples, this many pixels apart. It counts for little, but may be all there is.
_BAR_SAMPLES, _BAR_STEP, _BAR_WEIGHT = 9, 8, 0.05


class Pen(NamedTuple):
    is_light: bool  # lighter than the paper, like chalk
    halvings: int  # of the picture, after which the strokes are at most about 12 pixels wide


def likely_pens(picture: Image.Image) -> list[Pen]:
    """The best guess first. Most pictures leave only one; a pencil lying on the sheet makes a second."""
    levels = [picture.convert("L")]
    while max(levels[-1].size) >= _SMALLEST_LEVEL:
        levels.append(levels[-1].reduce(2))
    # (levels, 2, 256): how many pixels stand out by how much, as dark strokes and as light ones.
    counts = np.array([_stroke_contrasts(level) for level in levels])
    evidence = counts @ np.arange(256.0) ** _CONTRAST_POWER
    dark, light = evidence.sum(axis=0)
    if max(dark, light) > _CLEAR_POLARITY * min(dark, light):
        polarities = [bool(light > dark)]
    else:
        grey = np.asarray(levels[len(levels) // 2])
        has_dark_rim = bool(rim(grey).mean() < grey.mean())
        polarities = [has_dark_rim, not has_dark_rim]
    return [
        Pen(is_light, halvings)
        for is_light in polarities
        for halvings in _likely_halvings(evidence[:, int(is_light)])
    ][:_MOST_PENS]


def _likely_halvings(evidence: np.ndarray) -> list[int]:
    by_length = evidence * 2.0 ** np.arange(len(evidence))  # a stroke is half as long at each level
    strong, faint = (int((by_length >= share * by_length.max()).argmax()) for share in (_STRONG, _FAINT))
    chosen = [max(strong - 1, 0)]
    for level in (int(by_length.argmax()), faint):
        halvings = max(level - 1, 0)
        if all(abs(halvings - other) > 1 for other in chosen):
            chosen.append(halvings)
    return chosen


def _stroke_contrasts(level: Image.Image) -> list[np.ndarray]:
    grey = soften(np.asarray(level))
    around = np.asarray(level.filter(ImageFilter.BoxBlur(2 * _PROBE)))
    counts = []
    for tones, mean in ((grey, around), (~grey, ~around)):
        # Narrow, unlike the edge of a shadow; and darker than its surroundings, unlike the paper in a loop.
        depth = np.maximum(np.minimum(closing(tones, _PROBE), mean), tones) - tones
        weights = [Image.fromarray(part).histogram() for part in (depth, depth * _is_bar(depth))]
        counts.append(np.array(weights[0]) - (1 - _BAR_WEIGHT) * np.array(weights[1]))
    return counts


def _is_bar(depth: np.ndarray) -> np.ndarray:
    """The pixels of long level or upright lines, such as a screenshot's bars. No hand draws so straight."""
    is_bar = np.zeros(depth.shape, bool)
    for lines, found in ((depth, is_bar), (depth.T, is_bar.T)):
        samples = lines[:, ::_BAR_STEP]
        lasting = running(np.maximum, running(np.minimum, samples, _BAR_SAMPLES, 1), _BAR_SAMPLES, 1)
        found |= (lasting > samples // 2).repeat(_BAR_STEP, axis=1)[:, : lines.shape[1]]
    return is_bar
