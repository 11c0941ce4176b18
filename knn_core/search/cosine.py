"""1 - cosine is half the squared Euclidean distance between two directions, so every method can search it.

The numeric columns together give the direction. Unequal codes add their `mismatch` to the distance.
"""

import numpy as np
from numpy import ndarray as A

from knn_core.search.grouping import read_only
from knn_core.search.lanes import inlined, kernel

SPARE_COLUMNS = 2


def directions(rows: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """float64 rows whose numeric part has length 1, unless it is all 0. Codes stay as they are."""
    return embed(rows, nominal, False)[:, : len(nominal)]


def embed(rows: np.ndarray, nominal: np.ndarray, are_queries: bool) -> np.ndarray:
    """The directions and two spare columns, which put a zero vector at 1 from every row, even a zero one."""
    embedded = np.zeros((len(rows), len(nominal) + SPARE_COLUMNS))
    embedded[:, : len(nominal)] = rows
    if not nominal.all():
        _normalise(embedded, read_only(nominal), len(nominal) + are_queries)
    return embedded


@kernel
def _normalise(rows: A, nominal: A, column_for_zero: int) -> None:
    for number in range(len(rows)):
        row, largest = rows[number], 0.0
        for column in range(len(nominal)):
            largest = max(largest, 0.0 if nominal[column] else abs(row[column]))
        if largest == 0:
            row[column_for_zero] = 1
            continue
        # Dividing by the largest keeps the squares in range, and makes multiples of one row exactly equal.
        for column in range(len(nominal)):
            row[column] /= 1.0 if nominal[column] else largest
        factor = 1 / np.sqrt(_sum_of_squares(row, nominal))
        for column in range(len(nominal)):
            row[column] *= 1.0 if nominal[column] else factor


@inlined(fastmath={"reassoc"})
def _sum_of_squares(row: A, nominal: A) -> float:
    total = 0.0
    for column in range(len(nominal)):
        total += 0.0 if nominal[column] else row[column] * row[column]
    return total


def embedded_mismatch(mismatch: np.ndarray) -> np.ndarray:
    return np.concatenate([np.sqrt(2 * mismatch), np.zeros(SPARE_COLUMNS)])
