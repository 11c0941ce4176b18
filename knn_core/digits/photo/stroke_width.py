"""Guessing the pen: dark or light, and how broad."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from knn_core.digits.photo.filters import closing, rim, soften

_PROBE = 7  # strokes are looked for with a window this wide, in the picture halved again and again


class Pen(NamedTuple):
    is_light: bool  # lighter than the paper, like chalk
    halvings: int  # of the picture, after which the strokes are at most about 12 pixels wide


def likely_pens(picture: Image.Image) -> list[Pen]:
    """The best guess first. Most pictures leave only one; a pencil lying on the sheet makes a second."""
    levels = [picture.convert("L")]
    while max(levels[-1].size) >= 40:
        levels.append(levels[-1].reduce(2))
    # (levels, 2, 256): how many pixels stand out by how much, as dark strokes and as light ones.
    counts = np.array([_stroke_contrasts(level) for level in levels])
    evidence = counts @ np.arange(256.0) ** 3
    dark, light = evidence.sum(axis=0)
    if max(dark, light) > 3 * min(dark, light):
        polarities = [bool(light > dark)]
    else:
        grey = np.asarray(levels[len(levels) // 2])
        has_dark_rim = bool(rim(grey).mean() < grey.mean())
        polarities = [has_dark_rim, not has_dark_rim]
    return [
        Pen(is_light, halvings)
        for is_light in polarities
        for halvings in _likely_halvings(evidence[:, int(is_light)])
    ][:3]


def _likely_halvings(evidence: np.ndarray) -> list[int]:
    by_length = evidence * 2.0 ** np.arange(len(evidence))  # a stroke is half as long at each level
    strong, faint = (int((by_length >= share * by_length.max()).argmax()) for share in (0.15, 0.01))
    chosen = [max(strong - 1, 0)]
    for level in (int(by_length.argmax()), faint):
        halvings = max(level - 1, 0)
        if all(abs(halvings - other) > 1 for other in chosen):
            chosen.append(halvings)
    return chosen


def _stroke_contrasts(level: Image.Image) -> list[list[int]]:
    grey = soften(np.asarray(level))
    around = np.asarray(level.filter(ImageFilter.BoxBlur(2 * _PROBE)))
    counts = []
    for tones, mean in ((grey, around), (~grey, ~around)):
        # Narrow, unlike the edge of a shadow; and darker than its surroundings, unlike the paper in a loop.
        depth = np.maximum(np.minimum(closing(tones, _PROBE), mean), tones) - tones
        counts.append(Image.fromarray(depth).histogram())
    return counts
