"""What every kind of features offers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_core.dataset import Dataset
from knn_core.search import Index, Searchable
from knn_core.settings import Settings


@dataclass(frozen=True, eq=False)
class Features:
    """Turns typed columns into points. This base takes numbers as they are given.

    Each kind is fitted on training rows alone. Its fields are arrays, plain data and dataclasses of those,
    and go into the model file as they are.
    """

    def transform(self, rows: Dataset) -> Any:
        """The rows as points, in the form that `index` searches."""
        return rows.values

    def index(self, training: Dataset, settings: Settings) -> Searchable:
        return Index(self.transform(training), settings.metric)

    def outside(self, rows: Dataset) -> np.ndarray:
        """(rows, columns) True for a number beyond the training range, or a category unseen in training."""
        return np.zeros((len(rows), len(rows.columns)), dtype=bool)

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        """(rows, columns) Each column's part in the distance from the one query to each row, in any unit."""
        return additive(np.abs(rows.values.astype(float) - query.values), settings.metric)

    def column_weights(self, training: Dataset) -> np.ndarray:
        """(columns,) How much each column counts, from 0 (dropped) to 1 (the heaviest)."""
        return np.ones(len(training.columns))

    def check(self, training: Dataset) -> None:
        """Raise ValueError unless these features, read from a file, are safe to use on these rows."""


def additive(differences: np.ndarray, metric: str) -> np.ndarray:
    """What a distance adds up: the differences themselves for Manhattan, and otherwise their squares."""
    differences = differences / (differences.max(initial=0) or 1)  # so that no square overflows or vanishes
    return differences if metric == "manhattan" else differences**2


def require(array: np.ndarray, dtype: type, *shape: int | None, below: int | None = None) -> None:
    """Raise ValueError unless the array has this type and shape (None is any length), and finite values.

    With `below`, they are places in something of that length.
    """
    fits = array.dtype == dtype and array.ndim == len(shape)
    if not fits or any(wanted not in (None, size) for wanted, size in zip(shape, array.shape, strict=True)):
        raise ValueError(f"expected {np.dtype(dtype)} {shape}, found {array.dtype} {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("a value is not finite")
    if below is not None and array.size and not 0 <= array.min() <= array.max() < below:
        raise ValueError(f"a value is not from 0 to {below - 1}")
