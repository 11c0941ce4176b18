"""Columns as coordinates that a distance can be learned on: all numeric, centred, and of equal spread."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import require

MOST_LEVELS = 12  # the commonest categories, and the commonest classes, get a coordinate each
PRIOR_ROWS = 3  # a category starts from this many average rows, so that a rare one cannot copy its answers
NO_SPREAD = 1e-9


@dataclass(frozen=True, eq=False)
class Part:
    """Coordinates that come from one column and share one weight."""

    column: int
    table: np.ndarray  # (categories or knots, coordinates)
    knots: np.ndarray | None = None  # of a numeric column, between which `table` is interpolated
    per_unit: float = 0.0  # how much of the number itself is added to that

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(rows, coordinates)"""
        column = values[:, self.column]
        if self.knots is None:
            # The last row stands for every category that training never saw.
            return self.table[np.minimum(column.astype(np.intp), len(self.table) - 1)]
        return (self.per_unit * column + np.interp(column, self.knots, self.table[:, 0]))[:, None]

    def standardised(self, values: np.ndarray, variance: float) -> Self:
        encoded = self.encode(values)
        spread = float(np.sqrt(encoded.var(axis=0).sum() / variance))
        factor = 1 / spread if spread > NO_SPREAD else 0.0  # a constant column adds nothing
        return replace(
            self, table=(self.table - encoded.mean(axis=0)) * factor, per_unit=self.per_unit * factor
        )


def _indicators(codes: np.ndarray, count: int, most: int) -> np.ndarray:
    """(count, up to most) A 0/1 column for each of the commonest codes."""
    sizes = np.bincount(codes, minlength=count)
    commonest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))]
    return (np.arange(count)[:, None] == commonest).astype(float)


def outcomes(training: Dataset) -> np.ndarray:
    """(rows, outcomes) The answers as numbers: class indicators, or the standardised target."""
    target = training.target
    if training.classes is None:
        return ((target - target.mean()) / (target.std() or 1.0))[:, None]
    return _indicators(target, len(training.classes), MOST_LEVELS)[target]


def _category_parts(column: int, codes: np.ndarray, answers: np.ndarray) -> list[Part]:
    """Which category a row has, and (the value difference) what answers that category tends to have."""
    count = codes.max() + 2
    identity = _indicators(codes, count, MOST_LEVELS)
    if identity.shape[1] <= 2:
        return [Part(column, identity[:, :1])]
    sums = np.column_stack([np.bincount(codes, answer, count) for answer in answers.T])
    sizes = np.bincount(codes, minlength=count)[:, None]
    tendency = (sums + PRIOR_ROWS * answers.mean(axis=0)) / (sizes + PRIOR_ROWS)
    return [Part(column, identity), Part(column, tendency)]


def _number_part(column: int, numbers: np.ndarray) -> Part:
    """The number and its rank in equal parts, which keeps a few extreme values from squeezing the others."""
    distinct, counts = np.unique(numbers, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2
    ranks /= np.repeat(ranks, counts).std() or 1.0
    return Part(column, ranks[:, None], distinct, 1 / float(numbers.std() or 1.0))


@dataclass(frozen=True, eq=False)
class Encoding:
    parts: tuple[Part, ...]

    @classmethod
    def fit(cls, training: Dataset) -> Self:
        """On rows without gaps. Every column that varies gets a total variance of 1."""
        answers, parts = outcomes(training), []
        for column, (values, nominal) in enumerate(zip(training.values.T, training.nominal, strict=True)):
            its = (
                _category_parts(column, values.astype(np.intp), answers)
                if nominal
                else [_number_part(column, values)]
            )
            parts += [part.standardised(training.values, 1 / len(its)) for part in its]
        return cls(tuple(parts))

    @property
    def part_of_axis(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.parts)), [part.table.shape[1] for part in self.parts])

    @property
    def column_of_axis(self) -> np.ndarray:
        return np.array([part.column for part in self.parts])[self.part_of_axis]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(rows, axes)"""
        return np.hstack([part.encode(values) for part in self.parts])

    def check(self, training: Dataset) -> None:
        require(np.array([part.column for part in self.parts]), np.int64, None, below=len(training.columns))
        for part in self.parts:
            require(part.table, np.float64, None, None if part.knots is None else 1)
            if part.knots is not None:
                require(part.knots, np.float64, len(part.table))
            if not part.table.size or (part.knots is None) != training.nominal[part.column]:
                raise ValueError("an encoding does not suit its column")
