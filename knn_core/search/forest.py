"""Exact neighbours under a distance that adds a forest's term to the squared Euclidean one.

A row that shares no leaf with the query has the largest forest term there is. So it can be a neighbour only
if it is also among the nearest by coordinates. Only those and the query's leaf mates need measuring.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import Progress, no_progress, part_of, run_tasks
from knn_core.search.exact import keep_nearest
from knn_core.search.grouping import group_by_hash, read_only
from knn_core.search.index import Index
from knn_core.search.job import Consumer, Neighbours
from knn_core.search.shortlist import HEADROOM
from knn_core.settings import TOLERANCE

FLOOR = 1e-3  # added to the share of leaves, so that rows with none in common are a finite way apart
PLACED_TOGETHER = 512
QUERIES_HELD = 16_384
QUERIES_PER_TASK = 256


class Placed(NamedTuple):
    coordinates: np.ndarray  # (rows, axes) float64
    leaves: np.ndarray  # (trees, rows) int32, numbered through all trees


class Members(NamedTuple):
    """Set s holds `points[bounds[s]:bounds[s + 1]]`."""

    bounds: np.ndarray
    points: np.ndarray


@compiled
def forest_term(share: np.ndarray) -> np.ndarray:
    """From the weighted share of the query's leaves that a row is in: 0 for all, and about 7 for none."""
    return np.log((1 + FLOOR) / (share + FLOOR))


@compiled
def _members(sets: np.ndarray, count: int) -> Members:
    """Point p is in each of `sets[:, p]`."""
    bounds = np.zeros(count + 2, np.int64)
    for its_set in sets.ravel():
        bounds[its_set + 2] += 1
    bounds, points = bounds.cumsum(), np.empty(sets.size, np.int32)
    for row in sets:
        for point in range(len(row)):
            points[bounds[row[point] + 1]] = point
            bounds[row[point] + 1] += 1
    return Members(bounds[:-1], points)


class Layout(NamedTuple):
    """The distinct training rows, as the kernel reads them."""

    coordinates: np.ndarray
    in_leaf: Members
    at_spot: Members  # a spot is a point of the Euclidean index: rows that differ may still meet there
    leaf_weights: np.ndarray
    forest_weight: float


@compiled
def _distance(layout: Layout, query: np.ndarray, point: int, share: float, most: float) -> float:
    """Infinite where the forest's term alone is over `most` squared, which saves reading the coordinates."""
    total = layout.forest_weight * forest_term(share)
    if total > most * most:
        return np.inf
    for axis in range(len(query)):
        total += (query[axis] - layout.coordinates[point, axis]) ** 2
    return np.sqrt(total)


@compiled
def _candidates(
    layout: Layout, queries: Placed, near: Neighbours, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many candidates each of `near.queries` has, and their points and distances one after another."""
    sizes, used = np.empty(len(near.queries), np.int64), 0
    points, distances = np.empty(room, np.int32), np.empty(room)
    shared, (in_leaf, at_spot) = np.zeros(len(layout.coordinates)), (layout.in_leaf, layout.at_spot)
    mates = np.empty(len(shared) + 1, np.int32)
    for i, query in enumerate(near.queries):
        coordinates, first, count, whole = queries.coordinates[query], used, 0, 0.0
        for leaf in queries.leaves[:, query]:
            weight = layout.leaf_weights[leaf]
            whole += weight
            for mate in in_leaf.points[in_leaf.bounds[leaf] : in_leaf.bounds[leaf + 1]]:
                mates[count] = mate
                count += shared[mate] == 0
                shared[mate] += weight

        # The nearest by coordinates hold k rows, so the farthest of them bounds the rest.
        farthest = 0.0
        for spot in near.points[near.starts[i] : near.stops[i]]:
            for point in at_spot.points[at_spot.bounds[spot] : at_spot.bounds[spot + 1]]:
                points[used] = point
                distances[used] = _distance(layout, coordinates, point, shared[point] / whole, np.inf)
                farthest = max(farthest, distances[used] * (1 + 2 * TOLERANCE))
                shared[point] = 0
                used += 1
        for mate in mates[:count]:
            if shared[mate]:
                points[used] = mate
                distances[used] = _distance(layout, coordinates, mate, shared[mate] / whole, farthest)
                used += distances[used] <= farthest
                shared[mate] = 0
        sizes[i] = used - first
    return sizes, points, distances


class ForestIndex:
    """Rows and queries come as a table's values, which `place` turns into coordinates and leaves."""

    def __init__(
        self, rows: np.ndarray, place: Callable[[np.ndarray], Placed], leaf_weights: np.ndarray, weight: float
    ) -> None:
        self._rows, self._place = rows, place
        equal = group_by_hash(np.nan_to_num(rows, nan=np.inf))
        coordinates, leaves = self._placed(rows, equal.firsts())
        self._euclidean = Index(coordinates, "euclidean")
        self.point_of_row, spots = equal.group_of_row(), self._euclidean.point_of_row
        if len(self._euclidean.counts) < len(spots):
            # Unequal rows can be placed alike, and then a million of them should cost as much as one.
            alike = group_by_hash(np.column_stack([spots, leaves.T]).astype(float))
            self.point_of_row, kept = alike.group_of_row()[self.point_of_row], alike.firsts()
            coordinates, leaves, spots = coordinates[kept], leaves.take(kept, axis=1), spots[kept]
        self.counts = np.bincount(self.point_of_row).astype(np.int32)
        at_spot = _members(spots[None], len(self._euclidean.counts))
        self._layout = Layout(coordinates, _members(leaves, len(leaf_weights)), at_spot, leaf_weights, weight)

    def _placed(self, values: np.ndarray, rows: np.ndarray) -> Placed:
        blocks = np.split(rows, range(PLACED_TOGETHER, len(rows), PLACED_TOGETHER))
        coordinates, leaves = zip(*run_tasks(lambda block: self._place(values[block]), blocks), strict=True)
        return Placed(np.vstack(coordinates), np.hstack(leaves))

    def search(
        self, queries: np.ndarray, k: int, consume: Consumer, progress: Progress = no_progress
    ) -> None:
        firsts = range(0, len(queries), QUERIES_HELD)
        for number, first in enumerate(firsts):
            rows = np.arange(first, min(first + QUERIES_HELD, len(queries)))
            self._search_part(
                self._placed(queries, rows), first, k, consume, part_of(progress, number, len(firsts))
            )

    def search_own_rows(self, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        self.search(self._rows, k, consume, progress)

    def _search_part(self, placed: Placed, first: int, k: int, consume: Consumer, progress: Progress) -> None:
        def finish(near: Neighbours) -> None:
            for start in range(0, len(near.queries), QUERIES_PER_TASK):
                part = slice(start, start + QUERIES_PER_TASK)
                some = near._replace(
                    queries=near.queries[part], starts=near.starts[part], stops=near.stops[part]
                )
                found = self._nearest(placed, some, k)
                consume(found._replace(queries=found.queries + first))

        self._euclidean.search(
            placed.coordinates, min(k, len(self._euclidean.point_of_row)), finish, progress
        )

    def _nearest(self, placed: Placed, near: Neighbours, k: int) -> Neighbours:
        bounds, leaves = self._layout.in_leaf.bounds, placed.leaves[:, near.queries]
        mates = (bounds[leaves + 1] - bounds[leaves]).sum(axis=0)
        bounds = self._layout.at_spot.bounds
        passed = np.append(0, (bounds[near.points + 1] - bounds[near.points]).cumsum())
        room = (mates + passed[near.stops] - passed[near.starts]).clip(max=len(self.counts)).sum() + HEADROOM
        sizes, *candidates = _candidates(self._layout, placed, near, room)
        edges, tally = np.zeros(len(sizes) + 1, np.int64), np.empty(sizes.max(), np.int32)
        points, distances = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum())
        keep_nearest(read_only(self.counts), k, sizes, *candidates, tally, edges[1:], points, distances)
        return Neighbours(near.queries, edges[:-1], edges[1:], points[: edges[-1]], distances[: edges[-1]])
