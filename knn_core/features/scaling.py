"""Spaces that look at no answers: gaps filled and columns scaled."""

import math
from functools import cached_property

import numpy as np

from knn_core.dataset import Dataset
from knn_core.settings import Settings

# A far query overflows when a tiny training range is scaled up. From here, all rows are equally far anyway.
FARTHEST = 1e300


class Space:
    """Values taken as they are, as for pixels."""

    # (columns,) For a nominal column, how far apart two different categories are; 0 for a numeric one.
    mismatch: np.ndarray | None = None

    def place(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) Where the rows lie in this space."""
        return values

    def outside(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns) True for a number beyond the training range, or a category unseen in training."""
        return np.zeros(values.shape, dtype=bool)

    def gaps(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows, columns) How far each row is from the query along each column."""
        gaps = np.abs(self.place(rows).astype(float) - self.place(query[None]))
        return (
            gaps if self.mismatch is None else np.where(self.mismatch > 0, (gaps > 0) * self.mismatch, gaps)
        )


class ScaledSpace(Space):
    """A table's space: a numeric value lies at (value - origin) / unit."""

    def __init__(self, training: Dataset, settings: Settings) -> None:
        self._values, self._nominal, self._clip = training.values, training.nominal, settings.clip
        columns = np.ascontiguousarray(training.values.T, dtype=float)
        # fmin and fmax pass over missing numbers; a column with no number at all becomes a constant 0.
        self.low = np.nan_to_num(np.fmin.reduce(columns, axis=1))
        self.high = np.nan_to_num(np.fmax.reduce(columns, axis=1))
        varies = self.high > self.low

        origin, unit = self._fit_scaling(settings.scaling, np.where(varies, self.high - self.low, 1.0))
        self._origin = np.where(self._nominal, 0.0, origin)
        # An infinite unit puts every value at 0, so that a constant column adds nothing.
        self._unit = np.where(varies, np.where(self._nominal, 1.0, unit), np.inf)
        if (self._nominal & varies).any():
            self.mismatch = (self._nominal & varies).astype(float)

    def _fit_scaling(self, scaling: str, span: np.ndarray) -> tuple[np.ndarray | float, np.ndarray | float]:
        if scaling == "none":
            return 0.0, 1.0
        if scaling == "minmax":
            return self.low, span
        # Sorted, so that rounding in the sums is the same for any row order; in 0..1, so that none overflows.
        shares = np.sort(((self.filled(self._values) - self.low) / span).T.copy(), axis=1)
        return self.low + span * shares.mean(axis=1), np.maximum(span * shares.std(axis=1), math.ulp(0))

    @cached_property
    def medians(self) -> np.ndarray:
        known = (column[~np.isnan(column)] for column in self._values.T)
        return np.array([np.median(numbers) if len(numbers) else 0.0 for numbers in known])

    def filled(self, values: np.ndarray) -> np.ndarray:
        """The values with each missing number replaced by its column's training median."""
        missing = np.isnan(values)
        return np.where(missing, self.medians, values) if missing.any() else values

    def place(self, values: np.ndarray) -> np.ndarray:
        values = self.filled(values)
        if self._clip:
            values = np.where(self._nominal, values, np.clip(values, self.low, self.high))
        placed = values - self._origin
        with np.errstate(over="ignore"):
            placed /= self._unit
        return np.clip(placed, -FARTHEST, FARTHEST, out=placed)

    def outside(self, values: np.ndarray) -> np.ndarray:
        outside = (values < self.low) | (values > self.high)
        for column in np.flatnonzero(self._nominal):
            outside[:, column] = ~np.isin(values[:, column], np.unique(self._values[:, column]))
        return outside
