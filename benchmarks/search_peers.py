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

Runner = Callable[[], np.ndarray]
# (rows, queries, k, metric) -> a function that fits, searches and returns (queries, k) distances
Search = Callable[[np.ndarray, np.ndarray, int, str], np.ndarray]


def peer(search: Search, convert: Callable[[np.ndarray], np.ndarray]) -> Callable[..., Runner]:
    def prepare(rows: np.ndarray, queries: np.ndarray | None, k: int, metric: str) -> Runner:
        rows = convert(rows)
        if queries is None:
            return lambda: search(rows, rows, k + 1, metric)[:, 1:]
        return partial(search, rows, convert(queries), k, metric)

    return prepare


def with_pykdtree(leaf: int, rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> np.ndarray:
    return KDTree(rows, leafsize=leaf).query(queries, k)[0].reshape(-1, k)


def with_scipy(rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> np.ndarray:
    tree = cKDTree(rows, leafsize=32, balanced_tree=False, compact_nodes=False)
    return tree.query(queries, k, p=2 if metric == "euclidean" else 1, workers=THREADS)[0].reshape(-1, k)


def with_scikit_learn(
    algorithm: str, rows: np.ndarray, queries: np.ndarray, k: int, metric: str
) -> np.ndarray:
    model = NearestNeighbors(n_neighbors=k, algorithm=algorithm, metric=metric, n_jobs=THREADS)
    return model.fit(rows).kneighbors(queries)[0]


def with_faiss(rows: np.ndarray, queries: np.ndarray, k: int, metric: str) -> np.ndarray:
    if metric == "euclidean":
        return np.sqrt(faiss.knn(queries, rows, k)[0])
    return faiss.knn(queries, rows, k, metric=faiss.METRIC_L1)[0]


def with_faiss_bits(rows: np.ndarray, queries: np.ndarray, k: int, metric: str, heap: bool) -> np.ndarray:
    index: Any = faiss.IndexBinaryFlat(rows.shape[1])
    index.use_heap = heap
    index.add(np.packbits(rows, axis=1))
    counts = index.search(np.packbits(queries, axis=1), k)[0]
    return np.sqrt(counts) if metric == "euclidean" else counts


as_float64, as_float32 = partial(np.asarray, dtype=np.float64), partial(np.asarray, dtype=np.float32)

PEERS = {
    "pykdtree": peer(partial(with_pykdtree, 16), as_float64),
    "pykdtree, leaves of 48": peer(partial(with_pykdtree, 48), as_float64),
    "scipy": peer(with_scipy, as_float64),
    "scikit-learn tree": peer(partial(with_scikit_learn, "kd_tree"), as_float64),
    "scikit-learn brute": peer(partial(with_scikit_learn, "brute"), as_float64),
    "faiss": peer(with_faiss, as_float32),
    # Packing is timed, as it is for us: both start from one byte per pixel.
    "faiss binary": peer(partial(with_faiss_bits, heap=True), np.asarray),
    "faiss binary, counting": peer(partial(with_faiss_bits, heap=False), np.asarray),
}
