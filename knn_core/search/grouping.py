"""Merge equal rows, and put the distinct ones in an order that depends on their values alone.

Rows are sorted by a short code. Any run of rows that share a code but differ is given new codes and sorted
again, until every run holds equal rows only.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search import zorder
from knn_core.search.lanes import bits_of, inlined, kernel, leading_zeros


class Groups(NamedTuple):
    """Group g holds the equal rows `order[bounds[g]:bounds[g + 1]]`, lowest row number first."""

    order: np.ndarray  # (rows,) int64
    bounds: np.ndarray  # (groups + 1,) int64
    depths: np.ndarray  # (groups,) int32: how many halvings of space part a group from the one before it

    @property
    def has_duplicates(self) -> bool:
        return len(self.depths) < len(self.order)

    def firsts(self) -> np.ndarray:
        """One row of each group."""
        return self.order[self.bounds[:-1]] if self.has_duplicates else self.order

    def sizes(self) -> np.ndarray:
        """(groups,) int32"""
        return (
            np.diff(self.bounds).astype(np.int32)
            if self.has_duplicates
            else np.ones(len(self.order), np.int32)
        )

    def group_of_row(self) -> np.ndarray:
        numbers, groups = np.arange(len(self.depths), dtype=np.int32), np.empty(len(self.order), np.int32)
        groups[self.order] = numbers.repeat(np.diff(self.bounds)) if self.has_duplicates else numbers
        return groups


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous, read-only view. Numba would compile a kernel anew for each other layout."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def group_in_space(rows: np.ndarray, mismatch: np.ndarray) -> Groups:
    """Groups of float64 rows along a Z-order curve, so that neighbours in the order are near in space."""
    rows, space = read_only(rows), (read_only(mismatch), *zorder.work_space(rows.shape[1]))

    def write_keys(order: A, runs: A, keys: A, code_bits: int, row_bits: int, sweep: int) -> None:
        zorder.write_keys(rows, *space, order, runs, keys, code_bits, row_bits)

    return _group(rows, write_keys)


def group_by_hash(rows: np.ndarray) -> Groups:
    """Groups in a scrambled order: one pass over the rows, however many columns they have. NaN may occur."""
    rows = read_only(rows)

    def write_keys(order: A, runs: A, keys: A, code_bits: int, row_bits: int, sweep: int) -> None:
        lengths = runs[:, 1] - runs[:, 0]
        members = order[stretches(runs[:, 0], lengths)]
        keys[:] = np.arange(len(runs)).repeat(lengths) << (code_bits + row_bits) | members
        run_in_slices(
            lambda part: _add_hashes(rows, members[part], keys[part], code_bits, row_bits, sweep),
            len(keys),
            rows.shape[1],
        )

    return _group(rows, write_keys)


def stretches(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers of every `range(start, start + length)`, one range after another."""
    ends = lengths.cumsum()
    return (starts + lengths - ends).repeat(lengths) + np.arange(ends[-1])


def take_rows(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`rows[chosen]`, on all cores."""
    taken = np.empty((len(chosen), rows.shape[1]), rows.dtype)
    run_in_slices(lambda part: rows.take(chosen[part], 0, taken[part], "clip"), *taken.shape)
    return taken


def _group(rows: np.ndarray, write_keys: Callable[..., None]) -> Groups:
    order = np.arange(len(rows))
    depths = np.full(len(rows) + 1, -1, np.int32)
    depths[0] = depths[-1] = 0
    runs, unsettled, sweep = np.array([[0, len(rows)]]), len(rows) if len(rows) > 1 else 0, 0
    row_bits = len(rows).bit_length()
    while unsettled:
        # A key is (run, code, row) in 63 bits, which lets NumPy's fastest sort do all runs at once.
        code_bits = min(zorder.MOST_HALVINGS, 63 - row_bits - (len(runs) - 1).bit_length())
        keys = np.empty(unsettled, np.int64)
        write_keys(order, runs, keys, code_bits, row_bits, sweep)
        keys.sort()
        next_runs = np.empty((unsettled // 2, 2), np.int64)
        count, unsettled = _split_runs(rows, order, runs, keys, row_bits, sweep, depths, next_runs)
        runs, sweep = next_runs[:count], sweep + 1
    bounds = np.flatnonzero(depths >= 0)
    return Groups(order, bounds, depths[:-1] if len(bounds) == len(depths) else depths[bounds[:-1]])


@kernel
def _split_runs(
    rows: A, order: A, runs: A, keys: A, row_bits: int, sweep: int, depths: A, next_runs: A
) -> tuple[int, int]:
    """Take over the keys' order and part the runs where the code changes. Count the runs and rows left."""
    key = count = unsettled = 0
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        for place in range(start, stop):
            order[place] = keys[key] & ((1 << row_bits) - 1)
            change = (keys[key] ^ keys[key + 1]) >> row_bits if place + 1 < stop else -1
            key += 1
            if change > 0:
                depths[place + 1] = 64 * sweep + leading_zeros(change)
            if change:
                if place > start and _any_differ(rows, order, start, place + 1):
                    next_runs[count, 0], next_runs[count, 1] = start, place + 1
                    count += 1
                    unsettled += place + 1 - start
                start = place + 1
    return count, unsettled


@inlined
def _any_differ(rows: A, order: A, start: int, stop: int) -> bool:
    first, differ = order[start], False
    for place in range(start + 1, stop):
        for column in range(rows.shape[1]):
            one, other = rows[order[place], column], rows[first, column]
            differ |= (one != other) & ((one == one) | (other == other))  # two gaps are alike
        if differ:
            break
    return differ


@kernel
def _add_hashes(rows: A, members: A, keys: A, code_bits: int, row_bits: int, sweep: int) -> None:
    for i in range(len(members)):
        row, total = rows[members[i]], np.uint64(0)
        for column in range(len(row)):
            salt = np.uint64(column + sweep * len(row)) * np.uint64(0x9E3779B97F4A7C15)
            # Adding 0.0 turns -0.0 into 0.0.
            total += scramble(scramble(bits_of(row[column] + 0.0) + salt))
        keys[i] |= np.int64(total >> np.uint64(64 - code_bits)) << row_bits


@inlined
def scramble(word: np.uint64) -> np.uint64:
    return (word ^ (word >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
