"""From candidates to neighbours: the one place where a distance is defined, and where ties are cut."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.search.grouping import read_only
from knn_core.search.lanes import at_most, count_bits, inlined, kernel, load
from knn_core.search.rows import Rows
from knn_core.search.shortlist import Candidates
from knn_core.settings import TOLERANCE

EUCLIDEAN, MANHATTAN, COSINE = range(3)  # COSINE is for rows that cosine.py has prepared
METRIC_CODES = {"euclidean": EUCLIDEAN, "manhattan": MANHATTAN, "cosine": COSINE}
_COMPUTED_CELLS = 1 << 18
_SMALLEST_SAFE_SQUARE = 1e-280
_RESCUE = 2.0**600  # brings squares that overflow or vanish back into range, without rounding
_FEW = 32
_LARGEST = float(np.finfo(np.float64).max)


class Space(NamedTuple):
    points: Rows
    mismatch: np.ndarray  # (columns,): how far apart unequal codes are; 0 for a numeric column
    metric: int

    @property
    def squared(self) -> bool:
        """Whether the distance adds up squares."""
        return self.metric != MANHATTAN

    def measure(self, queries: np.ndarray, found: Candidates) -> Candidates:
        """Replace the candidates' rough scores with their float64 distances."""
        queries, stops = (
            read_only(queries.astype(np.float64, copy=False)),
            np.maximum(found.sizes, 0).cumsum(),
        )
        step = _COMPUTED_CELLS // self.points.columns + 1 if self.points.steps else len(found.points) + 1
        for first in range(0, stops[-1], step):
            part = slice(first, min(first + step, stops[-1]))
            rows, places = self.points.locate(found.points[part])
            _measure(rows, places, self.mismatch, self.metric, queries, stops - first, found.scores[part])
        return found


def cut_to_nearest(counts: np.ndarray, k: int, found: Candidates) -> tuple[A, A, A]:
    """(edges, points, distances): query i's sorted neighbours run from `edges[i]` to `edges[i + 1]`."""
    sizes = np.maximum(found.sizes, 0)
    total, edges = sizes.sum(), np.zeros(len(sizes) + 1, np.int64)
    points, distances = np.empty(total, np.int32), np.empty(total)
    keep_nearest(counts, k, *found, np.empty(sizes.max(), np.int32), edges[1:], points, distances)
    return edges, points[: edges[-1]], distances[: edges[-1]]


@kernel
def _measure(rows: A, places: A, mismatch: A, metric: int, queries: A, stops: A, distances: A) -> None:
    start, has_codes = 0, False
    for cost in mismatch:
        has_codes |= cost > 0
    for query in range(len(queries)):
        stop = min(max(stops[query], 0), len(places))
        for entry in range(np.uint64(start), np.uint64(stop)):
            row = rows[np.uint32(places[entry])]
            total = _sum_gaps(row, queries[query], mismatch, has_codes, metric != MANHATTAN)
            if metric != EUCLIDEAN:
                distances[entry] = total / 2 if metric == COSINE else total
            elif _SMALLEST_SAFE_SQUARE < total < np.inf:
                distances[entry] = np.sqrt(total)
            else:
                distances[entry] = _rescaled_distance(
                    row, queries[query], mismatch, 1 / _RESCUE if total > 1 else _RESCUE
                )
        start = stop


@inlined
def _gap(a: float, b: float, mismatch: float) -> float:
    return mismatch if (mismatch > 0) & (a != b) else abs(a - b)


@inlined(fastmath={"reassoc"})
def _sum_gaps(row: A, query: A, mismatch: A, has_codes: bool, squared: bool) -> float:
    total = 0.0
    for column in range(len(row)):
        gap = _gap(row[column], query[column], mismatch[column] if has_codes else 0.0)
        total += gap * gap if squared else gap
    return total


@inlined(fastmath=False)
def _rescaled_distance(row: A, query: A, mismatch: A, factor: float) -> float:
    total = 0.0
    for column in range(len(row)):
        gap = _gap(row[column], query[column], mismatch[column]) * factor
        total += gap * gap
    return np.sqrt(total) / factor


@kernel
def keep_nearest(
    counts: A,
    k: int,
    sizes: A,
    points: A,
    distances: A,
    tally: A,
    stops: A,
    kept_points: A,
    kept_distances: A,
) -> None:
    """Sort each query's candidates, and keep those that hold k rows or tie with the k-th."""
    start = stop = 0
    for query in range(len(sizes)):
        size = sizes[query]
        if size > 0:
            sorted_points, sorted_distances = kept_points[stop:], kept_distances[stop:]
            pairs = distances[start : start + size], points[start:]
            if size > _FEW or not _sort_by_counting(*pairs, sorted_distances, sorted_points):
                sort_pairs(*pairs, tally, sorted_distances, sorted_points)
            kept = rows = 0
            while rows < k and kept < size:
                rows += counts[np.uint32(sorted_points[kept])]
                kept += 1
            limit = sorted_distances[kept - 1] * (1 + TOLERANCE)
            while kept < size and sorted_distances[kept] <= limit:
                kept += 1
            start += size
            stop += kept
        stops[query] = stop


@inlined
def _sort_by_counting(values: A, names: A, sorted_values: A, sorted_names: A) -> bool:
    """Put each value behind all smaller ones, which takes no branch. False if two of them are equal."""
    size, taken = len(values), 0
    everyone = load(values, (0,), _FEW)  # reads on into the candidates' headroom
    for entry in range(size):
        place = np.uint64(count_bits(at_most(everyone, values[entry]) & ((1 << size) - 1)) - 1)
        sorted_values[place], sorted_names[place] = values[entry], names[entry]
        taken |= 1 << int(np.int64(place))
    return count_bits(taken) == size


@inlined
def sort_pairs(values: A, names: A, tally: A, sorted_values: A, sorted_names: A) -> None:
    """Sort by (value, name): deal into as many buckets as there are values, then finish with a Shell sort."""
    size = len(values)
    low, high = _LARGEST, 0.0
    for entry in range(size):
        low, high = min(low, values[entry]), max(high, values[entry])
        tally[entry] = 0
    high = min(high, _LARGEST)
    scale = min((size - 1) / (high - low), _LARGEST) if high > low else 0.0
    for value in values:
        tally[np.uint64((min(value, high) - low) * scale)] += 1
    filled = fullest = 0
    for bucket in range(size):
        fullest = max(fullest, tally[bucket])
        filled, tally[bucket] = filled + tally[bucket], filled
    for entry in range(size):
        home = np.uint64((min(values[entry], high) - low) * scale)
        place = np.uint64(tally[home])
        sorted_values[place], sorted_names[place] = values[entry], names[entry]
        tally[home] += 1
    stride = 1
    while stride * 12 < fullest:
        stride = 3 * stride + 1
    while stride:
        _insertion_pass(sorted_values, sorted_names, size, np.uint64(stride))
        stride //= 3


@inlined
def _insertion_pass(values: A, names: A, size: int, stride: np.uint64) -> None:
    for entry in range(stride, np.uint64(size)):
        value, name, place = values[entry], names[entry], np.uint64(entry)
        while place >= stride:
            before = place - stride
            if (values[before] < value) | ((values[before] == value) & (names[before] < name)):
                break
            values[place], names[place] = values[before], names[before]
            place = before
        values[place], names[place] = value, name


@kernel
def list_rows(
    order: A,
    bounds: A,
    skip_own: bool,
    queries: A,
    starts: A,
    points: A,
    distances: A,
    row_distances: A,
    rows: A,
) -> None:
    """Fill each query's line of `rows` and `row_distances` from its points, lowest row number first."""
    for i in range(len(queries)):
        query, entry, filled = queries[i], starts[i], 0
        line, distance_line = rows[query], row_distances[query]
        while filled < len(line):
            point = np.uint32(points[np.uint64(entry)])
            place, stop = bounds[point], bounds[point + 1]
            while place < stop and filled < len(line):
                row = order[np.uint64(place)]
                line[np.uint64(filled)], distance_line[np.uint64(filled)] = row, distances[np.uint64(entry)]
                filled += not (skip_own and row == query)
                place += 1
            entry += 1
