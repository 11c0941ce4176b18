"""The features that look at no answers: gaps filled and columns scaled."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import Features, additive, require
from knn_core.runtime.caching import lazy
from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import run_in_slices
from knn_core.search import Index, Searchable
from knn_core.search.cosine import directions
from knn_core.search.grouping import read_only
from knn_core.settings import Settings

# A far query overflows when a tiny training range is scaled up. From here, all rows are equally far anyway.
FARTHEST = 1e300
_CELLS_AT_ONCE = 128


@compiled
def _survey(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's lowest and highest number, or 0 if it has none, and whether it has a gap."""
    low, high = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
    has_gap = np.zeros(values.shape[1], np.bool_)
    for row in range(len(values)):
        for column in range(len(low)):
            value = values[row, column]
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
            has_gap[column] |= value != value
    return np.where(low > high, 0.0, low), np.where(low > high, 0.0, high), has_gap


@compiled
def _scale(values: np.ndarray, rules: np.ndarray, scaled: np.ndarray) -> bool:
    """Fill `scaled`, and say whether a gap was left.

    Both arrays are flat, and `rules` repeat for several rows, so that few columns are as quick as many.
    """
    has_gap = False
    fill, low, high, origin, unit = rules[0], rules[1], rules[2], rules[3], rules[4]
    for first in range(0, len(values), len(unit)):
        given, result = values[first : first + len(unit)], scaled[first:]
        for cell in range(len(given)):
            value = given[cell] if given[cell] == given[cell] else fill[cell]
            has_gap |= value != value
            value = (min(max(value, low[cell]), high[cell]) - origin[cell]) / unit[cell]
            result[cell] = min(max(value, -FARTHEST), FARTHEST)
    return has_gap


def _median(column: np.ndarray) -> float:
    numbers = column[~np.isnan(column)]
    return float(np.median(numbers, overwrite_input=True)) if len(numbers) else 0.0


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
    fills: np.ndarray  # the medians of the columns that have gaps in training; NaN for the others

    @classmethod
    def fit(cls, training: Dataset, settings: Settings) -> Self:
        nominal, (low, high, has_gap) = (
            training.nominal,
            _survey(read_only(training.values.astype(float, copy=False))),
        )
        span, fills = np.where(high > low, high - low, 1.0), np.full(len(low), np.nan)
        fills[has_gap] = [_median(training.values[:, column]) for column in np.flatnonzero(has_gap)]
        scaling = cls(training.values, nominal, low, high, low, span, settings.clip, fills)
        origin, unit = (np.zeros(len(low)), np.ones(len(low))) if settings.scaling == "none" else (low, span)
        if settings.scaling == "standard":
            mean, deviation = np.array([scaling._moments(column) for column in range(len(low))]).T
            origin, unit = low + span * mean, np.maximum(span * deviation, math.ulp(0))
        unit = np.where(high > low, np.where(nominal, 1.0, unit), np.inf)
        return replace(scaling, origin=np.where(nominal, 0.0, origin), unit=unit)

    def _moments(self, column: int) -> tuple[float, float]:
        numbers = self.values[:, column]
        if np.isnan(numbers).any():
            numbers = np.where(np.isnan(numbers), self.fills[column], numbers)
        # Sorted, so that rounding in the sums is the same for any row order; in 0..1, so that none overflows.
        shares = np.sort((numbers - self.origin[column]) / self.unit[column])
        return shares.mean(), shares.std()

    @property
    def medians(self) -> np.ndarray:
        return self._medians_of(np.ones(len(self.fills), bool))

    @lazy
    def _known_medians(self) -> np.ndarray:
        return self.fills.copy()

    def _medians_of(self, wanted: np.ndarray) -> np.ndarray:
        """(columns,) With at least the `wanted` ones known, and NaN for some of the rest."""
        for column in np.flatnonzero(wanted & np.isnan(self._known_medians)):
            self._known_medians[column] = _median(self.values[:, column])
        return self._known_medians

    @lazy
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
        return np.where(missing, self._medians_of(missing.any(axis=0)), values) if missing.any() else values

    @lazy
    def _rules(self) -> np.ndarray:
        clipped = ~self.nominal & self.clip
        bounds = np.where(clipped, self.low, -np.inf), np.where(clipped, self.high, np.inf)
        rules = np.array([self.fills, *bounds, self.origin, self.unit])
        return np.tile(rules, -(-_CELLS_AT_ONCE // len(self.unit))) if rules.size else np.ones((5, 1))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) With the gaps filled. Codes stay as they are."""
        values, scaled = read_only(values.astype(float, copy=False)), np.empty(values.shape)

        def scale(rows: slice) -> None:
            if _scale(values[rows].ravel(), self._rules, scaled[rows].ravel()):
                _scale(read_only(self.filled(values[rows]).ravel()), self._rules, scaled[rows].ravel())

        run_in_slices(scale, *values.shape)
        return scaled

    def transform(self, rows: Dataset) -> np.ndarray:
        return self.scaled(rows.values)

    def index(self, training: Dataset, settings: Settings) -> Searchable:
        return Index(training.values, settings.metric, self.mismatch, transform=self.scaled)

    def outside(self, rows: Dataset) -> np.ndarray:
        outside = (rows.values < self.low) | (rows.values > self.high)
        for column, codes in self._seen_codes.items():
            outside[:, column] = ~np.isin(rows.values[:, column], codes)
        return outside

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        points = self.transform(rows), self.transform(query)
        if settings.metric == "cosine":
            gaps = directions(points[0], self.nominal) - directions(points[1], self.nominal)
            return np.where(self.nominal, gaps != 0, gaps**2 / 2)
        differences = np.abs(points[0] - points[1])
        return additive(np.where(self.nominal, differences > 0, differences), settings.metric)

    def check(self, training: Dataset) -> None:
        fills = np.where(np.isnan(self.fills), 0, self.fills)
        for array in self.low, self.high, self.origin, np.minimum(self.unit, FARTHEST), fills:
            require(array, np.float64, len(training.columns))
        require(self.nominal, bool, len(training.columns))
        is_of_training = self.values is training.values and (self.nominal == training.nominal).all()
        keeps_codes = (
            not self.origin[self.nominal].any() and np.isin(self.unit[self.nominal], (1, np.inf)).all()
        )
        if training.holds_bitmaps or not (is_of_training and keeps_codes and (self.unit > 0).all()):
            raise ValueError("the scaling is not that of the training rows")
