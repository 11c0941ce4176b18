"""What a model needs of an index, whatever its distance."""

from typing import Any, Protocol

import numpy as np

from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search.job import Consumer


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
