"""The features that look at no answers: gaps filled and columns scaled."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import Features, additive, require
from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import run_in_slices
from knn_core.search import Index, Searchable
from knn_core.settings import Settings

# A far query overflows when a tiny training range is scaled up. From here, all rows are equally far anyway.
FARTHEST = 1e300


@compiled
def _ranges(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's lowest and highest number. A column with no number at all becomes a constant 0."""
    low, high = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
    for row in range(len(values)):
        for column in range(len(low)):
            value = values[row, column]
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    return np.where(low > high, 0.0, low), np.where(low > high, 0.0, high)


@compiled
def _scale(
    values: np.ndarray, origin: np.ndarray, unit: np.ndarray, bounds: np.ndarray, scaled: np.ndarray
) -> bool:
    """Fill `scaled`, with the values first held within `bounds`. True if there was a gap."""
    has_gap = False
    for row in range(len(values)):
        for column in range(len(unit)):
            value = values[row, column]
            has_gap |= value != value
            value = (min(max(value, bounds[0, column]), bounds[1, column]) - origin[column]) / unit[column]
            scaled[row, column] = min(max(value, -FARTHEST), FARTHEST)
    return has_gap


@dataclass(frozen=True, eq=False)
class Scaling(Features):
    """A number lies at (value - origin) / unit. Two categories are 0 or 1 apart."""

    values: np.ndarray  # the training rows' own, since their medians are seldom needed and slow to find
    nominal: np.ndarray
    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray
    unit: np.ndarray  # infinite for a constant column, which so adds nothing
    clip: bool

    @classmethod
    def fit(cls, training: Dataset, settings: Settings) -> Self:
        nominal, (low, high) = training.nominal, _ranges(np.ascontiguousarray(training.values, float))
        span = np.where(high > low, high - low, 1.0)
        scaling = cls(training.values, nominal, low, high, low, span, settings.clip)
        origin, unit = (np.zeros(len(low)), np.ones(len(low))) if settings.scaling == "none" else (low, span)
        if settings.scaling == "standard":
            mean, deviation = np.array([scaling._moments(column) for column in range(len(low))]).T
            origin, unit = low + span * mean, np.maximum(span * deviation, math.ulp(0))
        unit = np.where(high > low, np.where(nominal, 1.0, unit), np.inf)
        return replace(scaling, origin=np.where(nominal, 0.0, origin), unit=unit)

    def _moments(self, column: int) -> tuple[float, float]:
        numbers = self.values[:, column]
        if np.isnan(numbers).any():
            numbers = np.where(np.isnan(numbers), self.medians[column], numbers)
        # Sorted, so that rounding in the sums is the same for any row order; in 0..1, so that none overflows.
        shares = np.sort((numbers - self.origin[column]) / self.unit[column])
        return shares.mean(), shares.std()

    @cached_property
    def medians(self) -> np.ndarray:
        known = (column[~np.isnan(column)] for column in self.values.T)
        return np.array([np.median(numbers) if len(numbers) else 0.0 for numbers in known])

    @cached_property
    def _seen_codes(self) -> dict[int, np.ndarray]:
        columns = np.flatnonzero(self.nominal).tolist()
        return {column: np.flatnonzero(np.bincount(self.values[:, column].astype(int))) for column in columns}

    @property
    def mismatch(self) -> np.ndarray:
        """(columns,) For a nominal column, how far apart two different categories are; 0 for any other."""
        return (self.nominal & (self.high > self.low)).astype(float)

    def filled(self, values: np.ndarray) -> np.ndarray:
        """The values with each missing number replaced by its column's training median."""
        missing = np.isnan(values)
        return np.where(missing, self.medians, values) if missing.any() else values

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) With the gaps filled. Codes stay as they are."""
        values, scaled = np.ascontiguousarray(values, float), np.empty(values.shape)
        clipped = ~self.nominal & self.clip
        bounds = np.array([np.where(clipped, self.low, -np.inf), np.where(clipped, self.high, np.inf)])

        def scale(rows: slice) -> None:
            if _scale(values[rows], self.origin, self.unit, bounds, scaled[rows]):
                _scale(self.filled(values[rows]), self.origin, self.unit, bounds, scaled[rows])

        run_in_slices(scale, *values.shape)
        return scaled

    def transform(self, rows: Dataset) -> np.ndarray:
        return self.scaled(rows.values)

    def index(self, training: Dataset, settings: Settings) -> Searchable:
        return Index(self.transform(training), settings.metric, self.mismatch)

    def outside(self, rows: Dataset) -> np.ndarray:
        outside = (rows.values < self.low) | (rows.values > self.high)
        for column, codes in self._seen_codes.items():
            outside[:, column] = ~np.isin(rows.values[:, column], codes)
        return outside

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        differences = np.abs(self.transform(rows) - self.transform(query))
        return additive(np.where(self.nominal, differences > 0, differences), settings.metric)

    def check(self, training: Dataset) -> None:
        for array in self.low, self.high, self.origin, np.minimum(self.unit, FARTHEST):
            require(array, np.float64, len(training.columns))
        require(self.nominal, bool, len(training.columns))
        is_of_training = self.values is training.values and (self.nominal == training.nominal).all()
        keeps_codes = (
            not self.origin[self.nominal].any() and np.isin(self.unit[self.nominal], (1, np.inf)).all()
        )
        if training.holds_bitmaps or not (is_of_training and keeps_codes and (self.unit > 0).all()):
            raise ValueError("the scaling is not that of the training rows")
