"""Codes along a Z-order curve: a bit for each halving of a bounding box, across its widest column."""

import numpy as np
from numpy import ndarray as A

from knn_core.search.lanes import inlined, kernel, leading_zeros

MOST_HALVINGS = 52  # a float64 has no more bits
_CHUNK = 256  # rows that stay in the cache while each of their columns is read
_LOW, _HIGH, _RESCALE, _WIDTH_LEFT = range(4)


def work_space(columns: int) -> tuple[A, A, A]:
    """The `box`, `plan` and `cells` of `write_keys`."""
    return np.empty((4, columns)), np.empty(MOST_HALVINGS, np.int64), np.empty(_CHUNK, np.int64)


@kernel
def write_keys(
    rows: A, mismatch: A, box: A, plan: A, cells: A, order: A, runs: A, keys: A, code_bits: int, row_bits: int
) -> None:
    """A key of (run, code, row) for every row of every run. Each run has a box of its own."""
    written = 0
    for run in range(len(runs)):
        members = order[runs[run, 0] : runs[run, 1]]
        # Beyond the bits that number the rows, enough that few share a code even in a tight cluster.
        needed, columns = 64 - leading_zeros(len(members)), len(mismatch)
        halvings = plan[: min(code_bits, needed + min(needed + columns, 4 * columns + 4))]
        _fit_box(rows, members, box)
        _plan_halvings(box, mismatch, halvings)
        for first in range(0, len(members), _CHUNK):
            chunk = members[first : first + _CHUNK]
            codes = keys[written : written + len(chunk)]
            _encode(rows, chunk, box, halvings, cells, codes)
            for i in range(len(chunk)):
                codes[i] = (run << code_bits | codes[i]) << row_bits | chunk[i]
            written += len(chunk)


@inlined
def _fit_box(rows: A, members: A, box: A) -> None:
    for first in range(0, len(members), _CHUNK):
        for column in range(rows.shape[1]):
            low, high = (box[_LOW, column], box[_HIGH, column]) if first else (np.inf, -np.inf)
            for row in members[first : first + _CHUNK]:
                low, high = min(low, rows[np.uint64(row), column]), max(high, rows[np.uint64(row), column])
            box[_LOW, column], box[_HIGH, column] = low, high


@inlined
def _plan_halvings(box: A, mismatch: A, halvings: A) -> None:
    """Choose the column of each halving."""
    for column in range(len(mismatch)):
        width = box[_HIGH, column] - box[_LOW, column]
        box[_WIDTH_LEFT, column] = min(width, 1e308)
        # Neither the width nor its inverse may overflow.
        box[_RESCALE, column] = 0.5 if width == np.inf else 2.0**600 if 0 < width < 1e-200 else 1.0
    for halving in range(len(halvings)):
        widest, most = 0, 0.0
        for column in range(len(mismatch)):
            width = box[_WIDTH_LEFT, column]
            if mismatch[column] > 0 and width > 0:
                # Codes lie `mismatch` apart for as long as a cell can hold two of them.
                width = mismatch[column] if width >= min(1.0, box[_HIGH, column] - box[_LOW, column]) else 0.0
            if width > most:
                widest, most = column, width
        halvings[halving] = widest
        box[_WIDTH_LEFT, widest] /= 2


@inlined
def _encode(rows: A, chunk: A, box: A, halvings: A, cells: A, codes: A) -> None:
    for i in range(len(chunk)):
        codes[i] = 0
    for column in range(rows.shape[1]):
        rescale = box[_RESCALE, column]
        low, high = box[_LOW, column] * rescale, box[_HIGH, column] * rescale
        cells_per_unit = (2.0**MOST_HALVINGS - 4) / (high - low) if high > low else 0.0
        for i in range(len(chunk)):
            cells[i] = np.int64((rows[np.uint64(chunk[i]), column] * rescale - low) * cells_per_unit)
        cell_bit = MOST_HALVINGS
        for halving in range(len(halvings)):
            if halvings[halving] == column:
                cell_bit -= 1
                for i in range(len(chunk)):
                    codes[i] |= (cells[i] >> cell_bit & 1) << (len(halvings) - 1 - halving)
