"""Other libraries' exact searches. Each gets the data in the form it likes best before the clock starts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

from knn_core.runtime.parallel import THREADS

Found = tuple[np.ndarray, np.ndarray]  # distances and rows, each (queries, k)
Runner = Callable[[], Found]
Search = Callable[[np.ndarray, np.ndarray, int, str], Found]  # fits and searches (rows, queries, k, metric)


def peer(search: Search, convert: Callable[[np.ndarray], np.ndarray]) -> Callable[..., Runner]:
    def prepare(rows: np.ndarray, queries: np.ndarray | None, k: int, metric: str) -> Runner:
        rows = convert(rows)
        if queries is None:
            return lambda: without_first(*search(rows, rows, k + 1, metric))
        return partial(search, rows, convert(queries), k, metric)

    return prepare


def without_first(distances: np.ndarray, rows: np.ndarray) -> Found:
    return distances[:, 1:], rows[:, 1:]


def with_pykdtree(leaf: int, rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> Found:
    distances, found = KDTree(rows, leafsize=leaf).query(queries, k)
    return distances.reshape(-1, k), found.reshape(-1, k)


def with_scipy(rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> Found:
    tree = cKDTree(rows, leafsize=32, balanced_tree=False, compact_nodes=False)
    distances, found = tree.query(queries, k, p=2 if metric == "euclidean" else 1, workers=THREADS)
    return distances.reshape(-1, k), found.reshape(-1, k)


def with_scikit_learn(rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> Found:
    model = NearestNeighbors(n_neighbors=k, algorithm="brute", metric=metric, n_jobs=THREADS)
    return model.fit(rows).kneighbors(queries)


def with_faiss(rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> Found:
    if metric == "cosine":
        rows, queries = rows.copy(), queries.copy()
        faiss.normalize_L2(rows)
        faiss.normalize_L2(queries)
        cosines, found = faiss.knn(queries, rows, k, faiss.METRIC_INNER_PRODUCT)
        return 1 - cosines, found
    index: Any = faiss.IndexFlat(rows.shape[1], faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_L1)
    index.add(rows)
    distances, found = index.search(queries, k)
    return np.sqrt(distances) if metric == "euclidean" else distances, found


def with_faiss_bits(rows: np.ndarray, queries: np.ndarray, k: int, metric: str, heap: bool) -> Found:
    index: Any = faiss.IndexBinaryFlat(rows.shape[1])
    index.use_heap = heap
    index.add(np.packbits(rows, axis=1))
    counts, found = index.search(np.packbits(queries, axis=1), k)
    return np.sqrt(counts) if metric == "euclidean" else counts, found


as_float64, as_float32 = partial(np.asarray, dtype=np.float64), partial(np.asarray, dtype=np.float32)

PEERS = {
    "pykdtree": peer(partial(with_pykdtree, 16), as_float64),
    "pykdtree, leaves of 48": peer(partial(with_pykdtree, 48), as_float64),
    "scipy": peer(with_scipy, as_float64),
    "scikit-learn brute": peer(with_scikit_learn, as_float64),
    "faiss": peer(with_faiss, as_float32),
    # Converting is timed too, where it is most of the work for both sides.
    "faiss, from float64": peer(with_faiss, as_float64),
    # Packing is timed, as it is for us: both start from one byte per pixel.
    "faiss binary": peer(partial(with_faiss_bits, heap=True), np.asarray),
    "faiss binary, counting": peer(partial(with_faiss_bits, heap=False), np.asarray),
}
