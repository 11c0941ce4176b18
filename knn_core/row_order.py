"""An order of rows that depends on what they hold, never on where they stand in the file."""

import numpy as np

from knn_core.dataset import Dataset


def content_order(dataset: Dataset) -> np.ndarray:
    """(rows,) The row numbers sorted by values, column by column, then by answer, group and time."""
    order = np.argsort(dataset.values[:, 0])
    first = dataset.values[order, 0]
    # Sorting on every column is slow, and needed only where the first does not rise (a tie, or NaN).
    no_rise = ~(first[1:] > first[:-1])
    tied = np.append(no_rise, False) | np.append(False, no_rise)
    rows = order[tied]
    last_keys = [key[rows] for key in (dataset.times, dataset.groups, dataset.target) if key is not None]
    order[tied] = rows[np.lexsort([*last_keys, *dataset.values[rows].T[::-1]])]
    return order


def sample(dataset: Dataset, most: int, seed: int = 0) -> Dataset:
    """Up to `most` rows in shuffled order: the same ones however the dataset is ordered."""
    return dataset.take(np.random.default_rng(seed).permutation(content_order(dataset))[:most])
