"""Exact neighbours. docs/search.md describes the methods."""

import numpy as np

from knn_core.search.choice import METHODS, NARROW, estimated_seconds
from knn_core.search.index import Index
from knn_core.search.job import Neighbours
from knn_core.search.searchable import Searchable

__all__ = ["METHODS", "Index", "Neighbours", "Searchable", "estimated_seconds", "warm_up"]


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache: those for small tables first."""
    codes, wide = np.arange(1000.0)[:, None], np.eye(NARROW + 1)
    # Every point ties for an unseen code, which takes the tree on to float64.
    Index(codes, "euclidean", np.ones(1), "tree").nearest_rows(-codes[1:2], 1)
    Index(codes, "euclidean", np.ones(1)).nearest_rows(None, 1)
    Index(codes, "cosine").prepare()
    Index(wide, "euclidean", method="bits").nearest_rows(wide, 1)
    for dtype in np.float32, np.float64, np.uint8:
        rows = 2 * wide.astype(dtype)
        for method in "blocks", "plain":
            Index(rows, "euclidean", method=method).nearest_rows(rows, 1)
