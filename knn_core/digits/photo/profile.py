"""What the characters of a training set look like: their proportions, their pieces and dots, and the gaps."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from knn_core.dataset import Dataset
from knn_core.digits.photo.marks import Mark
from knn_core.digits.sets import bitmaps_of

_SAMPLED = 600  # examples, shared among the classes
_FEWEST_OF_A_CLASS = 3
_USUAL = (0.15, 0.85)  # quantiles of a class: a few broken or odd examples say nothing about it
_BAR = 3.5  # beyond this ratio of its sides a character is one line, whose proportions are its pen's
FLAT = 1.5  # times as wide as tall, at least


class Layout(NamedTuple):
    """How a bitmap's ink is laid out. The gaps are the widest blank bands, as shares of its size."""

    log_aspect: float  # width over height
    gap_across: float
    gap_down: float
    pieces: float
    log_length: float  # of the strokes, in sizes


# How far a new hand may stray from the examples of a class.
_TOLERANCE = Layout(log_aspect=0.4, gap_across=0.1, gap_down=0.12, pieces=1, log_length=0.6)


@dataclass(frozen=True, eq=False)
class Profile:
    lowest: np.ndarray  # (classes, 5): the usual range of each class's layout
    highest: np.ndarray
    has_point: bool  # whether some character is only a dot

    @classmethod
    def of(cls, examples: Dataset) -> Self:
        groups = [_marks(bitmaps_of(examples.take(np.array(rows)))) for rows in _sample(examples)]
        ranges = np.array([np.quantile(list(map(_layout, group)), _USUAL, axis=0) for group in groups])
        has_point = any(np.median([mark.is_dot for mark in group]) == 1 for group in groups)
        return cls(ranges[:, 0], ranges[:, 1], has_point)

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

    @property
    def has_signs(self) -> bool:
        """Whether some character is unlike any digit in these ways."""
        return self.has_parts or self.has_flat or self.has_point

    def misfit(self, mark: Mark) -> float:
        """0 if some class is laid out like this, and up to 1 if another hand might lay it out so."""
        # A whole row shrinks to a bar in its bitmap. The length of its real strokes tells the two apart.
        (framed,) = _marks(mark.bitmap[None])
        measures = np.array(_layout(framed)._replace(log_length=_log_length(mark)))
        beyond = np.maximum(self.lowest - measures, measures - self.highest).clip(0) / _TOLERANCE
        return float(beyond.max(axis=1).min())


def _layout(mark: Mark) -> Layout:
    """Of a mark the size of a bitmap."""
    across, down = (
        (np.diff(np.flatnonzero(mark.mask.any(axis))).max(initial=1) - 1) / mark.size for axis in (0, 1)
    )
    _, pieces = ndimage.label(mark.mask, np.ones((3, 3)))
    return Layout(np.log(np.clip(mark.aspect, 1 / _BAR, _BAR)), across, down, pieces, _log_length(mark))


def _log_length(mark: Mark) -> float:
    return np.log(mark.length / mark.size)


def _marks(bitmaps: np.ndarray) -> list[Mark]:
    """A blank bitmap stands as a full one."""
    return [Mark.trimmed(0, 0, bitmap == bitmap.max()) for bitmap in bitmaps]


def _sample(examples: Dataset) -> list[list[int]]:
    """Some rows of each class, chosen by their content so that the order of the rows does not matter."""
    classes = defaultdict(list)
    for row, (label, bits) in enumerate(zip(examples.target.tolist(), examples.values, strict=True)):
        classes[label].append((zlib.crc32(bits.tobytes()), row))
    each = max(_FEWEST_OF_A_CLASS, _SAMPLED // len(classes))
    return [[row for _, row in sorted(classes[label])[:each]] for label in sorted(classes)]
