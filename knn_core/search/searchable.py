"""What a model needs of an index, whatever its distance."""

from typing import Any, Protocol

import numpy as np

from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search.exact import list_rows
from knn_core.search.grouping import Groups, read_only
from knn_core.search.job import Consumer, Neighbours


class Searchable(Protocol):
    """Training rows merged into distinct points, whose numbering does not depend on the rows' order.

    Queries come in the index's own form, which has a `shape` that starts with their number.
    """

    @property
    def point_of_row(self) -> np.ndarray:
        """(rows,) int32"""

    @property
    def counts(self) -> np.ndarray:
        """(points,) int32: the rows at each point."""

    def search(self, queries: Any, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        """Hand each block's neighbours to `consume`, maybe on several threads at once. 1 <= k <= rows."""

    def search_own_rows(self, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        """As `search`, with the training rows as the queries."""


def nearest_rows(
    index: Searchable, groups: Groups, queries: Any, k: int, progress: Progress = no_progress, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """(distances, rows), exactly k per query. With None, each training row's nearest other rows.

    `groups` are the index's points. Rows at the same distance come in their order, then by row number.
    `options` go to the search.
    """
    shape = (len(groups.order) if queries is None else queries.shape[0], k)
    distances, rows = np.empty(shape), np.empty(shape, np.int64)
    order, bounds = read_only(groups.order), read_only(groups.bounds)

    def fill(found: Neighbours) -> None:
        nearest = found.queries, found.starts, found.points, found.distances
        list_rows(order, bounds, queries is None, *nearest, distances, rows)

    if queries is None:
        index.search_own_rows(k + 1, fill, progress, **options)
    else:
        index.search(queries, k, fill, progress, **options)
    return distances, rows
