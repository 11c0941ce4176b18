"""The running list of a query's candidates, which every method keeps in the same way.

A method works with rough scores: distances, or their squares, that carry a known error. It lists every point
that scores within a limit, and lowers the limit as the list fills. The k-th *point* bounds the k-th row, so
the number of rows at a point does not matter here.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.search.lanes import at_most, count_bits, inlined, load, lowest_bit, repeat, store

_STEP = 16
# Room that a list needs beyond its entries: the most that one `add` brings, and the padding of `trim`.
HEADROOM = 64 + _STEP
OVERFLOW, UNTRIED = -1, -2
# The error that does not grow with the distance, for one query: (in a distance, in a score).
Slack = tuple[float, float]


class Candidates(NamedTuple):
    """Points that include all of each query's neighbours, query after query."""

    sizes: np.ndarray  # int64; a query with no points is UNTRIED, or needs more room than it had: OVERFLOW
    points: np.ndarray  # int32
    scores: np.ndarray  # float64, with at least 32 unused entries at the end


class Margin(NamedTuple):
    """How far a method's scores can be trusted."""

    squared: bool  # whether scores are squares
    growth: float  # covers the error that grows with the distance, and the tolerance of a tie
    ceiling: float  # higher scores say nothing: they may have been clipped or have overflowed


def empty_candidates(queries: int, room: int) -> Candidates:
    return Candidates(
        np.full(queries, OVERFLOW), np.empty(queries * room, np.int32), np.empty(queries * room)
    )


@inlined
def add(points: A, scores: A, size: int, mask: int, first_point: int, lane_scores: A) -> int:
    """List the lanes whose bit is set in `mask`, and return the new size."""
    while mask:
        lane = np.uint64(lowest_bit(mask))
        points[np.uint64(size)], scores[np.uint64(size)] = first_point + np.int64(lane), lane_scores[lane]
        size += 1
        mask &= mask - 1
    return size


@inlined
def next_trim(size: int, k: int) -> int:
    """The size at which a list that was just trimmed is worth trimming again."""
    return size + max(size, k) // 2 + 4


@inlined
def widen(score: float, slack: Slack, margin: Margin) -> float:
    """The highest score that a neighbour can have, when k points score at most `score`."""
    score += slack[1]
    distance = ((np.sqrt(score) if margin.squared else score) + slack[0]) * margin.growth
    limit = (distance * distance if margin.squared else distance) + slack[1]
    return limit if limit < margin.ceiling else np.inf


@inlined
def trim(
    points: A, scores: A, size: int, k: int, limit: float, slack: Slack, margin: Margin
) -> tuple[int, float]:
    """Drop the points that k others surely beat. Returns the new size and limit."""
    if size < k:
        return size, limit
    limit = min(limit, widen(_bound_kth(scores, size, k, margin.ceiling), slack, margin))
    kept = np.uint64(0)
    for entry in range(size):
        score = scores[entry]
        points[kept], scores[kept] = points[entry], score
        kept += np.uint64(score <= limit)
    return int(np.int64(kept)), limit


@inlined
def _bound_kth(scores: A, size: int, k: int, ceiling: float) -> float:
    """A score that k entries reach, and few more. Bisection only counts, which is faster than sorting."""
    store(scores, (size,), repeat(np.inf, _STEP))
    low = high = 0.0
    for entry in range(k):
        high = max(high, scores[entry])
    high, reached = min(high, ceiling), size
    # Many scores lie close together where all points differ from the query in some nominal column.
    while high - low > high * (1e-3 if reached <= 2 * k + _STEP else 1e-10) + 1e-300:
        middle, count = (low + high) / 2, 0
        for first in range(0, size, _STEP):
            count += count_bits(at_most(load(scores, (first,), _STEP), middle))
        if k <= count <= k + k // 8:
            return middle
        low, high, reached = (middle, high, reached) if count < k else (low, middle, count)
    return high
