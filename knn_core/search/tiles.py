"""The scan's innermost step: four queries against a block of points, with all the totals in registers."""

from typing import Any, NamedTuple

import numpy as np
from numba.core.registry import cpu_target
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search.grouping import read_only
from knn_core.search.lanes import (
    Lanes,
    add_unequal_bits,
    aligned,
    at_most,
    count_as_number,
    inlined,
    kernel,
    load,
    repeat,
    store,
    where_unequal,
)

# Points in a block, and queries in a batch: four rows of this many totals must fit the CPU's registers.
WIDTH = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
# What a column adds to a score. PRODUCTS gives what SQUARES gives, as p*p + q*q - 2*p*q: twice as fast, but
# with an error that grows with the distance from the origin.
PRODUCTS, SQUARES, GAPS, CODES, BITS = range(5)
Tile = tuple[Lanes, Lanes, Lanes, Lanes]


class Blocks(NamedTuple):
    values: np.ndarray  # (blocks, columns, WIDTH) float32
    points: np.ndarray  # (points,) int32: the point in each lane
    boxes: np.ndarray  # (blocks, leading columns, 2) float32: lowest and highest values
    costs: np.ndarray  # (columns,) float32: what unequal codes add to a score; 0 for other columns
    stages: np.ndarray  # (stages, 3): first column, last column + 1, and their kind
    norms: np.ndarray  # (blocks, stages, WIDTH) float32: each stage's sum of p*p, for PRODUCTS


class Queries(NamedTuple):
    values: np.ndarray  # (queries, columns) float32
    factors: np.ndarray  # the same, but times -2 in the stages of PRODUCTS
    norms: np.ndarray  # (queries, stages) float32: each stage's sum of q*q, for PRODUCTS
    slacks: np.ndarray  # (queries, 2): see shortlist.Slack


def lay_out(
    rows: np.ndarray, order: np.ndarray, leading: int, costs: np.ndarray, stages: np.ndarray
) -> Blocks:
    """Blocks of float32 `rows` in the given order, with boxes around their `leading` columns."""
    count = -(-len(rows) // WIDTH)
    values, norms = (
        aligned((count, rows.shape[1], WIDTH), np.float32),
        aligned((count, len(stages), WIDTH), np.float32),
    )
    blocks = Blocks(
        values,
        order.astype(np.int32),
        np.empty((count, leading, 2), np.float32),
        costs.astype(np.float32),
        stages,
        norms,
    )
    run_in_slices(
        lambda part: _transpose(read_only(rows), blocks, part.start, part.stop), count, rows.shape[1] * WIDTH
    )
    return blocks


@kernel
def _transpose(rows: A, blocks: Blocks, first_block: int, stop_block: int) -> None:
    for block in range(first_block, stop_block):
        values = blocks.values[block]
        for lane in range(WIDTH):
            row = rows[blocks.points[min(block * WIDTH + lane, len(rows) - 1)]]
            for column in range(len(row)):
                values[column, lane] = row[column]
        for column in range(blocks.boxes.shape[1]):
            low = high = values[column, 0]
            for lane in range(WIDTH):
                low, high = min(low, values[column, lane]), max(high, values[column, lane])
            blocks.boxes[block, column, 0], blocks.boxes[block, column, 1] = low, high
        for stage in range(len(blocks.stages)):
            if blocks.stages[stage, 2] == PRODUCTS:
                total = repeat(np.float32(0), WIDTH)
                for column in range(blocks.stages[stage, 0], blocks.stages[stage, 1]):
                    total = total + load(values, (column, 0), WIDTH) * load(values, (column, 0), WIDTH)
                store(blocks.norms, (block, stage, 0), total)


@inlined
def add_column(kind: int, total: Lanes, values: Lanes, value: float, cost: float) -> Lanes:
    if kind == PRODUCTS:
        return total + values * value
    if kind == SQUARES:
        return total + (values - value) * (values - value)
    if kind == GAPS:
        return total + abs(values - value)
    if kind == CODES:
        return total + where_unequal(values, value, cost)
    return add_unequal_bits(total, values, value)


@inlined
def _add_stage(kind: int, tile: Tile, blocks: Blocks, block: int, stage: int, factors: A, four: Any) -> Tile:
    a, b, c, d = tile
    for column in range(np.uint64(blocks.stages[stage, 0]), np.uint64(blocks.stages[stage, 1])):
        values, cost = load(blocks.values, (block, column, 0), WIDTH), blocks.costs[column]
        a = add_column(kind, a, values, factors[four[0], column], cost)
        b = add_column(kind, b, values, factors[four[1], column], cost)
        c = add_column(kind, c, values, factors[four[2], column], cost)
        d = add_column(kind, d, values, factors[four[3], column], cost)
    return a, b, c, d


@inlined
def score_tile(blocks: Blocks, block: int, queries: Queries, four: Any, limits: Any, scores: A) -> bool:
    """Score a block for four queries. Gives up, with False, once every total is past its query's limit."""
    a = b = c = d = repeat(np.float32(0), WIDTH)
    for stage in range(len(blocks.stages)):
        # Naming the kind as a constant gives each kind a loop of its own, with no branch inside.
        kind, job = blocks.stages[stage, 2], (blocks, block, stage, queries.factors, four)
        if kind == PRODUCTS:
            a, b, c, d = _add_stage(np.int64(PRODUCTS), (a, b, c, d), *job)
            norms = load(blocks.norms, (block, stage, 0), WIDTH)
            a, b = a + norms + queries.norms[four[0], stage], b + norms + queries.norms[four[1], stage]
            c, d = c + norms + queries.norms[four[2], stage], d + norms + queries.norms[four[3], stage]
        elif kind == SQUARES:
            a, b, c, d = _add_stage(np.int64(SQUARES), (a, b, c, d), *job)
        elif kind == GAPS:
            a, b, c, d = _add_stage(np.int64(GAPS), (a, b, c, d), *job)
        elif kind == CODES:
            a, b, c, d = _add_stage(np.int64(CODES), (a, b, c, d), *job)
        else:
            a, b, c, d = _add_stage(np.int64(BITS), (a, b, c, d), *job)
            a, b, c, d = count_as_number(a), count_as_number(b), count_as_number(c), count_as_number(d)
        if not at_most(a, limits[0]) | at_most(b, limits[1]) | at_most(c, limits[2]) | at_most(d, limits[3]):
            return False
    store(scores, (0, 0), a)
    store(scores, (1, 0), b)
    store(scores, (2, 0), c)
    store(scores, (3, 0), d)
    return True
