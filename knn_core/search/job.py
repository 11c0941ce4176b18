"""One search, cut into short steps: propose candidates, measure them, and hand the neighbours on."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from knn_core.runtime.parallel import THREADS, TURN_SECONDS, Progress, run_in_turns
from knn_core.search.exact import cut_to_nearest
from knn_core.search.grouping import Groups, stretches
from knn_core.search.shortlist import HEADROOM, OVERFLOW, UNTRIED, Candidates
from knn_core.search.tiles import WIDTH

_SHORTEST_TASK = 3e-4  # seconds: worth a thread
BLOCK_ENTRIES = 1 << 19  # candidates held at once, unless a single query has more
BLOCK_QUERIES = 8192
_BLOCK_ROWS = 1 << 21  # in the lists of a block, until the consumer has shown that it is quick with more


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

    @property
    def has_ties(self) -> bool:
        """Whether any query has two points at exactly the same distance."""
        repeats = np.append(False, self.distances[1:] == self.distances[:-1])
        repeats[self.starts] = False
        return bool(repeats.any())


Consumer = Callable[[Neighbours], object]


class Searcher(Protocol):
    """What every method offers."""

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The queries in the method's own form, and an order that keeps near ones together."""

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        """Candidates with their exact distances, for `queries` that `arrange` turned into `placed`.

        There is `room` for this many per query. `crowded` queries ran out of room before. A method that has
        worked for long may leave all but the first query UNTRIED.
        """


def first_room(k: int, points: int) -> int:
    return min(3 * k + 128, points + 1) + HEADROOM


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
        self._most_rows = int(self.counts.max())
        room = first_room(self.k, len(self.counts))
        seconds = min(max(len(order) * seconds_per_query / (2 * THREADS), _SHORTEST_TASK), TURN_SECONDS)
        size = max(1, min(int(seconds / seconds_per_query / WIDTH + 1) * WIDTH, BLOCK_ENTRIES // room))
        cuts = [*range(0, len(order), size), len(order)]
        if len(self.groups.order) - len(order) > BLOCK_QUERIES:
            # Equal queries are searched once, but each is consumed, and that takes time too.
            members = np.diff(self.groups.bounds)[order].cumsum()
            cuts = sorted({*cuts, *members.searchsorted(range(0, members[-1], 2 * BLOCK_QUERIES)).tolist()})
        tasks = [self._solve(order[start:stop], room, crowded=False) for start, stop in pairwise(cuts)]
        run_in_turns(tasks, len(self.groups.order), progress)

    def _solve(self, chosen: np.ndarray, room: int, crowded: bool) -> Iterator[int]:
        """Yields after each short step, with the number of queries that it finished."""
        overflowed = []
        while len(chosen):
            found = self.searcher.propose(
                self.queries.take(chosen, 0), self._placed.take(chosen, 0), self.k, room, crowded
            )
            sizes, (edges, points, distances) = found.sizes, cut_to_nearest(self.counts, self.k, found)
            del found
            solved = sizes >= 0
            yield 0
            if solved.any():
                stretch = edges[:-1][solved], edges[1:][solved]
                yield from self._hand_on(Neighbours(chosen[solved], *stretch, points, distances))
            del points, distances
            overflowed.append(chosen[sizes == OVERFLOW])
            chosen = chosen[sizes == UNTRIED]
        # Queries with many ties get more room, and so share a block with fewer others.
        unsolved, room = np.concatenate(overflowed), min(8 * room, len(self.counts) + 1 + HEADROOM)
        size = max(1, BLOCK_ENTRIES // room)
        for first in range(0, len(unsolved), size):
            yield from self._solve(unsolved[first : first + size], room, crowded=True)

    def _hand_on(self, found: Neighbours) -> Iterator[int]:
        """Give each group's neighbours to every query in it, in blocks that are soon consumed."""
        places, starts, stops, points, distances = found
        size = _BLOCK_ROWS / (len(points) / len(places) * self._most_rows)
        if self.groups.has_duplicates:
            members = self.groups.bounds[places + 1] - self.groups.bounds[places]
            starts, stops = starts.repeat(members), stops.repeat(members)
            places = stretches(self.groups.bounds[places], members)
        done = 0
        while done < len(places):
            part, began = slice(done, done + int(min(max(size, 1), BLOCK_QUERIES))), time.perf_counter()
            queries, first, last = self.groups.order[places[part]], starts[done], stops[part][-1]
            lists = points[first:last], distances[first:last]
            self.consume(Neighbours(queries, starts[part] - first, stops[part] - first, *lists))
            seconds, done = time.perf_counter() - began, done + len(queries)
            size = len(queries) * (8 if 8 * seconds < TURN_SECONDS else max(TURN_SECONDS / seconds, 1))
            yield len(queries)
