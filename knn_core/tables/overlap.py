"""Whether a second file holds the training rows, on which a score would flatter."""

import numpy as np

from knn_core.dataset import Dataset
from knn_core.tables.columns.texts import NEARLY_ALL

_FEWEST_TRAINING_ROWS = 5


def are_training_rows(queries: Dataset, training: Dataset) -> bool:
    """All of them in any order, or some with their answers. Rows without one count only if none has one."""
    answered = queries.answered
    rows = np.flatnonzero(answered) if answered.any() else np.arange(len(queries))
    may_be_some = answered.any() and _FEWEST_TRAINING_ROWS <= len(rows) < len(training)
    if not (may_be_some or len(rows) == len(training)) or not _is_among(queries.values[rows[0]], training):
        return False
    ours, theirs = np.sort(_hash_rows(queries)[rows]), np.sort(_hash_rows(training))
    # Where rows often repeat, new ones are among training's too.
    if may_be_some and np.mean(theirs[1:] != theirs[:-1]) >= NEARLY_ALL:
        return bool(np.isin(ours, theirs).all())
    return np.array_equal(ours, theirs)


def _is_among(row: np.ndarray, dataset: Dataset) -> bool:
    """Much quicker than hashing every row."""
    alike = np.arange(len(dataset))
    for column in np.flatnonzero(~np.isnan(row)):
        alike = alike[dataset.values[alike, column] == row[column]]
    return bool(len(alike))


def _hash_rows(dataset: Dataset) -> np.ndarray:
    hashes = np.zeros(len(dataset), np.uint64)
    for values in dataset.values.T:
        hashes ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
