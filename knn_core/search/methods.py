"""The ways to search one set of points, each laid out when it is first chosen."""

import numpy as np

from knn_core.runtime.caching import lazy
from knn_core.search.bits import BitScan
from knn_core.search.blocks import BlockScan
from knn_core.search.choice import NARROW, pick_method, query_seconds
from knn_core.search.exact import Space
from knn_core.search.grouping import Groups
from knn_core.search.job import Searcher
from knn_core.search.plain import PlainScan
from knn_core.search.pools import Categories, Pools, PoolScan, Ties
from knn_core.search.tree import Tree

_LOOKUP_SECONDS = 2e-6


class Methods:
    def __init__(self, space: Space, words: np.ndarray | None, groups: Groups, forced: str | None) -> None:
        """`words` are the points as bits, if they are all 0 or 1. `forced` overrules the choice."""
        self.space, self.words, self.groups, self._forced = space, words, groups, forced
        self.counts = groups.sizes()
        self._categories = Categories(space)
        self._searchers: dict[tuple[str, bool], Searcher] = {}
        self._asked = 0

    @lazy
    def pools(self) -> Pools:
        return Pools(self.space, self.counts, self._categories)

    def has_pools(self, k: int) -> bool:
        return not self._forced and self._categories.pay_to_look_up(k)

    def choose(self, queries: int, k: int, packed: bool, ties: Ties) -> tuple[Searcher, np.ndarray, float]:
        """A searcher for so many more queries, the rows at each point it lists, and its time per query."""
        self._asked += queries
        categories, metric = self._categories, "euclidean" if self.space.squared else "manhattan"
        pooled = self.has_pools(k)
        if pooled:
            points, columns = len(self.pools.counts), self.pools.varying_columns
            combinations = categories.combinations(categories.rare_up_to)
        else:
            (points, columns), combinations = self.space.points.shape, categories.combinations()
        method = self._forced or pick_method(points, columns, self._asked, k, metric, packed, combinations)
        if method == "bits" and not packed:
            raise ValueError(f"The bits method needs 0/1 rows and queries in over {NARROW} columns.")

        searcher, seconds = self._searcher(method, pooled), query_seconds(method, points, columns, k, metric)
        if not pooled:
            return searcher, self.counts, seconds
        counts = np.concatenate([self.counts, self.pools.counts])
        return PoolScan(self.pools, searcher, ties), counts, seconds + _LOOKUP_SECONDS

    def _searcher(self, method: str, pooled: bool) -> Searcher:
        # The rotated lay-out serves as well as the other, and a large table has no room for both.
        if method == "rotated blocks":
            self._searchers.pop(("blocks", pooled), None)
        elif method == "blocks" and ("rotated blocks", pooled) in self._searchers:
            method = "rotated blocks"
        searcher = self._searchers.get((method, pooled)) or self._lay_out(method, pooled)
        self._searchers[method, pooled] = searcher
        return searcher

    def _lay_out(self, method: str, pooled: bool) -> Searcher:
        space, depths = (self.pools.coarse, self.pools.depths) if pooled else (self.space, self.groups.depths)
        if method == "bits" and self.words is not None:
            return BitScan(self.words, space.squared)
        if method == "plain":
            return PlainScan(space)
        if method == "tree":
            return Tree(space, depths)
        return BlockScan(space, rotate=space.squared and method == "rotated blocks")
