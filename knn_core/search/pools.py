"""Columns of many categories, where a query shares one with a few rows and all others are equally far.

Those few are looked up. For the rest, the rare categories make no difference: points that differ only in them
form a *pool*, and another method searches the pools.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.search.choice import NARROW
from knn_core.search.exact import Space, cut_to_nearest
from knn_core.search.grouping import group_in_space, read_only
from knn_core.search.job import Searcher
from knn_core.search.lanes import inlined, kernel
from knn_core.search.rows import Rows
from knn_core.search.shortlist import HEADROOM, OVERFLOW, Candidates, empty_candidates

# What to list of a pool that has over k points left: every one, the first k, or the pool in their place.
Ties = Literal["every", "first", "pooled"]

_MANY = 32  # categories in a column
_LARGE_K = 200
_SCANNED_PER_VISIT = 200  # points that a scan scores in the time that one takes to look up, measure and sort
_WORTH_SAVING = 200_000  # visits
_RARE_POINT, _RARE_QUERY = -1, -2  # unequal, so that a pool's distance is that of sharing nothing


class Categories:
    """How many points each category of each nominal column has, and which are best looked up."""

    def __init__(self, space: Space) -> None:
        self._points, self.sizes = len(space.points), {}
        # Many numeric columns leave few ties, and nearly as many pools as points.
        if not space.points.steps and np.count_nonzero(space.mismatch == 0) <= NARROW:
            for column in np.flatnonzero(space.mismatch).tolist():
                self.sizes[column] = np.bincount(_codes(space.points, column))
        self._sizes = [sizes[sizes > 0] for sizes in self.sizes.values()]
        self.rare_up_to = 0
        if any(len(sizes) >= _MANY for sizes in self._sizes):
            choices = [0, *(2**power for power in range((self._points // 8).bit_length()))]
            self.rare_up_to = min(choices, key=lambda size: self._visits(size, _LARGE_K))

    def pay_to_look_up(self, k: int) -> bool:
        saved = self.rare_up_to and self._visits(0, k) - self._visits(self.rare_up_to, k)
        return saved * self._points > _WORTH_SAVING

    def combinations(self, rare_up_to: int = 0) -> float:
        """The ways to fill the nominal columns, where all the rare categories of a column count as one."""
        ways = 1.0
        for sizes in self._sizes:
            rare = np.count_nonzero(sizes <= rare_up_to) if len(sizes) >= _MANY else 0
            ways = min(ways * (len(sizes) - max(rare - 1, 0)), self._points)
        return ways

    def _visits(self, rare_up_to: int, k: int) -> float:
        """The points that a query is expected to visit."""
        many, ways = [sizes for sizes in self._sizes if len(sizes) >= _MANY], self.combinations(rare_up_to)
        looked_up = sum(np.square(sizes[sizes <= rare_up_to]).sum() for sizes in many) / self._points
        # A query with under k points in its category reaches into every combination of the others.
        lonely = max(sizes[sizes < k].sum() for sizes in many) / self._points
        scanned = self._points / _SCANNED_PER_VISIT if ways * k > self._points else 0
        return float(looked_up + lonely * ways + scanned)


def _codes(points: Rows, column: int) -> np.ndarray:
    values, places = points.locate(slice(None))
    return values[:, column].astype(np.int32)[places]


class Lists(NamedTuple):
    """List i is `points[starts[i]:starts[i + 1]]`, in rising order."""

    starts: np.ndarray
    points: np.ndarray


class Pools:
    """Rare categories are numbered through all columns, from 1. Any other is 0, and lists nothing."""

    def __init__(self, space: Space, counts: np.ndarray, categories: Categories) -> None:
        self.space, self._tables, numbered = space, {}, 0
        for column, sizes in categories.sizes.items():
            if np.count_nonzero(sizes) >= _MANY:
                # With one more entry, for any code that the points do not have.
                is_rare = np.append(sizes <= categories.rare_up_to, True)
                self._tables[column] = is_rare * (numbered + is_rare.cumsum()), (~is_rare).cumsum() - 1
                numbered += int(is_rare.sum())

        coarse, self.rare_of_point = self.coarsen(space.points[:], _RARE_POINT)
        numbers = self.rare_of_point.ravel()
        sizes = np.bincount(numbers, minlength=numbered + 1)
        sharers = np.argsort(numbers, kind="stable")[sizes[0] :] // len(self._tables)
        self.sharers = Lists(np.append(0, sizes.cumsum() - sizes[0]), sharers)

        groups = group_in_space(coarse, space.mismatch)
        self.members, self.depths = Lists(groups.bounds, groups.order), groups.depths
        self.pool_of_point = groups.group_of_row()
        self.counts = np.bincount(self.pool_of_point, counts).astype(np.int32)
        coarse = read_only(coarse[groups.firsts()])
        self.coarse = space._replace(points=Rows(coarse, coarse.shape[1]))
        self.varying_columns = int(np.count_nonzero((coarse != coarse[0]).any(axis=0)))

    def coarsen(self, rows: np.ndarray, rare_code: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows with one code for all rare categories, and (rows, such columns) those categories."""
        coarse, rare = rows.astype(np.float64), np.empty((len(rows), len(self._tables)), np.int32)
        for place, (column, (numbers, frequent_codes)) in enumerate(self._tables.items()):
            codes = coarse[:, column]
            codes = np.where((codes >= 0) & (codes < len(numbers)), codes, -1).astype(np.intp)
            rare[:, place] = numbers[codes]
            coarse[:, column] = np.where(rare[:, place] > 0, rare_code, frequent_codes[codes])
        return coarse, rare


@dataclass(frozen=True)
class PoolScan:
    """With `ties="pooled"`, a number past the last point's is a pool, less its points that are listed too."""

    pools: Pools
    among_pools: Searcher
    ties: Ties

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coarse = self.pools.coarsen(queries, _RARE_QUERY)[0]
        return queries[:, :0], group_in_space(coarse, self.pools.space.mismatch).order

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        pools = self.pools
        coarse, rare = pools.coarsen(queries, _RARE_QUERY)
        # As for a crowd, since float32 would blur the numbers beside the categories that all pools miss.
        far = self.among_pools.propose(coarse, self.among_pools.arrange(coarse)[0], k, room, crowded=True)
        # Sharing a category only brings a point nearer, so no neighbour lies in a pool beyond these.
        near_pools = Lists(*cut_to_nearest(read_only(pools.counts), k, far)[:2])

        found = empty_candidates(len(queries), room)
        found.sizes[:], names = far.sizes, np.empty_like(found.points)
        most = len(pools.pool_of_point) if self.ties == "every" else k
        lists = pools.sharers, pools.members, near_pools
        _gather(pools.rare_of_point, rare, *lists, most, self.ties == "pooled", *found[:2], names)
        return pools.space.measure(queries, found)._replace(points=names)


@kernel
def _gather(
    rare_of_point: A,
    rare_of_query: A,
    sharers: Lists,
    members: Lists,
    near_pools: Lists,
    most: int,
    pooled: bool,
    sizes: A,
    points: A,
    names: A,
) -> None:
    """List the points to measure, and the names to hand on: a pool is measured by one of its points."""
    used, room = 0, len(points) - HEADROOM
    for query in range(len(sizes)):
        if sizes[query] < 0:
            continue
        own, end = rare_of_query[query], used
        for column in range(len(own)):
            for point in sharers.points[_span(sharers, own[column])]:
                if end < room and not _shares(rare_of_point[point], own, column):
                    points[end] = names[end] = point
                    end += 1
        for pool in near_pools.points[_span(near_pools, query)]:
            first = end
            for point in members.points[_span(members, pool)]:
                if end == room:
                    break
                if _shares(rare_of_point[point], own, len(own)):
                    continue
                if end - first == most:
                    if pooled:
                        names[first], end = len(rare_of_point) + pool, first + 1
                    break
                points[end] = names[end] = point
                end += 1
        sizes[query], used = (end - used, end) if end < room else (OVERFLOW, used)


@inlined
def _span(lists: Lists, number: int) -> slice:
    return slice(lists.starts[number], lists.starts[number + 1])


@inlined
def _shares(its_rare: A, own_rare: A, columns: int) -> bool:
    """Whether a point has the query's rare category in any of the first `columns`."""
    shares = False
    for column in range(columns):
        shares |= (its_rare[column] == own_rare[column]) & (own_rare[column] > 0)
    return shares
