"""The search for shapes: the nearest few examples are measured again, with local warping allowed.

Warping can only bring an example nearer, and all others keep their shape distance. So each example has one
distance from a query, whatever k is asked for.
"""

from dataclasses import dataclass
from hashlib import sha256
from itertools import compress
from typing import NamedTuple

import numpy as np

from knn_core.digits.warping import MAP_SHAPE, edge_maps, warped_squares
from knn_core.runtime.caching import lazy, shared
from knn_core.runtime.parallel import Progress, no_progress, part_of, run_tasks
from knn_core.search import Neighbours, Searchable
from knn_core.search.grouping import stretches
from knn_core.search.job import Consumer
from knn_core.settings import TOLERANCE

SHORTLIST = 32
# The Manhattan distance between two shapes is about this many times the Euclidean.
_MANHATTAN = 8.5
_QUERIES_AT_ONCE, _MAPS_AT_ONCE = 64, 256
_LISTS_KEPT = 30_000  # about 12 MB

# By a digest of a query and its shortlist. A correction changes few of those, so few are warped again.
_known_squares: dict[bytes, bytes] = shared({})


class Blend(NamedTuple):
    """A squared distance is this much of the shapes', and this much of the warped one."""

    shape: float
    warped: float


@dataclass(frozen=True, eq=False)
class ShapePoints:
    shapes: np.ndarray  # (rows, 128) float32
    bits: np.ndarray  # (rows, 128) uint8: the packed bitmaps

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shapes.shape


@dataclass(frozen=True, eq=False)
class RerankedIndex:
    by_shape: Searchable
    bits: np.ndarray
    metric: str
    blend: Blend

    @property
    def point_of_row(self) -> np.ndarray:
        return self.by_shape.point_of_row

    @property
    def counts(self) -> np.ndarray:
        return self.by_shape.counts

    def search(
        self, queries: ShapePoints, k: int, consume: Consumer, progress: Progress = no_progress
    ) -> None:
        blocks: list[Neighbours] = []
        self.by_shape.search(queries.shapes, self._asked(k), blocks.append, part_of(progress, 0, 3))
        self._rerank(blocks, queries.bits, k, consume, progress)

    def search_own_rows(self, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        blocks: list[Neighbours] = []
        self.by_shape.search_own_rows(self._asked(k), blocks.append, part_of(progress, 0, 3))
        self._rerank(blocks, self.bits, k, consume, progress)

    def _asked(self, k: int) -> int:
        return max(k, min(SHORTLIST + 1, len(self.bits)))

    @lazy
    def _row_of_point(self) -> np.ndarray:
        """Bitmaps of one shape differ at most in their place. The first by content stands for them all."""
        order = np.argsort(np.ascontiguousarray(self.bits).view(f"V{self.bits.shape[1]}")[:, 0])
        return order[np.unique(self.point_of_row[order], return_index=True)[1]]

    def _rerank(
        self, blocks: list[Neighbours], queries: np.ndarray, k: int, consume: Consumer, progress: Progress
    ) -> None:
        parts = [
            _some(block, slice(first, first + _QUERIES_AT_ONCE))
            for block in blocks
            for first in range(0, len(block.queries), _QUERIES_AT_ONCE)
        ]
        blocks.clear()
        shortlists = [self._shortlists(part, queries) for part in parts]
        is_needed = np.zeros(len(self.counts), bool)
        for lists in shortlists:
            for points in compress(lists.points, lists.is_new):
                is_needed[points] = True
        maps = _maps_of(self.bits[self._row_of_point[is_needed]], part_of(progress, 1, 3))
        map_of_point = is_needed.cumsum() - 1
        unit = _MANHATTAN if self.metric == "manhattan" else 1

        def measure(number: int) -> None:
            part, lists = parts[number], shortlists[number]
            is_listed, distances = lists.is_listed, part.distances.copy()
            warped = lists.squares(queries[part.queries], maps, map_of_point) * unit**2
            plain = distances[is_listed]
            blended = np.sqrt(self.blend.shape * plain**2 + self.blend.warped * warped)
            distances[is_listed] = np.minimum(plain, blended)
            order = np.lexsort((part.points, distances, _owners(part)))
            ranked = part._replace(points=part.points[order], distances=distances[order])
            kept = np.add.reduceat(self._is_within(ranked, k), ranked.starts, dtype=np.int64)
            consume(ranked._replace(stops=ranked.starts + kept))

        run_tasks(measure, range(len(parts)), part_of(progress, 2, 3))

    def _shortlists(self, found: Neighbours, queries: np.ndarray) -> "_Shortlists":
        is_listed = self._is_shortlisted(found)
        points = np.split(found.points[is_listed], is_listed.cumsum()[found.stops[:-1] - 1])
        keys = [
            sha256(query.tobytes() + self.bits[self._row_of_point[its_points]].tobytes()).digest()
            for query, its_points in zip(queries[found.queries], points, strict=True)
        ]
        return _Shortlists(is_listed, points, keys, list(map(_known_squares.get, keys)))

    def _is_shortlisted(self, found: Neighbours) -> np.ndarray:
        """A query that is itself an example gets one more, so that leaving it out leaves a full list."""
        return self._is_within(found, SHORTLIST + (found.distances[found.starts] == 0))

    def _is_within(self, found: Neighbours, k: int | np.ndarray) -> np.ndarray:
        """For each neighbour, whether it is as near as its query's k-th row."""
        rows = self.counts[found.points].cumsum()
        before = rows[found.starts] - self.counts[found.points[found.starts]]
        kth = np.minimum(rows.searchsorted(before + k), found.stops - 1)
        return found.distances <= found.distances[kth][_owners(found)] * (1 + TOLERANCE)


class _Shortlists(NamedTuple):
    """Of some queries, with the squared warped distances that are known already."""

    is_listed: np.ndarray  # for each of their neighbours
    points: list[np.ndarray]
    keys: list[bytes]
    known: list[bytes | None]

    @property
    def is_new(self) -> list[bool]:
        return [squares is None for squares in self.known]

    def squares(self, queries: np.ndarray, maps: np.ndarray, map_of_point: np.ndarray) -> np.ndarray:
        """From each query's packed bitmap to its listed points, one list after another."""
        known = list(self.known)
        if new := np.flatnonzero(self.is_new).tolist():
            lists = [self.points[query] for query in new]
            lengths = list(map(len, lists))
            pairs = np.column_stack(
                [np.arange(len(new)).repeat(lengths), map_of_point[np.concatenate(lists)]]
            )
            measured = warped_squares(edge_maps(queries[new]), maps, pairs)
            if len(_known_squares) > _LISTS_KEPT:
                _known_squares.clear()
            for query, squares in zip(new, np.split(measured, np.cumsum(lengths)[:-1]), strict=True):
                known[query] = _known_squares[self.keys[query]] = squares.tobytes()
        return np.frombuffer(b"".join(filter(None, known)))


def _some(found: Neighbours, chosen: slice) -> Neighbours:
    """These queries, each with a stretch of its own, one after another."""
    lengths = (found.stops - found.starts)[chosen]
    places, stops = stretches(found.starts[chosen], lengths), lengths.cumsum()
    return Neighbours(
        found.queries[chosen], stops - lengths, stops, found.points[places], found.distances[places]
    )


def _owners(found: Neighbours) -> np.ndarray:
    return np.arange(len(found.queries)).repeat(found.stops - found.starts)


def _maps_of(bits: np.ndarray, progress: Progress) -> np.ndarray:
    maps = np.empty((len(bits), *MAP_SHAPE), np.uint8)

    def fill(first: int) -> None:
        maps[first : first + _MAPS_AT_ONCE] = edge_maps(bits[first : first + _MAPS_AT_ONCE])

    run_tasks(fill, range(0, len(bits), _MAPS_AT_ONCE), progress)
    return maps
