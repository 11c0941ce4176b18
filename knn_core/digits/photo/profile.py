"""What the characters of a training set look like: their proportions, their pieces and dots, and the gaps."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from knn_core.digits.sets import DigitSet

_SAMPLED = 600  # examples, shared among the classes
_FEWEST_OF_A_CLASS = 3
_USUAL = (0.15, 0.85)  # quantiles of a class: a few broken or odd examples say nothing about it
FLAT = 1.5  # times as wide as tall, at least


class Layout(NamedTuple):
    """How a bitmap's ink is laid out. The gaps are the widest blank bands, as shares of its size."""

    log_aspect: float  # width over height
    gap_across: float
    gap_down: float
    pieces: float


# How far a new hand may stray from the examples of a class.
_TOLERANCE = Layout(log_aspect=0.4, gap_across=0.1, gap_down=0.12, pieces=1)


@dataclass(frozen=True, eq=False)
class Profile:
    lowest: np.ndarray  # (classes, 4): the usual range of each class's layout
    highest: np.ndarray

    @classmethod
    def of(cls, examples: DigitSet) -> Self:
        groups = [examples.take(rows).bitmaps for rows in _sample(examples)]
        ranges = np.array([np.quantile(list(map(layout, group)), _USUAL, axis=0) for group in groups])
        return cls(ranges[:, 0], ranges[:, 1])

    @property
    def most(self) -> Layout:
        """The most that any class has of each measure."""
        return Layout(*self.highest.max(axis=0).tolist())

    @property
    def has_parts(self) -> bool:
        """Whether some character is written in separate pieces, like = or ä."""
        return self.most.pieces >= 2

    @property
    def has_flat(self) -> bool:
        """Whether some character lies flat, like a minus."""
        return self.most.log_aspect > np.log(FLAT)

    def misfit(self, bitmap: np.ndarray) -> float:
        """0 if some class is laid out like this, and up to 1 if another hand might lay it out so."""
        measures = np.array(layout(bitmap))
        beyond = np.maximum(self.lowest - measures, measures - self.highest).clip(0) / _TOLERANCE
        return float(beyond.max(axis=1).min())


def layout(bitmap: np.ndarray) -> Layout:
    rows, columns = np.flatnonzero(bitmap.any(axis=1)), np.flatnonzero(bitmap.any(axis=0))
    if not len(rows):
        return Layout(0, 0, 0, 0)
    height, width = rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0]
    across, down = ((np.diff(inked).max(initial=1) - 1) / max(height, width) for inked in (columns, rows))
    return Layout(np.log(width / height), across, down, ndimage.label(bitmap, np.ones((3, 3)))[1])


def _sample(examples: DigitSet) -> list[list[int]]:
    """Some rows of each class, chosen by their content so that the order of the rows does not matter."""
    classes = defaultdict(list)
    for row, (label, bits) in enumerate(zip(examples.labels, examples.bits, strict=True)):
        classes[label].append((zlib.crc32(bits.tobytes()), row))
    each = max(_FEWEST_OF_A_CLASS, _SAMPLED // len(classes))
    return [[row for _, row in sorted(classes[label])[:each]] for label in sorted(classes)]
