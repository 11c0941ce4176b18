"""One search, cut into short tasks: propose candidates, measure them, and hand the neighbours on."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from knn_core.runtime.parallel import THREADS, Progress, run_tasks
from knn_core.search.exact import keep_nearest
from knn_core.search.grouping import Groups, stretches
from knn_core.search.shortlist import HEADROOM, OVERFLOW, Candidates
from knn_core.search.tiles import WIDTH

_SHORTEST_TASK = 5e-4  # seconds: worth a thread
_LONGEST_TASK = 1e-2  # seconds: quick to cancel, and fair to other visitors
BLOCK_ENTRIES = 1 << 19  # candidates held at once, unless a single query has more
BLOCK_QUERIES = 8192


class Neighbours(NamedTuple):
    """The nearest distinct points of a block of queries.

    Query `queries[i]` has `points[starts[i]:stops[i]]`, sorted by (distance, point): the fewest points that
    hold k rows, and every further point as near as the k-th row. Equal queries may share one stretch.
    """

    queries: np.ndarray  # int64 positions in the array that was searched, in any order
    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    points: np.ndarray  # int32
    distances: np.ndarray  # float64


Consumer = Callable[[Neighbours], object]


class Searcher(Protocol):
    """What every method offers."""

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The queries in the method's own form, and an order that keeps near ones together."""

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        """Candidates with their exact distances, for `queries` that `arrange` turned into `placed`.

        There is `room` for this many per query. `crowded` queries ran out of room before.
        """


@dataclass
class Job:
    searcher: Searcher
    counts: np.ndarray  # the rows at each point
    queries: np.ndarray  # one of each group
    groups: Groups  # of equal queries
    k: int
    consume: Consumer

    def run(self, seconds_per_query: float, progress: Progress) -> None:
        self._placed, order = self.searcher.arrange(self.queries)
        room = min(3 * self.k + 128, len(self.counts) + 1) + HEADROOM
        seconds = min(max(len(order) * seconds_per_query / (2 * THREADS), _SHORTEST_TASK), _LONGEST_TASK)
        size = max(1, min(int(seconds / seconds_per_query / WIDTH + 1) * WIDTH, BLOCK_ENTRIES // room))
        cuts = [*range(0, len(order), size), len(order)]
        if len(self.groups.order) - len(order) > BLOCK_QUERIES:
            # Equal queries are searched once, but each is consumed, and that takes time too.
            members = np.diff(self.groups.bounds)[order].cumsum()
            cuts = sorted({*cuts, *members.searchsorted(range(0, members[-1], 2 * BLOCK_QUERIES)).tolist()})
        tasks = [order[start:stop] for start, stop in pairwise(cuts)]
        run_tasks(lambda chosen: self._solve(chosen, room, crowded=False), tasks, progress)

    def _solve(self, chosen: np.ndarray, room: int, crowded: bool) -> None:
        found = self.searcher.propose(
            self.queries.take(chosen, 0), self._placed.take(chosen, 0), self.k, room, crowded
        )
        solved = found.sizes != OVERFLOW
        if solved.any():
            self._hand_on(chosen[solved], found._replace(sizes=found.sizes[solved]))
        del found
        # Queries with many ties get more room, and so share a block with fewer others.
        unsolved, room = chosen[~solved], min(8 * room, len(self.counts) + 1 + HEADROOM)
        size = max(1, BLOCK_ENTRIES // room)
        for first in range(0, len(unsolved), size):
            self._solve(unsolved[first : first + size], room, crowded=True)

    def _hand_on(self, chosen: np.ndarray, found: Candidates) -> None:
        """Cut candidates down to neighbours, and give those to every query in the `chosen` groups."""
        total, edges = found.sizes.sum(), np.zeros(len(chosen) + 1, np.int64)
        points, distances = np.empty(total, np.int32), np.empty(total)
        tally = np.empty(found.sizes.max(), np.int32)
        keep_nearest(self.counts, self.k, *found, tally, edges[1:], points, distances)
        starts, stops, places = edges[:-1], edges[1:], chosen
        if self.groups.has_duplicates:
            members = self.groups.bounds[chosen + 1] - self.groups.bounds[chosen]
            starts, stops = starts.repeat(members), stops.repeat(members)
            places = stretches(self.groups.bounds[chosen], members)
        for first in range(0, len(places), BLOCK_QUERIES):
            part = slice(first, first + BLOCK_QUERIES)
            queries = self.groups.order[places[part]]
            self.consume(
                Neighbours(queries, starts[part], stops[part], points[: edges[-1]], distances[: edges[-1]])
            )
