"""The scan's innermost step: four queries against a strip of points, with all the totals in registers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.core.registry import cpu_target
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search.lanes import (
    Lanes,
    add_pair_products,
    add_unequal_bits,
    aligned,
    as_number,
    at_most,
    inlined,
    kernel,
    load,
    repeat,
    store,
    sum_of_bytes,
    where_unequal,
)

WIDTH = 64  # points in a block, and queries in a batch
# The points of a block that are scored together: four rows of this many totals must fit the CPU's registers.
STRIP = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
STRIPS = WIDTH // STRIP
# What a word adds to a score. PRODUCTS gives what SQUARES gives, as p*p + q*q - 2*p*q: twice as fast, but
# with an error that grows with the distance from the origin. PAIRS is twice as fast again, and far rougher:
# its words hold two int16. Words of PAIRS and BITS are only carried as float32, and never read as such.
PRODUCTS, PAIRS, SQUARES, GAPS, CODES, BITS = range(6)
MOST_BIT_WORDS = 31  # in a stage, which counts the unequal bits of each byte in a byte
Tile = tuple[Lanes, Lanes, Lanes, Lanes]


class Encoded(NamedTuple):
    """Points or queries, row by row. All are float32."""

    placed: np.ndarray  # (rows, columns): the coordinates, of which the boxes bound the leading ones
    words: np.ndarray  # (rows, words): what is scored
    norms: np.ndarray  # (rows, stages): each stage's sum of squares, for PRODUCTS and PAIRS
    units: np.ndarray  # (rows,): what 1 stands for in PAIRS


class Blocks(NamedTuple):
    words: np.ndarray  # (strips, words, STRIP) float32
    norms: np.ndarray  # (strips, stages, STRIP) float32
    units: np.ndarray  # (strips, STRIP) float32, times -2
    points: np.ndarray  # (points,) int32: the point in each lane
    boxes: np.ndarray  # (blocks, leading columns, 2) float32: lowest and highest values
    costs: np.ndarray  # (columns,) float32: what unequal codes add to a score; 0 for other columns
    stages: np.ndarray  # (stages, 3): first word, last word + 1, and their kind


def lay_out(
    encode: Callable[[slice], Encoded], order: np.ndarray, leading: int, costs: np.ndarray, stages: np.ndarray
) -> Blocks:
    """Blocks of the points in `order`, of which `encode` gives a slice, with boxes on `leading` columns."""
    count = -(-len(order) // WIDTH)
    blocks = Blocks(
        aligned((count * STRIPS, int(stages[-1, 1]), STRIP), np.float32),
        aligned((count * STRIPS, len(stages), STRIP), np.float32),
        aligned((count * STRIPS, STRIP), np.float32),
        order.astype(np.int32, copy=False),
        np.empty((count, leading, 2), np.float32),
        costs.astype(np.float32),
        stages,
    )

    def fill(part: slice) -> None:
        _transpose(encode(slice(part.start * WIDTH, part.stop * WIDTH)), blocks, part.start)

    run_in_slices(fill, count, 2 * len(costs) * WIDTH)
    return blocks


@kernel
def _transpose(rows: Encoded, blocks: Blocks, first_block: int) -> None:
    """The last point fills up the last block."""
    for first in range(0, len(rows.words), WIDTH):
        block, last = first_block + first // WIDTH, min(first + WIDTH, len(rows.words)) - 1
        for place in range(WIDTH):
            row, strip, lane = min(first + place, last), block * STRIPS + place // STRIP, place % STRIP
            for word in range(rows.words.shape[1]):
                blocks.words[strip, word, lane] = rows.words[row, word]
            for stage in range(rows.norms.shape[1]):
                blocks.norms[strip, stage, lane] = rows.norms[row, stage]
            blocks.units[strip, lane] = -2 * rows.units[row]
        for column in range(blocks.boxes.shape[1]):
            low = high = rows.placed[first, column]
            for row in range(first, last + 1):
                low, high = min(low, rows.placed[row, column]), max(high, rows.placed[row, column])
            blocks.boxes[block, column, 0], blocks.boxes[block, column, 1] = low, high


@inlined
def add_column(kind: int, total: Lanes, values: Lanes, value: float, cost: float) -> Lanes:
    if kind == PRODUCTS:
        return total + values * value
    if kind == PAIRS:
        return add_pair_products(total, values, value)
    if kind == SQUARES:
        return total + (values - value) * (values - value)
    if kind == GAPS:
        return total + abs(values - value)
    if kind == CODES:
        return total + where_unequal(values, value, cost)
    return add_unequal_bits(total, values, value)


@inlined
def add_to_four(kind: int, tile: Tile, values: Lanes, four: Any, cost: float) -> Tile:
    """Naming the kind as a constant gives each kind a loop of its own, with no branch inside."""
    return (
        add_column(kind, tile[0], values, four[0], cost),
        add_column(kind, tile[1], values, four[1], cost),
        add_column(kind, tile[2], values, four[2], cost),
        add_column(kind, tile[3], values, four[3], cost),
    )


@inlined
def _add_stage(kind: int, tile: Tile, blocks: Blocks, strip: int, stage: int, asked: Any) -> Tile:
    for word in range(np.uint64(blocks.stages[stage, 0]), np.uint64(blocks.stages[stage, 1])):
        four = asked[0][word], asked[1][word], asked[2][word], asked[3][word]
        tile = add_to_four(kind, tile, load(blocks.words, (strip, word, 0), STRIP), four, blocks.costs[word])
    return tile


@inlined
def score_strip(blocks: Blocks, strip: int, queries: Encoded, four: Any, limits: Any, scores: A) -> bool:
    """Score a strip for four queries. Gives up, with False, once every total is past its query's limit."""
    a = b = c = d = zero = repeat(np.float32(0), STRIP)
    asked = queries.words[four[0]], queries.words[four[1]], queries.words[four[2]], queries.words[four[3]]
    for stage in range(len(blocks.stages)):
        kind, job = blocks.stages[stage, 2], (blocks, strip, stage, asked)
        if kind <= PAIRS:
            if kind == PAIRS:
                w, x, y, z = _add_stage(np.int64(PAIRS), (zero, zero, zero, zero), *job)
                w, x, y, z = as_number(w), as_number(x), as_number(y), as_number(z)
            else:
                w, x, y, z = _add_stage(np.int64(PRODUCTS), (zero, zero, zero, zero), *job)
            units, norms = load(blocks.units, (strip, 0), STRIP), load(blocks.norms, (strip, stage, 0), STRIP)
            a = a + queries.norms[four[0], stage] + norms + w * queries.units[four[0]] * units
            b = b + queries.norms[four[1], stage] + norms + x * queries.units[four[1]] * units
            c = c + queries.norms[four[2], stage] + norms + y * queries.units[four[2]] * units
            d = d + queries.norms[four[3], stage] + norms + z * queries.units[four[3]] * units
        elif kind == SQUARES:
            a, b, c, d = _add_stage(np.int64(SQUARES), (a, b, c, d), *job)
        elif kind == GAPS:
            a, b, c, d = _add_stage(np.int64(GAPS), (a, b, c, d), *job)
        elif kind == CODES:
            a, b, c, d = _add_stage(np.int64(CODES), (a, b, c, d), *job)
        else:
            w, x, y, z = _add_stage(np.int64(BITS), (zero, zero, zero, zero), *job)
            a, b, c, d = a + sum_of_bytes(w), b + sum_of_bytes(x), c + sum_of_bytes(y), d + sum_of_bytes(z)
        if not at_most(a, limits[0]) | at_most(b, limits[1]) | at_most(c, limits[2]) | at_most(d, limits[3]):
            return False
    lane = np.int64(strip) % STRIPS * STRIP
    store(scores, (0, lane), a)
    store(scores, (1, lane), b)
    store(scores, (2, lane), c)
    store(scores, (3, lane), d)
    return True
