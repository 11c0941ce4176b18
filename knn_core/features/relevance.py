"""How much each column says about the target, taken alone."""

import numpy as np

from knn_core.dataset import Dataset

BINS = 12


def _groups(column: np.ndarray, nominal: bool) -> np.ndarray:
    """A group number for each row: its value, or for many different numbers its quantile."""
    distinct, groups = np.unique(column, return_inverse=True)
    if nominal or len(distinct) <= BINS:
        return groups
    edges = np.nanquantile(column, np.linspace(0, 1, BINS + 1)[1:-1])
    return np.unique(np.searchsorted(edges, column) + np.isnan(column), return_inverse=True)[1]


def _spread_within(groups: np.ndarray, dataset: Dataset) -> float:
    """The target's variance per row inside the groups; for classes that is the Gini impurity."""
    sizes = np.bincount(groups)
    if dataset.classes is None:
        left = np.sum((dataset.target - (np.bincount(groups, dataset.target) / sizes)[groups]) ** 2)
    else:
        pairs, counts = np.unique(groups * len(dataset.classes) + dataset.target, return_counts=True)
        left = len(groups) - np.sum(counts**2 / sizes[pairs // len(dataset.classes)])
    # Each group costs a degree of freedom, or a column of mostly single values would explain everything.
    return left / (len(groups) - len(sizes)) if len(sizes) < len(groups) else np.inf


def telling_scores(dataset: Dataset) -> np.ndarray:
    """(columns,) The share of the target's variation that each column explains, from 0 to 1."""
    whole = _spread_within(np.zeros(len(dataset), np.int64), dataset)
    if not 0 < whole < np.inf:
        return np.zeros(len(dataset.columns))
    columns = zip(dataset.values.T, dataset.nominal, strict=True)
    left = np.array([_spread_within(_groups(column, nominal), dataset) for column, nominal in columns])
    return np.clip(1 - left / whole, 0, 1)
