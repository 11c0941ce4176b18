"""1 - cosine is half the squared Euclidean distance between two directions, so every method can search it.

The numeric columns together give the direction. Unequal codes add their `mismatch` to the distance.
"""

import numpy as np

SPARE_COLUMNS = 2


def directions(rows: np.ndarray, nominal: np.ndarray) -> np.ndarray:
    """float64 rows whose numeric part has length 1, unless it is all 0. Codes stay as they are."""
    numbers = np.where(nominal, np.float64(0), rows)
    # Dividing by the largest keeps the squares in range, and makes multiples of one row exactly equal.
    largest = abs(numbers).max(axis=1, keepdims=True)
    numbers /= np.where(largest > 0, largest, 1)
    numbers /= np.sqrt(np.maximum(np.square(numbers).sum(axis=1, keepdims=True), 1))
    numbers[:, nominal] = rows[:, nominal]
    return numbers


def embed(rows: np.ndarray, nominal: np.ndarray, are_queries: bool) -> np.ndarray:
    """The directions and two spare columns, which put a zero vector at 1 from every row, even a zero one."""
    embedded = np.zeros((len(rows), len(nominal) + SPARE_COLUMNS))
    embedded[:, : len(nominal)] = directions(rows, nominal)
    if not nominal.all():
        embedded[:, len(nominal) + are_queries] = ~((rows != 0) & ~nominal).any(axis=1)
    return embedded


def embedded_mismatch(mismatch: np.ndarray) -> np.ndarray:
    return np.concatenate([np.sqrt(2 * mismatch), np.zeros(SPARE_COLUMNS)])
