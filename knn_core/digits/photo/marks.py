"""A patch of ink, and its measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from knn_core.digits.framing import frame, stroke_width
from knn_core.runtime.caching import lazy

_STRAIGHT = 1.25  # a plain stroke is no longer than this many diagonals of its box
_DOT_SIZE = 2.8  # in stroke widths: a disc measures 2
_INKED = 100  # of 255, after turning: under a half, so that thin strokes stay whole
_USUAL_SHARE = 0.6  # a little above the median, since fragments outnumber oversized marks
# Neighbours in a line, in heights: how far apart across and down, and the log of their heights' ratio.
_BESIDE_ACROSS, _BESIDE_DOWN, _BESIDE_LOG_RATIO = 2.2, 0.7, 0.4


@dataclass(frozen=True, eq=False)
class Mark:
    top: int
    left: int
    mask: np.ndarray  # bool, with ink on all four edges

    @classmethod
    def trimmed(cls, top: int, left: int, mask: np.ndarray) -> Self:
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        inside = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return cls(top + int(rows[0]), left + int(columns[0]), inside)

    @classmethod
    def union(cls, marks: Sequence["Mark"]) -> Self:
        top, left = min(mark.top for mark in marks), min(mark.left for mark in marks)
        bottom, right = max(mark.bottom for mark in marks), max(mark.right for mark in marks)
        mask = np.zeros((bottom - top, right - left), bool)
        for mark in marks:
            mask[mark.top - top : mark.bottom - top, mark.left - left : mark.right - left] |= mark.mask
        return cls(top, left, mask)

    @property
    def height(self) -> int:
        return self.mask.shape[0]

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def size(self) -> int:
        return max(self.mask.shape)

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @lazy
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @lazy
    def stroke(self) -> float:
        return stroke_width(self.mask)

    @property
    def length(self) -> float:
        """How far the pen travelled."""
        return self.area / self.stroke

    @property
    def elongation(self) -> float:
        """The length in stroke widths."""
        return self.length / self.stroke

    @lazy
    def bitmap(self) -> np.ndarray:
        return frame(self.mask)

    @property
    def is_straight(self) -> bool:
        """A plain stroke. It may be a 1, but so may a crease or the edge of the sheet."""
        return self.length < _STRAIGHT * np.hypot(self.height, self.width)

    @property
    def is_dot(self) -> bool:
        return self.size < _DOT_SIZE * self.stroke

    def holds(self, other: "Mark") -> bool:
        """Whether the middle of the other lies in its box."""
        across, down = other.centre
        return self.left <= across <= self.right and self.top <= down <= self.bottom

    def pixels_of(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right][self.mask]

    def turned(self, degrees: float) -> Self:
        """Anticlockwise. Only the mask counts; the place is not kept."""
        grey = Image.fromarray(self.mask * np.uint8(255)).resize((2 * self.width, 2 * self.height))
        mask = np.asarray(grey.rotate(degrees, Image.Resampling.BILINEAR, expand=True)) > _INKED
        return self.trimmed(0, 0, mask)

    def edges_touched(self, shape: tuple[int, ...]) -> int:
        return (
            (self.top <= 1) + (self.left <= 1) + (self.bottom >= shape[0] - 1) + (self.right >= shape[1] - 1)
        )


def box_gaps(box: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(boxes, 2): the blank space across and down between `box` and each of the others."""
    return np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).clip(0)


def typical(values: Sequence[float], weights: Sequence[float], share: float = _USUAL_SHARE) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def writing_height(marks: Sequence[Mark]) -> float:
    """Long strokes count for more, so that specks and fragments do not."""
    return typical([mark.height for mark in marks], [mark.length for mark in marks])


def writing_size(marks: Sequence[Mark]) -> float:
    """The same by the longer sides, which also suits characters that lie flat."""
    return typical([mark.size for mark in marks], [mark.length for mark in marks])


def pen_width(marks: Sequence[Mark]) -> float:
    return typical([mark.stroke for mark in marks], [mark.length for mark in marks], 0.5)


def with_those_beside(chosen: set[Mark], marks: Sequence[Mark]) -> list[Mark]:
    """The chosen marks, and the others that stand in line with one of them and are about as tall."""
    centres = np.array([mark.centre for mark in chosen]).reshape(-1, 2)
    heights = np.array([mark.height for mark in chosen])

    def is_beside(mark: Mark) -> bool:
        across, down = np.abs(centres - mark.centre).T / heights
        is_as_tall = np.abs(np.log(heights / mark.height)) < _BESIDE_LOG_RATIO
        return bool(((across < _BESIDE_ACROSS) & (down < _BESIDE_DOWN) & is_as_tall).any())

    return [mark for mark in marks if mark in chosen or is_beside(mark)]
