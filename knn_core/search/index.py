"""The index: merges equal rows, and builds whichever method suits the searches that it is asked for."""

import math
from typing import Any

import numpy as np

from knn_core.runtime.parallel import Progress, no_progress, run_in_slices
from knn_core.search import bits
from knn_core.search.blocks import BlockScan
from knn_core.search.choice import NARROW, pick_method, query_seconds
from knn_core.search.exact import Space
from knn_core.search.grouping import Groups, group_by_hash, group_in_space, read_only, take_rows
from knn_core.search.job import Consumer, Job, Searcher
from knn_core.search.plain import PlainScan
from knn_core.search.searchable import nearest_rows
from knn_core.search.tree import Tree


class Index:
    """Training rows, merged into distinct points whose numbering does not depend on the rows' order."""

    point_of_row: np.ndarray  # (rows,) int32
    counts: np.ndarray  # (points,) int32: the rows at each point

    def __init__(
        self, rows: np.ndarray, metric: str, mismatch: np.ndarray | None = None, method: str | None = None
    ) -> None:
        """`mismatch[c] > 0` makes column c nominal: unequal codes differ by that much.

        Codes are whole numbers below 2**24.
        `method`, one of METHODS, overrules the automatic choice. Results are the same.
        """
        self._metric, self._method, self._columns = metric, method, rows.shape[1]
        self._mismatch = np.zeros(max(1, self._columns))
        self._mismatch[: self._columns] = 0 if mismatch is None else mismatch
        rows = self._standardise(rows)
        nominal = np.flatnonzero(self._mismatch)
        self._combinations = math.prod(float(rows[:, column].max()) + 1 for column in nominal[:NARROW])
        packable = self._columns > NARROW and bool(((self._mismatch == 0) | (self._mismatch == 1)).all())
        words = bits.pack(rows) if packable else None
        self._packed = words is not None
        rows = rows if words is None else words
        self._groups = self._group(rows)
        self._points = take_rows(rows, self._groups.firsts())
        self.counts = np.diff(self._groups.bounds).astype(np.int32)
        self.point_of_row = self._groups.group_of_row()
        self._forget_searchers()

    def _forget_searchers(self) -> None:
        self._searchers: dict[str, Searcher] = {}
        self._asked = 0

    def __getstate__(self) -> dict[str, Any]:
        # Searchers are laid out for this CPU, and are quickly built again.
        return {name: value for name, value in vars(self).items() if name != "_searchers"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget_searchers()

    def search(
        self, queries: np.ndarray, k: int, consume: Consumer, progress: Progress = no_progress
    ) -> None:
        """Hand each block's neighbours to `consume`, maybe on several threads at once. 1 <= k <= rows."""
        if queries.ndim != 2 or queries.shape[1] != self._columns:
            raise ValueError(
                f"Queries must have {self._columns} columns, but their shape is {queries.shape}."
            )
        queries = self._standardise(queries)
        words = bits.pack(queries) if self._packed else None
        queries = queries if words is None else words
        groups = self._group(queries)
        self._search_groups(
            take_rows(queries, groups.firsts()), words is not None, groups, k, consume, progress
        )

    def search_own_rows(self, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        """As `search`, with the training rows as the queries.

        Each finds itself, so leave-one-out asks for k + 1.
        """
        self._search_groups(self._points, self._packed, self._groups, k, consume, progress)

    def nearest_rows(self, queries: np.ndarray | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        """(distances, rows), exactly k per query. With None, each training row's nearest other rows."""
        return nearest_rows(self, self._groups, queries, k)

    def _standardise(self, rows: np.ndarray) -> np.ndarray:
        """Rows in one of the few types that the kernels are compiled for."""
        if not self._columns:
            return np.zeros((len(rows), 1))
        rows = rows.view(np.uint8) if rows.dtype == bool else rows
        compact = self._columns > NARROW and rows.dtype in (np.uint8, np.float32)
        return np.ascontiguousarray(rows, None if compact else np.float64)

    def _group(self, rows: np.ndarray) -> Groups:
        # NaN is unequal to itself, so no amount of sorting would settle its group.
        if rows.dtype.kind == "f":
            run_in_slices(lambda part: _require_finite(rows[part]), *rows.shape)
        return group_by_hash(rows) if self._columns > NARROW else group_in_space(rows, self._mismatch)

    def _searcher(self, method: str) -> Searcher:
        # Two threads may both build it. A lock could stall the pool, which the builder needs.
        if method not in self._searchers:
            self._searchers[method] = self._build(method)
        return self._searchers[method]

    def _build(self, method: str) -> Searcher:
        squared = self._metric == "euclidean"
        if method == "bits":
            return bits.BitScan(self._points, squared)
        points = bits.unpack(self._points, self._columns) if self._packed else self._points
        space = Space(read_only(points), read_only(self._mismatch), squared)
        if method == "plain":
            return PlainScan(space)
        if method == "tree":
            return Tree(space, read_only(self._groups.depths))
        return BlockScan(space, rotate=squared and method == "rotated blocks")

    def _search_groups(
        self,
        distinct: np.ndarray,
        packed: bool,
        groups: Groups,
        k: int,
        consume: Consumer,
        progress: Progress,
    ) -> None:
        """Search one row of each group of equal queries."""
        if not 1 <= k <= len(self.point_of_row):
            raise ValueError(f"k must be from 1 to {len(self.point_of_row)}, not {k}.")
        if not len(distinct):
            return
        self._asked += len(distinct)
        points, k = len(self.counts), int(k)
        method = self._method or pick_method(
            points, self._columns, self._asked, k, self._metric, packed, self._combinations
        )
        if method == "bits" and not packed:
            raise ValueError(f"The bits method needs 0/1 rows and queries in over {NARROW} columns.")
        if packed and method != "bits":
            distinct = bits.unpack(distinct, self._columns)
        job = Job(self._searcher(method), read_only(self.counts), distinct, groups, k, consume)
        job.run(query_seconds(method, points, self._columns, k, self._metric), progress)


def _require_finite(rows: np.ndarray) -> None:
    if not np.isfinite(rows).all():
        raise ValueError("Every value must be finite.")
