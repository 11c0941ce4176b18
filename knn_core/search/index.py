"""The index: keeps the rows, and puts off merging them and laying them out until that pays."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress, run_in_slices
from knn_core.search import bits, cosine
from knn_core.search.choice import AT_ONCE, NARROW, few_queries
from knn_core.search.exact import METRIC_CODES, Space, cut_to_nearest
from knn_core.search.grouping import Groups, group_by_hash, group_in_space, read_only, take_rows
from knn_core.search.job import BLOCK_ENTRIES, Consumer, Job, Neighbours, first_room
from knn_core.search.methods import Methods
from knn_core.search.plain import PlainScan
from knn_core.search.pools import Ties
from knn_core.search.rows import Rows, Step
from knn_core.search.searchable import nearest_rows
from knn_core.search.shortlist import HEADROOM

PREPARED_QUERIES, PREPARED_K = 1000, 20
HELD_CELLS = 1 << 24  # more points than this are worked out whenever they are needed


class Index:
    """Training rows, merged into distinct points whose numbering does not depend on the rows' order."""

    def __init__(
        self,
        rows: np.ndarray,
        metric: str,
        mismatch: np.ndarray | None = None,
        method: str | None = None,
        transform: Step | None = None,
    ) -> None:
        """`mismatch[c] > 0` makes column c nominal: unequal codes differ by that much.

        Codes are whole numbers from 0 to below 2**24. A query's may be any whole number.
        `method`, one of METHODS, overrules the automatic choice. Results are the same.
        With `transform`, the index is of `transform(rows)`: finite float64, in the same shape. It is given a
        few rows at a time, but no queries. Then `rows` are not copied, so they must not change.
        """
        if metric not in METRIC_CODES:
            raise ValueError(f"The metric must be one of {', '.join(METRIC_CODES)}, not {metric!r}.")
        self._metric, self._method, self._columns = metric, method, rows.shape[1]
        self._mismatch = np.zeros(max(1, self._columns))
        self._mismatch[: self._columns] = 0 if mismatch is None else mismatch

        given = self._standardise(rows)
        self._rows = Rows(given, given.shape[1], (transform,) if transform and self._columns else ())
        packable = self._columns > NARROW and metric != "cosine" and {*self._mismatch.tolist()} <= {0, 1}
        self._words = bits.pack(self._rows) if packable else None
        if self._words is not None:
            self._rows = Rows(self._words, self._columns, (partial(bits.unpack, columns=self._columns),))
        elif transform is None:
            self._rows = Rows(_finite(given, copy=np.may_share_memory(given, rows)), given.shape[1])
        self._glanced = 0

    def __getstate__(self) -> dict[str, Any]:
        # The set-up is laid out for this CPU, and is quickly done again.
        return {name: value for name, value in vars(self).items() if name != "_set_up"}

    @lazy
    def _set_up(self) -> Methods:
        space = self._space(self._rows)
        rows, is_narrow = space.points, space.points.columns <= NARROW
        if rows.steps and self._words is None and (is_narrow or len(rows) * rows.columns <= HELD_CELLS):
            rows = rows.computed()
        # Wide rows are merged as they were given. Any that the steps make equal still tie.
        groups = self._group(rows.values if is_narrow else self._rows.values)
        if is_narrow:
            points = Rows(read_only(take_rows(rows.values, groups.firsts())), rows.columns)
        else:
            points = replace(rows, chosen=groups.firsts())
        words = None if self._words is None else take_rows(self._words, groups.firsts())
        return Methods(space._replace(points=points), words, groups, self._method)

    @property
    def is_set_up(self) -> bool:
        return "_set_up" in vars(self)

    @lazy
    def point_of_row(self) -> np.ndarray:
        """(rows,) int32"""
        return self.groups.group_of_row()

    @property
    def groups(self) -> Groups:
        """The rows at each point."""
        return self._set_up.groups

    @property
    def counts(self) -> np.ndarray:
        """(points,) int32: the rows at each point."""
        return self._set_up.counts

    @property
    def pool_of_point(self) -> np.ndarray:
        """(points,) int32, for reading the result of a search with `ties="pooled"`."""
        return self._set_up.pools.pool_of_point

    def has_pools(self, k: int) -> bool:
        """Whether a search for k would make use of them."""
        return self._set_up.has_pools(k)

    def prepare(self) -> None:
        """Do now what the first large search would do."""
        self._set_up.choose(PREPARED_QUERIES, PREPARED_K, self._words is not None, "every")

    def search(
        self,
        queries: np.ndarray,
        k: int,
        consume: Consumer,
        progress: Progress = no_progress,
        ties: Ties = "every",
    ) -> None:
        """Hand each block's neighbours to `consume`, maybe on several threads at once. 1 <= k <= rows.

        Columns of many categories can make most points tie. `ties` allows a shorter list then: "first" still
        starts with the same k rows, and "pooled" is described in pools.py.
        """
        queries, packed = self._checked(queries, k)
        if len(queries):
            groups = self._group(queries)
            self._run(take_rows(queries, groups.firsts()), packed, groups, k, consume, progress, ties)

    def search_own_rows(
        self, k: int, consume: Consumer, progress: Progress = no_progress, ties: Ties = "every"
    ) -> None:
        """As `search`, with the training rows as the queries.

        Each finds itself, so leave-one-out asks for k + 1.
        """
        self._check_k(k)
        groups, methods = self.groups, self._set_up
        points = methods.space.points
        if methods.words is not None:
            distinct = methods.words
        elif self._metric == "cosine":
            distinct = self._embedded(replace(self._rows, chosen=groups.firsts()), True).computed().values
        else:
            distinct = points.values if points.chosen is None else points.computed().values
        self._run(distinct, methods.words is not None, groups, k, consume, progress, ties)

    def glance(self, queries: np.ndarray, k: int) -> Neighbours | None:
        """The neighbours with no set-up, where each row is a point of its own. None once the set-up pays.

        Equally near rows come in no set order, since that of `search` follows from the merging.
        """
        self._glanced += len(queries) + -len(queries) % AT_ONCE
        if self.is_set_up or self._method or not len(queries) or self._glanced > few_queries(self._columns):
            return None
        queries, packed = self._checked(queries, k)
        space, k, rows = self._space(self._rows), int(k), len(self._rows)
        searcher = bits.BitScan(self._rows.values, space.squared) if packed else PlainScan(space)
        room = min(max(BLOCK_ENTRIES // len(queries), first_room(k, rows)), rows + 1 + HEADROOM)
        found = searcher.propose(queries, searcher.arrange(queries)[0], k, room, False)
        if found.sizes.min() < 0:
            return None
        entries = np.arange(found.sizes.sum(), dtype=np.int32)
        edges, kept, distances = cut_to_nearest(
            read_only(np.ones_like(entries)), k, found._replace(points=entries)
        )
        return Neighbours(np.arange(len(queries)), edges[:-1], edges[1:], found.points[kept], distances)

    def nearest_rows(
        self, queries: np.ndarray | None, k: int, progress: Progress = no_progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """(distances, rows), exactly k per query. With None, each training row's nearest other rows."""
        found = None if queries is None else self.glance(queries, k)
        if found is None or found.has_ties:
            return nearest_rows(self, self.groups, queries, k, progress, ties="first")
        entries = found.starts[:, None] + np.arange(k)
        return found.distances[entries], found.points[entries].astype(np.int64)

    def _standardise(self, rows: np.ndarray) -> np.ndarray:
        """Rows in one of the few types that the kernels are compiled for."""
        if not self._columns:
            return np.zeros((len(rows), 1))
        rows = rows.view(np.uint8) if rows.dtype == bool else rows
        compact = self._columns > NARROW and rows.dtype in (np.uint8, np.float32)
        return np.ascontiguousarray(rows, None if compact else np.float64)

    def _check_k(self, k: int) -> None:
        if not 1 <= k <= len(self._rows):
            raise ValueError(f"k must be from 1 to {len(self._rows)}, not {k}.")

    def _checked(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, bool]:
        """The queries in the form of the points, and whether that is packed bits."""
        if queries.ndim != 2 or queries.shape[1] != self._columns:
            raise ValueError(
                f"Queries must have {self._columns} columns, but their shape is {queries.shape}."
            )
        self._check_k(k)
        queries = self._standardise(queries)
        if self._words is not None and (words := bits.pack(queries)) is not None:
            return words, True
        queries = _finite(queries, copy=False)
        if self._metric == "cosine":
            queries = self._embedded(Rows(queries, queries.shape[1]), True).computed().values
        return queries, False

    def _embedded(self, rows: Rows, are_queries: bool) -> Rows:
        embed = partial(cosine.embed, nominal=self._mismatch > 0, are_queries=are_queries)
        return rows.then(embed, rows.columns + cosine.SPARE_COLUMNS)

    def _space(self, rows: Rows) -> Space:
        mismatch = self._mismatch
        if self._metric == "cosine":
            rows, mismatch = self._embedded(rows, False), cosine.embedded_mismatch(mismatch)
        return Space(rows, read_only(mismatch), METRIC_CODES[self._metric])

    def _group(self, rows: np.ndarray) -> Groups:
        space = self._space(self._rows)
        return group_by_hash(rows) if space.points.columns > NARROW else group_in_space(rows, space.mismatch)

    def _run(
        self,
        distinct: np.ndarray,
        packed: bool,
        groups: Groups,
        k: int,
        consume: Consumer,
        progress: Progress,
        ties: Ties,
    ) -> None:
        """Search one row of each group of equal queries."""
        searcher, counts, seconds = self._set_up.choose(len(distinct), int(k), packed, ties)
        if packed and not isinstance(searcher, bits.BitScan):
            distinct = bits.unpack(distinct, self._columns)
        Job(searcher, read_only(counts), distinct, groups, int(k), consume).run(seconds, progress)


def _finite(rows: np.ndarray, copy: bool) -> np.ndarray:
    kept = np.empty_like(rows) if copy else rows

    def check(part: slice) -> None:
        if copy:
            kept[part] = rows[part]
        if rows.dtype.kind == "f" and not np.isfinite(kept[part]).all():
            raise ValueError("Every value must be finite, not NaN or infinity.")

    run_in_slices(check, *rows.shape)
    return kept
