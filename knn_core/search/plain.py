"""A few queries: one pass over the rows as they lie, which is done before any method has laid them out."""

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search import shortlist
from knn_core.search.choice import AT_ONCE
from knn_core.search.exact import Space
from knn_core.search.lanes import at_most, inlined, kernel, load, lowest_bit, repeat, store
from knn_core.search.shortlist import HEADROOM, OVERFLOW, Candidates, Margin
from knn_core.search.tiles import CODES, GAPS, SQUARES, add_to_four
from knn_core.settings import TOLERANCE

_SLACK = (1e-150, 0.0)  # the square of a smaller gap may vanish


class PlainScan:
    def __init__(self, space: Space) -> None:
        self._space, self._margin = space, Margin(space.squared, 1 + 2 * TOLERANCE, 1e300)
        self._costs = np.minimum(space.mismatch, 1e154) ** 2 if space.squared else space.mismatch.copy()

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return queries, np.arange(len(queries))

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        """Each slice of the points puts up its own candidates."""
        points, count = self._space.points, len(queries)
        lanes = np.zeros((points.columns, count + -count % AT_ONCE))
        lanes[:, :count] = queries.T

        def scan(part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            its_room = min(room, part.stop - part.start + 1 + HEADROOM)
            sizes, rows = np.empty(count, np.int64), np.empty((count, its_room), np.int32)
            work, lists = np.empty((6, AT_ONCE)), (sizes, rows, np.empty(rows.shape))
            _scan(*points.locate(part), self._costs, self._margin, lanes, k, work, *lists)
            owners, entries = np.nonzero(np.arange(max(sizes.max(), 0)) < sizes[:, None])
            return sizes, owners, rows[owners, entries] + np.int32(part.start)

        sizes, owners, listed = map(np.concatenate, zip(*run_in_slices(scan, *points.shape), strict=True))
        sizes = sizes.reshape(-1, count)
        overflowed = (sizes == OVERFLOW).any(axis=0)
        listed = listed[np.argsort(np.where(overflowed[owners], count, owners), kind="stable")]
        found = Candidates(
            np.where(overflowed, OVERFLOW, sizes.sum(axis=0)), listed, np.empty(len(listed) + HEADROOM)
        )
        return self._space.measure(queries, found)


@kernel
def _scan(
    rows: A, places: A, costs: A, margin: Margin, lanes: A, k: int, work: A, sizes: A, points: A, scores: A
) -> None:
    """`work` holds four rows' scores, then each lane's limit, and the size at which to trim its list."""
    limits, due, room = work[4], work[5], points.shape[1] - HEADROOM
    is_plain = margin.squared  # and no column is nominal
    for cost in costs:
        is_plain &= cost == 0
    for first in range(0, len(sizes), AT_ONCE):
        queries = min(AT_ONCE, len(sizes) - first)
        for lane in range(AT_ONCE):
            limits[lane], due[lane] = np.inf if lane < queries else -np.inf, k
        for lane in range(queries):
            sizes[first + lane] = 0
        for start in range(0, len(places), 4):
            if not _score_four(rows, places, start, costs, margin.squared, is_plain, lanes, first, work):
                continue
            for slot in range(min(4, len(places) - start)):
                mask = at_most(load(work, (slot, 0), AT_ONCE), load(limits, (0,), AT_ONCE))
                while mask:
                    lane, mask = lowest_bit(mask), mask & (mask - 1)
                    query, size = first + lane, sizes[first + lane] + 1
                    points[query, size - 1], scores[query, size - 1] = start + slot, work[slot, lane]
                    if size >= min(due[lane], room):
                        size, limits[lane] = shortlist.trim(
                            points[query], scores[query], size, k, limits[lane], _SLACK, margin
                        )
                        due[lane] = shortlist.next_trim(size, k)
                        if size >= room:
                            size, limits[lane] = OVERFLOW, -np.inf
                    sizes[query] = size


@inlined
def _score_four(
    rows: A, places: A, start: int, costs: A, squared: bool, is_plain: bool, lanes: A, first: int, work: A
) -> bool:
    """Put four rows' scores in `work`, if any is within its query's limit."""
    last = len(places) - 1
    one, two = rows[places[start]], rows[places[min(start + 1, last)]]
    three, four = rows[places[min(start + 2, last)]], rows[places[min(start + 3, last)]]
    a = b = c = d = repeat(0.0, AT_ONCE)
    for column in range(np.uint64(len(costs))):
        values = load(lanes, (column, np.uint64(first)), AT_ONCE)
        cells = one[column], two[column], three[column], four[column]
        if is_plain:  # this one gets a loop of its own
            a, b, c, d = add_to_four(np.int64(SQUARES), (a, b, c, d), values, cells, 0.0)
        else:
            kind = CODES if costs[column] > 0 else SQUARES if squared else GAPS
            a, b, c, d = add_to_four(kind, (a, b, c, d), values, cells, costs[column])
    limits = load(work, (4, 0), AT_ONCE)
    if not at_most(a, limits) | at_most(b, limits) | at_most(c, limits) | at_most(d, limits):
        return False
    store(work, (0, 0), a)
    store(work, (1, 0), b)
    store(work, (2, 0), c)
    store(work, (3, 0), d)
    return True
