"""Columns as axes that a distance can be learned on: all numeric, centred, and of equal spread."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import require
from knn_core.features.scaling import FARTHEST

MOST_LEVELS = 12  # the commonest categories, and the commonest classes, get an axis each
MOST_KNOTS = 256
PRIOR_ROWS = 3  # a category starts from this many average rows, so that a rare one cannot copy its answers
CROSS_FOLDS = 5
NO_SPREAD = 1e-9


class Part(NamedTuple):
    """Axes that come from one column and share one weight."""

    knots: np.ndarray  # (knots,) rising values of the column
    heights: np.ndarray  # (knots + 1, axes) where each lies, and last where a gap does
    points: np.ndarray  # (rows, axes) the rows to learn from


def _indicators(codes: np.ndarray, count: int, most: int) -> np.ndarray:
    """(count, up to most) A 0/1 column for each of the commonest codes."""
    sizes = np.bincount(codes, minlength=count)
    commonest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))]
    return (np.arange(count)[:, None] == commonest).astype(float)


def outcomes(rows: Dataset, most_classes: int) -> np.ndarray:
    """(rows, outcomes) The answers as numbers: indicators of the commonest classes, or the z-score."""
    if rows.classes is not None:
        return _indicators(rows.target, len(rows.classes), most_classes)[rows.target]
    numbers = rows.target / (np.abs(rows.target).max() or 1.0)  # so that no square overflows
    return ((numbers - numbers.mean()) / (numbers.std() or 1.0))[:, None]


def _mean_answers(codes: np.ndarray, answers: np.ndarray, count: int) -> np.ndarray:
    """(count, outcomes) The target encoding of each category."""
    sums = np.column_stack([np.bincount(codes, answer, count) for answer in answers.T])
    sizes = np.bincount(codes, minlength=count)[:, None]
    return (sums + PRIOR_ROWS * answers.mean(axis=0)) / (sizes + PRIOR_ROWS)


def _category_parts(column: np.ndarray, answers: np.ndarray) -> Iterator[Part]:
    """Which category a row has, and what answers that category tends to have."""
    codes = column.astype(np.intp)
    knots = np.arange(codes.max() + 2.0)  # the last stands for every category that training never saw
    count = len(knots) + 1
    identity = _indicators(codes, count, MOST_LEVELS)
    if identity.shape[1] <= 2:
        yield Part(knots, identity[:, :1], identity[codes, :1])
        return
    yield Part(knots, identity, identity[codes])
    means = _mean_answers(codes, answers, count)
    points = means[codes]
    if identity.shape[1] == MOST_LEVELS:
        # A small category's mean gives away its rows' own answers, so learning sees the other rows' mean.
        for fold in range(CROSS_FOLDS):
            held = np.arange(len(codes)) % CROSS_FOLDS == fold
            points[held] = _mean_answers(codes[~held], answers[~held], count)[codes[held]]
    yield Part(knots, means, points)


def _number_parts(column: np.ndarray) -> Iterator[Part]:
    """A number and its rank in equal parts, so that extremes squeeze no others; and whether it is a gap."""
    gaps = np.isnan(column)
    known = np.sort(column[~gaps] if not gaps.all() else [0.0]).clip(-FARTHEST, FARTHEST)
    knots = np.unique(known[np.linspace(0, len(known) - 1, MOST_KNOTS).round().astype(int)])
    ranks = (known.searchsorted(knots, "left") + known.searchsorted(knots, "right")) / 2
    shares = (knots - knots[0]) / (knots[-1] - knots[0] or 1.0)
    heights = np.sum([scale / (_follow(known, knots, scale, 0).std() or 1.0) for scale in (shares, ranks)], 0)
    median = np.median(_follow(known, knots, heights, 0))
    yield Part(knots, np.append(heights, median)[:, None], _follow(column, knots, heights, median)[:, None])
    if gaps.any():
        yield Part(knots[:1], np.array([[0.0], [1.0]]), gaps[:, None].astype(float))


def _follow(values: np.ndarray, knots: np.ndarray, heights: np.ndarray, gap: float) -> np.ndarray:
    # A slope overflows between knots that are all but equal.
    return np.where(
        np.isnan(values), gap, np.interp(values, knots, heights).clip(heights.min(), heights.max())
    )


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each axis is a piecewise linear function of one column, level beyond the values seen in training.

    Axis a runs through `knots` and `heights` at `bounds[a]:bounds[a + 1]`.
    """

    columns: np.ndarray  # (axes,) the column that each comes from
    bounds: np.ndarray
    knots: np.ndarray
    heights: np.ndarray
    gaps: np.ndarray  # (axes,) where a missing value lies

    @classmethod
    def fit(cls, rows: Dataset) -> tuple[Self, np.ndarray, np.ndarray]:
        """The encoding, the points to learn from (rows, axes), and the part that each axis belongs to.

        The rows must be shuffled. Every column that varies gets a total variance of 1.
        """
        answers = outcomes(rows, MOST_LEVELS)
        columns, parts = [], []
        for column, (values, nominal) in enumerate(zip(rows.values.T, rows.nominal, strict=True)):
            its_parts = list(_category_parts(values, answers) if nominal else _number_parts(values))
            for knots, heights, points in its_parts:
                centre, spread = points.mean(axis=0), np.sqrt(points.var(axis=0).sum() * len(its_parts))
                factor = 1 / spread if spread > NO_SPREAD else 0.0
                parts.append(
                    Part(knots, (heights - centre) * factor, ((points - centre) * factor).astype(np.float32))
                )
                columns.append(column)
        widths = [part.points.shape[1] for part in parts]
        axes = [(part.knots, heights) for part in parts for heights in part.heights.T]
        encoding = cls(
            np.repeat(columns, widths),
            np.cumsum([0] + [len(knots) for knots, _ in axes]),
            np.concatenate([knots for knots, _ in axes]),
            np.concatenate([heights[:-1] for _, heights in axes]),
            np.array([heights[-1] for _, heights in axes]),
        )
        return encoding, np.hstack([part.points for part in parts]), np.repeat(np.arange(len(parts)), widths)

    def transform(self, values: np.ndarray) -> np.ndarray:
        """(rows, axes) float32"""
        points = np.empty((len(values), len(self.columns)), np.float32)
        for axis, (first, stop) in enumerate(pairwise(self.bounds)):
            line = self.knots[first:stop], self.heights[first:stop], self.gaps[axis]
            points[:, axis] = _follow(values[:, self.columns[axis]], *line)
        return points

    def check(self, columns: int) -> None:
        require(self.columns, np.int64, None, below=columns)
        require(self.knots, np.float64, None)
        require(self.bounds, np.int64, len(self.columns) + 1, below=len(self.knots) + 1)
        require_moderate(self.heights, np.float64, len(self.knots))
        require_moderate(self.gaps, np.float64, len(self.columns))
        if not len(self.columns) or (np.diff(self.bounds) < 1).any():
            raise ValueError("an axis is empty")


def require_moderate(array: np.ndarray, dtype: type, *shape: int | None) -> None:
    """As `require`, for learned numbers, whose products must not overflow."""
    require(array, dtype, *shape)
    if np.abs(array).max(initial=0) > 1e15:
        raise ValueError("a value is too large")
