"""The sparse method: an inverted index gives a query's overlap with every point, column by column.

Each of the three distances is the two rows' sizes less twice their overlap, and only columns that both rows
fill add to the overlap. That subtraction loses the digits of a small distance, so those are measured again.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray as A

from knn_core.search.grouping import read_only
from knn_core.search.lanes import (
    Lanes,
    aligned,
    as_float64,
    at_most,
    inlined,
    kernel,
    load,
    store,
    where_unequal,
)
from knn_core.search.shortlist import HEADROOM, OVERFLOW, Candidates, Margin, add, next_trim, trim
from knn_core.settings import TOLERANCE

# From this share of the points up, a column is quicker to run through whole than to jump about in.
COMMON_SHARE = 1 / 5
_ROUNDING = 1e-11  # a bound on the error of the subtraction, as a share of the sizes
_CANCELLED = 1e-3  # a smaller share of the sizes than this is measured again
_MARGIN = Margin(squared=False, growth=1 + 4 * TOLERANCE, ceiling=1e300)
# Common columns are read in tiles of points, and a tile serves a few queries while it is in the cache.
TILE = 32
_FEWEST_QUERIES, _MOST_QUERIES, _MOST_TOTALS = 8, 128, 6_500_000


class Rows(NamedTuple):
    """Compressed sparse rows with rising columns, and beside them any dense columns."""

    starts: A  # (rows + 1,) int64
    columns: A  # int32
    values: A
    sizes: A  # (rows,) each one's distance from the origin, before any root
    dense: A  # (dense columns, rows) float64


class Rule(NamedTuple):
    mismatch: A  # (dense columns,) how far apart unequal codes are; 0 for a number
    sparse_squared: bool
    dense_squared: bool
    rooted: bool


class Work(NamedTuple):
    """Room for the few queries that are searched together."""

    totals: A  # (queries, points)
    counts: A  # (queries,) of common columns
    slots: A  # (queries, common columns) their lines in a tile
    asked: A  # likewise, the query's values there


class Postings(NamedTuple):
    """The inverted index: the points that fill each column."""

    rows: A  # (points,) one training row at each
    sizes: A  # (points,) and NaN to the end of the last tile
    dense: A  # (dense columns, points)
    starts: A  # (columns + 1,) int64
    points: A  # uint32
    values: A
    slots: A  # (columns,) a common column's line in `common`, or -1
    common: A  # (tiles, common columns, TILE)

    @classmethod
    def of(cls, training: Rows, rows: A, width: int) -> Self:
        filled = np.zeros(width, np.int64)
        _count_entries(training, rows, filled)
        is_common = filled >= COMMON_SHARE * len(rows)
        starts = np.concatenate([[0], np.cumsum(np.where(is_common, 0, filled))])
        spare = -len(rows) % TILE
        common = aligned(
            ((len(rows) + spare) // TILE, int(is_common.sum()), TILE), training.values.dtype.type
        )
        common.fill(0)
        postings = cls(
            rows,
            np.pad(training.sizes[rows], (0, spare), constant_values=np.nan),
            np.pad(training.dense.take(rows, axis=1), ((0, 0), (0, spare))),
            starts,
            np.empty(starts[-1], np.uint32),
            np.empty(starts[-1], training.values.dtype),
            np.where(is_common, np.cumsum(is_common) - 1, -1).astype(np.int32),
            common,
        )
        _invert(training, postings, starts[:-1].copy())
        return postings

    def work_space(self, queries: int) -> Work:
        points, columns = len(self.sizes), self.common.shape[1] + 1
        # Each query's totals crowd the cache as much as a common column does.
        most = min(max(columns, _FEWEST_QUERIES), _MOST_QUERIES, _MOST_TOTALS // points + 1)
        rounds = -(-queries // most)
        together = -(-queries // rounds)
        totals, shape = aligned((together, points), np.float64), (together, columns)
        return Work(totals, np.empty(together, np.int64), np.empty(shape, np.uint64), np.empty(shape))


def frozen(arrays: Any) -> Any:
    """A named tuple with read-only arrays, as a mapped pickle has them: kernels are compiled only once."""
    return arrays._make(read_only(each) if isinstance(each, A) else each for each in arrays)


@kernel
def _count_entries(training: Rows, rows: A, filled: A) -> None:
    for row in rows:
        for column in training.columns[training.starts[row] : training.starts[row + 1]]:
            filled[np.uint32(column)] += 1


@kernel
def _invert(training: Rows, postings: Postings, cursors: A) -> None:
    for point, row in enumerate(postings.rows):
        for entry in range(np.uint64(training.starts[row]), np.uint64(training.starts[row + 1])):
            column, value = np.uint32(training.columns[entry]), training.values[entry]
            if postings.slots[column] >= 0:
                postings.common[point // TILE, postings.slots[column], point % TILE] = value
            else:
                postings.points[cursors[column]], postings.values[cursors[column]] = point, value
                cursors[column] += 1


@kernel
def propose(
    training: Rows,
    postings: Postings,
    rule: Rule,
    queries: Rows,
    chosen: A,
    k: int,
    room: int,
    work: Work,
    found: Candidates,
) -> None:
    """Fill `found` with the candidates of the `chosen` queries, and their distances."""
    together, used = len(work.totals), 0
    for place in range(len(chosen)):
        if place % together == 0:
            _start_totals(postings, rule, queries, chosen[place : place + together], work)
        query, totals = chosen[place], work.totals[place % together]
        _subtract_rare_columns(postings, rule.sparse_squared, queries, query, totals)
        listed, scores = found.points[used:], found.scores[used:]
        size = _shortlist(totals, len(postings.rows), queries.sizes[query], k, room, listed, scores)
        for entry in range(size):
            point = listed[entry]
            if scores[entry] < _CANCELLED * (postings.sizes[point] + queries.sizes[query]):
                scores[entry] = _measure(training, postings.rows[point], queries, query, rule)
            if rule.rooted:
                scores[entry] = np.sqrt(scores[entry])
        found.sizes[place] = size
        used += max(size, 0)


@inlined
def _saving(value: Lanes, asked: float, squared: bool) -> Lanes:
    """How much nearer two values are to each other than they are to 0 together."""
    return value * (2 * asked) if squared else abs(value) + abs(asked) - abs(value - asked)


@inlined
def _start_totals(postings: Postings, rule: Rule, queries: Rows, chosen: A, work: Work) -> None:
    """The sizes, less the savings in the common columns, plus the gaps in the dense ones."""
    for i, query in enumerate(chosen):
        slots, asked, count = work.slots[i], work.asked[i], 0
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            slot = postings.slots[queries.columns[entry]]
            slots[count], asked[count] = slot, queries.values[entry]
            count += slot >= 0
        work.counts[i] = count

    for tile in range(len(postings.common)):
        first = tile * TILE
        for i, query in enumerate(chosen):
            totals = load(postings.sizes, (first,), TILE) + queries.sizes[query]
            for entry in range(work.counts[i]):
                values = as_float64(load(postings.common, (tile, work.slots[i, entry], 0), TILE))
                totals = totals - _saving(values, work.asked[i, entry], rule.sparse_squared)
            for column, mismatch in enumerate(rule.mismatch):
                others, own = load(postings.dense, (column, first), TILE), queries.dense[column, query]
                gaps = where_unequal(others, own, mismatch) if mismatch else abs(others - own)
                totals = totals + (gaps * gaps if rule.dense_squared else gaps)
            store(work.totals, (i, first), totals)


@inlined
def _subtract_rare_columns(postings: Postings, squared: bool, queries: Rows, query: int, totals: A) -> None:
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        column, asked = queries.columns[entry], np.float64(queries.values[entry])
        for posting in range(np.uint64(postings.starts[column]), np.uint64(postings.starts[column + 1])):
            totals[postings.points[posting]] -= _saving(np.float64(postings.values[posting]), asked, squared)


@inlined
def _shortlist(totals: A, count: int, own_size: float, k: int, room: int, listed: A, scores: A) -> int:
    """List the points that may be among the nearest. Returns how many, or OVERFLOW."""
    # A near point's size is bounded by the query's own and their distance, and so is the error.
    slack, margin = (0.0, 3 * _ROUNDING * own_size), _MARGIN
    size, limit, due = 0, np.inf, 2 * k
    for first in range(0, count, TILE):
        mask = at_most(load(totals, (first,), TILE), limit)
        if mask:
            size = add(listed, scores, size, mask, first, totals[first:])
            if size >= min(due, room - HEADROOM):
                size, limit = trim(listed, scores, size, k, limit, slack, margin)
                due = next_trim(size, k)
                if size + HEADROOM > room or (due + HEADROOM > room and room < count):
                    return OVERFLOW
    return trim(listed, scores, size, k, limit, slack, margin)[0]


@inlined
def _measure(training: Rows, row: int, queries: Rows, query: int, rule: Rule) -> float:
    """The total from the gaps themselves: walk along both rows' columns at once."""
    i, i_stop = training.starts[row], training.starts[row + 1]
    j, j_stop = queries.starts[query], queries.starts[query + 1]
    total = 0.0
    while i < i_stop or j < j_stop:
        in_row = i < i_stop and (j == j_stop or training.columns[i] <= queries.columns[j])
        in_query = j < j_stop and (i == i_stop or queries.columns[j] <= training.columns[i])
        gap = abs(
            (np.float64(training.values[i]) if in_row else 0.0) - (queries.values[j] if in_query else 0.0)
        )
        total += gap * gap if rule.sparse_squared else gap
        i, j = i + in_row, j + in_query
    for column, mismatch in enumerate(rule.mismatch):
        gap = abs(training.dense[column, row] - queries.dense[column, query])
        gap = mismatch if mismatch and gap else gap
        total += gap * gap if rule.dense_squared else gap
    return total
