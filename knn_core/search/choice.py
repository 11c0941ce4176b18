"""Which method suits which data, from rough timings on one core with AVX2 and shapeless data."""

from knn_core.runtime.parallel import THREADS

METHODS = ("tree", "blocks", "rotated blocks", "bits", "plain")
NARROW = 16  # up to this many columns, points are kept as float64 in spatial order, as the tree needs them
AT_ONCE = 8  # queries in one pass of the plain method
_CAUTION = 2  # large data falls out of the cache, and most CPUs are older
_LEFT_AFTER_ROTATION = 0.45  # the share of a scan that rotating is expected to leave


def few_queries(columns: int) -> int:
    """As many as the plain method answers in the time that merging the rows and laying them out takes."""
    return int((50 + 2 * columns) / (1.5 + 0.4 * columns)) * AT_ONCE


def build_seconds(method: str, points: int, columns: int, queries: int) -> float:
    """The time to lay out the points, and to bring the queries into the same form."""
    if method == "plain":
        return 0
    if method in ("tree", "bits"):
        return points * columns * (2e-9 if method == "tree" else 2e-11)
    rotation = 5e-4 + 5e-8 * columns**2 + (points + queries + 2048) * (1e-7 + 5e-11 * columns**2 / THREADS)
    return (
        2e-4 + (points + queries) * (columns * 1e-9 + 1e-8) + (rotation if method == "rotated blocks" else 0)
    )


def query_seconds(method: str, points: int, columns: int, k: int, metric: str) -> float:
    selection = 2e-8 * (k + 5)
    if method == "plain":
        return 2e-5 + points * (2e-10 + 5e-11 * columns)
    if method == "bits":
        return 4 * selection + 2.5e-12 * points * (columns + 50)
    scanning = (1e-11 if metric == "euclidean" else 3e-11) * points * (columns + 12)
    if columns <= NARROW:
        walking = 4.5e-10 * 1.9**columns * points**0.24 * (k + 5) ** 0.5
        if method == "tree":
            return selection + min(walking, 2e-10 * points * columns)
        scanning = min(1.5 * scanning, 1.2e-6 + 2.3e-11 * points + walking / 3)
    return 2 * selection + scanning * (_LEFT_AFTER_ROTATION if method == "rotated blocks" else 1)


def pick_method(
    points: int, columns: int, queries: int, k: int, metric: str, binary: bool, combinations: float = 1
) -> str:
    """The method that should finish soonest.

    `queries` counts all that an index has been asked, so that a costly lay-out is made once it pays.
    `combinations` is the number of ways to fill the nominal columns.
    """
    if binary and columns > NARROW:
        return "bits"
    # Boxes rule out little once neighbours have other codes than the query. A small table is quick anyway.
    tree_suits = columns <= NARROW and (combinations * k <= points or points < 2000)
    if tree_suits and columns <= 4:
        return "tree"
    methods = ["blocks", "plain"]
    if tree_suits:
        methods.append("tree")
    if metric == "euclidean" and columns > NARROW:
        methods.append("rotated blocks")
    return min(methods, key=lambda method: _seconds(method, points, columns, queries, k, metric))


def _seconds(method: str, points: int, columns: int, queries: int, k: int, metric: str) -> float:
    return (
        build_seconds(method, points, columns, queries)
        + queries * query_seconds(method, points, columns, k, metric) / THREADS
    )


def estimated_seconds(
    rows: int, columns: int, queries: int, metric: str = "euclidean", binary: bool = False, k: int = 20
) -> float:
    """A rough time to index `rows` and search `queries`. Duplicates and clusters make it shorter."""
    method = pick_method(rows, columns, queries, k, metric, binary)
    merging = (rows + queries) * (3e-8 + columns * (1e-10 if method == "bits" else 1e-9))
    return _CAUTION * (merging + _seconds(method, rows, columns, queries, k, metric))
