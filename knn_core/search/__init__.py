"""Exact neighbours. docs/search.md describes the methods."""

import numpy as np

from knn_core.search.choice import METHODS, NARROW, estimated_seconds
from knn_core.search.index import Index
from knn_core.search.job import Neighbours
from knn_core.search.searchable import Searchable

__all__ = ["METHODS", "Index", "Neighbours", "Searchable", "estimated_seconds", "warm_up"]


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache: those for small tables first."""
    wide = np.eye(NARROW + 1)
    scans = [(2 * wide.astype(dtype), "blocks") for dtype in (np.float32, np.float64, np.uint8)]
    for rows, method in [(np.eye(3), "tree"), (wide, "bits"), *scans]:
        Index(rows, "euclidean", method=method).nearest_rows(rows, 1)
