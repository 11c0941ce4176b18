"""The blocked scan: a batch of queries visits the blocks of points, nearest first, and lists good scores."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.search import shortlist
from knn_core.search.exact import sort_pairs
from knn_core.search.lanes import aligned, at_most, inlined, kernel, load, lowest_bit, repeat, where_unequal
from knn_core.search.shortlist import HEADROOM, OVERFLOW, UNTRIED, Candidates, Margin, Slack
from knn_core.search.tiles import (
    STRIP,
    STRIPS,
    WIDTH,
    Blocks,
    Encoded,
    score_strip,
)

_WHOLE_STRIP = (1 << STRIP) - 1 if STRIP < 64 else -1  # a bit for each lane, in an int64
_LONG_WORK = 1 << 22  # words of a block, scored for four queries: some hundredths of a second


class Batch(NamedTuple):
    """Working memory for WIDTH queries."""

    columns: np.ndarray  # (leading columns, WIDTH) float32: the queries, transposed
    box: np.ndarray  # (3, leading columns) float32: the queries' lowest, highest and middle values
    floors: np.ndarray  # (blocks,) float32: no point of the block scores less, for any of the queries
    remoteness: np.ndarray  # (2, blocks): a figure for each block, and the same sorted
    visits: np.ndarray  # (3, blocks) int32: the blocks' numbers, the same sorted, and the sort's tally
    limits: np.ndarray  # (WIDTH,) float32
    tile: np.ndarray  # (4, WIDTH) float32
    sizes: np.ndarray  # (2, WIDTH): each shortlist's size, and the size at which to trim it
    lanes: np.ndarray  # (WIDTH, room) int32: the shortlists, as places in the blocks
    scores: np.ndarray  # (WIDTH, room)


def scan(blocks: Blocks, margin: Margin, queries: Encoded, slacks: A, k: int, room: int) -> Candidates:
    """`slacks` (queries, 2) holds each query's Slack."""
    count, lists = len(blocks.boxes), min(WIDTH, len(slacks))
    batch = Batch(
        aligned((blocks.boxes.shape[1], WIDTH), np.float32),
        np.empty((3, blocks.boxes.shape[1]), np.float32),
        np.empty(count, np.float32),
        np.empty((2, count)),
        np.empty((3, count), np.int32),
        np.empty(WIDTH, np.float32),
        aligned((4, WIDTH), np.float32),
        np.empty((2, WIDTH), np.int64),
        np.empty((lists, room), np.int32),
        np.empty((lists, room)),
    )
    found = shortlist.empty_candidates(len(slacks), room)
    found.sizes[:] = UNTRIED
    _scan(blocks, margin, queries, slacks, k, batch, *found)
    return found


@kernel
def _scan(
    blocks: Blocks,
    margin: Margin,
    everyone: Encoded,
    all_slacks: A,
    k: int,
    batch: Batch,
    sizes: A,
    points: A,
    scores: A,
) -> None:
    used = work = 0
    for first in range(0, len(sizes), WIDTH):
        if work > _LONG_WORK:
            return
        placed, words, norms, units = everyone
        queries = Encoded(placed[first : first + WIDTH], words[first:], norms[first:], units[first:])
        slacks = all_slacks[first : first + WIDTH]
        _plan_visits(blocks, margin.squared, queries.placed, batch)
        work += _visit_blocks(blocks, margin, queries, slacks, k, batch) * (words.shape[1] + 4)
        for query in range(len(slacks)):
            size = sizes[first + query] = _trim(
                batch, np.uint64(query), k, _slack_of(slacks, np.uint64(query)), margin
            )
            for entry in range(size):
                points[used], scores[used] = (
                    blocks.points[batch.lanes[query, entry]],
                    batch.scores[query, entry],
                )
                used += 1


@inlined
def _plan_visits(blocks: Blocks, squared: bool, queries: A, batch: Batch) -> None:
    """Score every block's box for the whole batch, and order the blocks so that the limits fall early."""
    lowest, highest, middle = batch.box[0], batch.box[1], batch.box[2]
    for column in range(len(batch.columns)):
        low, high, total = queries[0, column], queries[0, column], np.float32(0)
        for lane in range(WIDTH):
            value = batch.columns[column, lane] = queries[min(lane, len(queries) - 1), column]
            low, high, total = min(low, value), max(high, value), total + value
        lowest[column], highest[column] = low, high
        middle[column] = queries[len(queries) // 2, column] if blocks.costs[column] > 0 else total / WIDTH
    for block in range(len(blocks.boxes)):
        floor = remoteness = np.float32(0)
        for column in range(len(batch.columns)):
            low, high, cost = (
                blocks.boxes[block, column, 0],
                blocks.boxes[block, column, 1],
                blocks.costs[column],
            )
            floor += _score_gap(max(low - highest[column], lowest[column] - high), cost, squared)
            remoteness += _score_gap(max(low - middle[column], middle[column] - high), cost, squared)
        batch.floors[block], batch.remoteness[0, block], batch.visits[0, block] = floor, remoteness, block
    sort_pairs(batch.remoteness[0], batch.visits[0], batch.visits[2], batch.remoteness[1], batch.visits[1])


@inlined
def _score_gap(gap: np.float32, cost: np.float32, squared: bool) -> np.float32:
    """A gap below 0 is an overlap."""
    gap = max(gap, np.float32(0))
    return min(gap, np.float32(1)) * cost if cost > 0 else gap * gap if squared else gap


@inlined
def _within_reach(blocks: Blocks, block: int, squared: bool, batch: Batch) -> int:
    """A bit for each query whose limit takes in some of the block's box."""
    if not at_most(repeat(batch.floors[block], WIDTH), load(batch.limits, (0,), WIDTH)):
        return 0
    total = repeat(np.float32(0), WIDTH)
    for column in range(len(batch.columns)):
        values, cost = load(batch.columns, (column, 0), WIDTH), blocks.costs[column]
        gaps = min(max(values, blocks.boxes[block, column, 0]), blocks.boxes[block, column, 1]) - values
        if cost > 0 or not squared:
            total = total + (where_unequal(gaps, 0, cost) if cost > 0 else abs(gaps))
        else:
            total = total + gaps * gaps
    return at_most(total, load(batch.limits, (0,), WIDTH))


@inlined
def _visit_blocks(blocks: Blocks, margin: Margin, queries: Encoded, slacks: A, k: int, batch: Batch) -> int:
    """Returns the number of times that four queries visited a block."""
    limits, visits = batch.limits, 0
    for query in range(WIDTH):
        limits[query] = np.inf if query < len(slacks) else -np.inf
        batch.sizes[0, query], batch.sizes[1, query] = 0, k
    for block in batch.visits[1]:
        waiting = _within_reach(blocks, block, margin.squared, batch)
        points = len(blocks.points) - block * WIDTH
        filled = (1 << points) - 1 if points < WIDTH else -1
        while waiting:
            # Where fewer than four queries wait, the first one fills the tile.
            a, waiting = _take(waiting, np.uint64(0))
            b, waiting = _take(waiting, a)
            c, waiting = _take(waiting, a)
            d, waiting = _take(waiting, a)
            four, their_limits, scored = (a, b, c, d), (limits[a], limits[b], limits[c], limits[d]), 0
            for strip in range(STRIPS):
                if score_strip(
                    blocks, np.uint64(block * STRIPS + strip), queries, four, their_limits, batch.tile
                ):
                    scored |= _WHOLE_STRIP << strip * STRIP
            visits += 1
            if scored:
                for slot in range(1 + (b != a) + (c != a) + (d != a)):
                    query = four[slot]
                    _collect(
                        batch,
                        query,
                        slot,
                        block * WIDTH,
                        scored & filled,
                        k,
                        _slack_of(slacks, query),
                        margin,
                    )
    return visits


@inlined
def _take(waiting: int, otherwise: np.uint64) -> tuple[np.uint64, int]:
    """The first query of a bit mask, and the mask without it."""
    return np.uint64(lowest_bit(waiting)) if waiting else otherwise, waiting & (waiting - 1)


@inlined
def _slack_of(slacks: A, query: int) -> Slack:
    return slacks[query, 0], slacks[query, 1]


@inlined
def _collect(
    batch: Batch, query: int, slot: int, first: int, scored: int, k: int, slack: Slack, margin: Margin
) -> None:
    """Put the good scores in one row of the tile on its query's shortlist."""
    mask = at_most(load(batch.tile, (slot, 0), WIDTH), batch.limits[query]) & scored
    if mask:
        size = shortlist.add(
            batch.lanes[query], batch.scores[query], batch.sizes[0, query], mask, first, batch.tile[slot]
        )
        batch.sizes[0, query], room = size, batch.lanes.shape[1] - HEADROOM
        if size >= min(batch.sizes[1, query], room) and _trim(batch, query, k, slack, margin) >= room:
            batch.sizes[0, query], batch.limits[query] = OVERFLOW, -np.inf


@inlined
def _trim(batch: Batch, query: int, k: int, slack: Slack, margin: Margin) -> int:
    size, limit = batch.sizes[0, query], np.float64(batch.limits[query])
    size, batch.limits[query] = shortlist.trim(
        batch.lanes[query], batch.scores[query], size, k, limit, slack, margin
    )
    batch.sizes[0, query], batch.sizes[1, query] = size, shortlist.next_trim(size, k)
    return size
