"""Whether a second file holds the training rows, on which a score would flatter."""

import numpy as np

from knn_core.dataset import Dataset
from knn_core.tables.columns.texts import NEARLY_ALL

_FEWEST_TRAINING_ROWS = 5
_BLOCK_ROWS = 16_384


def are_training_rows(queries: Dataset, training: Dataset) -> bool:
    """All of them in any order, or some with their answers. Rows without one count only if none has one."""
    answered = queries.answered
    rows = np.flatnonzero(answered) if answered.any() else np.arange(len(queries))
    may_be_some = answered.any() and _FEWEST_TRAINING_ROWS <= len(rows) < len(training)
    if not (may_be_some or len(rows) == len(training)) or not _is_among(queries.values[rows[0]], training):
        return False
    ours, theirs = np.sort(_hash_rows(queries)[rows]), _hash_rows(training)
    theirs.sort()
    # Where rows often repeat, new ones are among training's too.
    if may_be_some and np.mean(theirs[1:] != theirs[:-1]) >= NEARLY_ALL:
        return np.array_equal(theirs.take(np.searchsorted(theirs, ours), mode="clip"), ours)
    return np.array_equal(ours, theirs)


def _blocks(dataset: Dataset) -> list[slice]:
    """Whole columns' temporaries would add to the peak memory, which is here: just after the fit."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, len(dataset), _BLOCK_ROWS)]


def _is_among(row: np.ndarray, dataset: Dataset) -> bool:
    """Much quicker than hashing every row."""
    for block in _blocks(dataset):
        values = dataset.values[block]
        alike = np.arange(len(values))
        for column in np.flatnonzero(~np.isnan(row)):
            alike = alike[values[alike, column] == row[column]]
            if not len(alike):
                break
        if len(alike):
            return True
    return False


def _hash_rows(dataset: Dataset) -> np.ndarray:
    hashes = np.zeros(len(dataset), np.uint64)
    for block in _blocks(dataset):
        part = hashes[block]
        for values in dataset.values[block].T:
            part ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
            part ^= part >> np.uint64(32)
            part *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
