"""The sparse method: an inverted index gives a query's overlap with every point, column by column.

Each of the three distances is the two rows' sizes less twice their overlap, and only columns that both rows
fill add to the overlap. That subtraction loses the digits of a small distance, so those are measured again.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray as A

from knn_core.search.grouping import read_only
from knn_core.search.lanes import at_most, inlined, kernel, load
from knn_core.search.shortlist import HEADROOM, OVERFLOW, Candidates, Margin, add, next_trim, trim
from knn_core.settings import TOLERANCE

# From this share of the points up, a column is quicker to run through whole than to jump about in.
COMMON_SHARE = 1 / 8
_ROUNDING = 1e-11  # a bound on the error of the subtraction, as a share of the sizes
_CANCELLED = 1e-3  # a smaller share of the sizes than this is measured again
_MARGIN = Margin(squared=False, growth=1 + 4 * TOLERANCE, ceiling=1e300)
_LANES = 16
_TILE = 2048  # points whose totals stay in the fastest cache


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


class Postings(NamedTuple):
    """The inverted index: the points that fill each column."""

    rows: A  # (points,) one training row at each
    sizes: A  # (points,)
    dense: A  # (dense columns, points)
    starts: A  # (columns + 1,) int64
    points: A  # uint32
    values: A
    slots: A  # (columns,) a common column's line in `common`, or -1
    common: A  # (common columns, points)

    @classmethod
    def of(cls, training: Rows, rows: A, width: int) -> Self:
        filled = np.zeros(width, np.int64)
        _count_entries(training, rows, filled)
        is_common = filled >= COMMON_SHARE * len(rows)
        starts = np.concatenate([[0], np.cumsum(np.where(is_common, 0, filled))])
        postings = cls(
            rows,
            training.sizes[rows],
            training.dense.take(rows, axis=1),
            starts,
            np.empty(starts[-1], np.uint32),
            np.empty(starts[-1], training.values.dtype),
            np.where(is_common, np.cumsum(is_common) - 1, -1).astype(np.int32),
            np.zeros((np.count_nonzero(is_common), len(rows)), training.values.dtype),
        )
        _invert(training, postings, starts[:-1].copy())
        return postings

    def work_space(self) -> tuple[A, A, A]:
        """For `propose`: every point's total, and the lines and values of a query's common columns."""
        most = len(self.common) + 4
        return np.full(len(self.rows) + _LANES, np.nan), np.zeros(most, np.int64), np.zeros(most)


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
                postings.common[postings.slots[column], point] = value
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
    work: tuple[A, A, A],
    found: Candidates,
) -> None:
    """Fill `found` with the candidates of the `chosen` queries, and their distances."""
    totals, used = work[0], 0
    for place in range(len(chosen)):
        query = chosen[place]
        _start_totals(postings, rule, queries, query, work)
        _subtract_rare_columns(postings, rule.sparse_squared, queries, query, totals)
        listed, scores = found.points[used:], found.scores[used:]
        size = _shortlist(totals, len(postings.sizes), queries.sizes[query], k, room, listed, scores)
        for entry in range(size):
            point = listed[entry]
            if scores[entry] < _CANCELLED * (postings.sizes[point] + queries.sizes[query]):
                scores[entry] = _measure(training, postings.rows[point], queries, query, rule)
            if rule.rooted:
                scores[entry] = np.sqrt(scores[entry])
        found.sizes[place] = size
        used += max(size, 0)


@inlined
def _saving(asked: float, value: float, squared: bool) -> float:
    """How much nearer two values are to each other than they are to 0 together."""
    if squared:
        return 2 * asked * value
    return 2 * max(min(abs(asked), value * np.sign(asked)), 0.0)


@inlined
def _dense_part(a: float, b: float, mismatch: float, squared: bool) -> float:
    gap = mismatch if (mismatch > 0) & (a != b) else abs(a - b)
    return gap * gap if squared else gap


@inlined
def _start_totals(postings: Postings, rule: Rule, queries: Rows, query: int, work: tuple[A, A, A]) -> None:
    """The sizes, less the savings in the common columns, plus the gaps in the dense ones."""
    totals, slots, asked = work
    count, squared = 0, rule.sparse_squared
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        slots[count], asked[count] = postings.slots[queries.columns[entry]], queries.values[entry]
        count += slots[count] >= 0
    for spare in range(count, count + 3):  # columns go four at a time
        slots[spare], asked[spare] = 0, 0.0

    for first in range(0, len(postings.sizes), _TILE):
        tile = slice(first, min(first + _TILE, len(postings.sizes)))
        part, sizes, own_size = totals[tile], postings.sizes[tile], queries.sizes[query]
        for point in range(len(part)):
            part[point] = sizes[point] + own_size
        for i in range(0, count, 4):
            a, b = postings.common[slots[i]][tile], postings.common[slots[i + 1]][tile]
            c, d = postings.common[slots[i + 2]][tile], postings.common[slots[i + 3]][tile]
            in_a, in_b, in_c, in_d = asked[i], asked[i + 1], asked[i + 2], asked[i + 3]
            for point in range(len(part)):
                two = _saving(in_a, a[point], squared) + _saving(in_b, b[point], squared)
                part[point] -= two + (_saving(in_c, c[point], squared) + _saving(in_d, d[point], squared))
        for column in range(len(rule.mismatch)):
            values, own, mismatch = (
                postings.dense[column][tile],
                queries.dense[column, query],
                rule.mismatch[column],
            )
            for point in range(len(part)):
                part[point] += _dense_part(own, values[point], mismatch, rule.dense_squared)


@inlined
def _subtract_rare_columns(postings: Postings, squared: bool, queries: Rows, query: int, totals: A) -> None:
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        column, asked = queries.columns[entry], np.float64(queries.values[entry])
        for posting in range(np.uint64(postings.starts[column]), np.uint64(postings.starts[column + 1])):
            totals[postings.points[posting]] -= _saving(asked, postings.values[posting], squared)


@inlined
def _shortlist(totals: A, count: int, own_size: float, k: int, room: int, listed: A, scores: A) -> int:
    """List the points that may be among the nearest. Returns how many, or OVERFLOW."""
    # A near point's size is bounded by the query's own and their distance, and so is the error.
    slack, margin = (0.0, 3 * _ROUNDING * own_size), _MARGIN
    size, limit, due = 0, np.inf, 2 * k
    for first in range(0, count, _LANES):
        mask = at_most(load(totals, (first,), _LANES), limit)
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
    for column in range(len(rule.mismatch)):
        a, b = training.dense[column, row], queries.dense[column, query]
        total += _dense_part(a, b, rule.mismatch[column], rule.dense_squared)
    return total
