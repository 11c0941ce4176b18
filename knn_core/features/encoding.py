"""Columns as coordinates that a distance can be learned on: all numeric, centred, and of equal spread."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset

MOST_LEVELS = 12  # the commonest categories, and the commonest classes, get a coordinate each
PRIOR_ROWS = 3  # a category starts from this many average rows, so that a rare one cannot copy its answers
NO_SPREAD = 1e-9


class Part(NamedTuple):
    """Coordinates that come from one column and share one weight."""

    column: int
    encode: Callable[[np.ndarray], np.ndarray]  # (rows,) -> (rows, coordinates)
    centre: np.ndarray
    spread: float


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


def _look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    # The last row stands for every category that training never saw.
    return table[np.minimum(codes.astype(np.intp), len(table) - 1)]


def _category_encoders(column: np.ndarray, answers: np.ndarray) -> list[Callable[[np.ndarray], np.ndarray]]:
    """Which category a row has, and (the value difference) what answers that category tends to have."""
    codes = column.astype(np.intp)
    count = codes.max() + 2
    identity = _indicators(codes, count, MOST_LEVELS)
    if identity.shape[1] <= 2:
        return [partial(_look_up, identity[:, :1])]
    sums = np.column_stack([np.bincount(codes, answer, count) for answer in answers.T])
    sizes = np.bincount(codes, minlength=count)[:, None]
    tendency = (sums + PRIOR_ROWS * answers.mean(axis=0)) / (sizes + PRIOR_ROWS)
    return [partial(_look_up, identity), partial(_look_up, tendency)]


def _number_encoder(column: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The number and its rank in equal parts, which keeps a few extreme values from squeezing the others."""
    distinct, counts = np.unique(column, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2
    per_unit = 1 / (column.std() or 1.0)
    per_rank = 1 / (np.repeat(ranks, counts).std() or 1.0)
    return lambda numbers: (per_unit * numbers + per_rank * np.interp(numbers, distinct, ranks))[:, None]


class Encoding:
    """Fitted on rows without gaps. Every column that varies gets a total variance of 1."""

    def __init__(self, training: Dataset) -> None:
        answers = outcomes(training)
        self._parts: list[Part] = []
        for number, (column, nominal) in enumerate(zip(training.values.T, training.nominal, strict=True)):
            encoders = _category_encoders(column, answers) if nominal else [_number_encoder(column)]
            for encode in encoders:
                encoded = encode(column)
                spread = np.sqrt(encoded.var(axis=0).sum() * len(encoders))
                # An infinite spread puts every row at 0, so that a constant column adds nothing.
                self._parts.append(
                    Part(number, encode, encoded.mean(axis=0), spread if spread > NO_SPREAD else np.inf)
                )
        widths = [len(part.centre) for part in self._parts]
        self.part_of_axis = np.repeat(np.arange(len(widths)), widths)
        self.column_of_axis = np.repeat([part.column for part in self._parts], widths)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(rows, axes) The coordinates of these rows."""
        return np.hstack(
            [(part.encode(values[:, part.column]) - part.centre) / part.spread for part in self._parts]
        )
