"""Few columns: a tree of bounding boxes, which skips every box that lies beyond the k-th candidate."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search import shortlist
from knn_core.search.exact import Space
from knn_core.search.frame import CLIP, EPSILON, UNDERFLOW, middle_of, sample_of, unit_of
from knn_core.search.grouping import read_only
from knn_core.search.lanes import (
    Lanes,
    aligned,
    at_most,
    inlined,
    kernel,
    load,
    lowest_bit,
    repeat,
    store,
    where_unequal,
)
from knn_core.search.shortlist import HEADROOM, OVERFLOW, UNTRIED, Candidates, Margin, Slack
from knn_core.settings import TOLERANCE

BRANCHES = 32  # a node's boxes, which are measured together
LEAF = 32  # the most points in a leaf, likewise
_FAN_OUT = 20  # with this many times the points of its largest branch, a node seldom runs out of branches
_IS_LEAF = 0  # the root's number, which no child has
_LONG_WORK = 1 << 19  # nodes and leaves scored: some hundredths of a second


class Nodes(NamedTuple):
    cuts: np.ndarray  # (nodes, BRANCHES + 1): branch b holds the points from cuts[b] up to cuts[b + 1]
    children: np.ndarray  # (nodes, BRANCHES): the branch's own node, or _IS_LEAF
    boxes: np.ndarray  # (nodes, columns, 2, BRANCHES): lowest and highest values
    columns: np.ndarray  # (columns, points + LEAF): the points, placed, transposed and padded
    mismatch: np.ndarray  # (columns,)
    # A value is placed at (value - centre) * scale, held within the clip so that its square stays in range.
    centre: np.ndarray
    scale: np.ndarray
    clip: float
    error: float  # of a placed row, as a share of its length
    underflow: float  # the square of a smaller gap may vanish


class Tree:
    """Works in float32, and in float64 for queries that this leaves with a crowd of candidates."""

    def __init__(self, space: Space, depths: np.ndarray) -> None:
        """Points and `depths` are in the order of `group_in_space`, so any branch is a stretch of them."""
        self._space, count = space, len(space.points)
        # A node holds over LEAF points. One with a child node has all its branches, or far more points.
        cuts = np.empty((count // LEAF + count // (BRANCHES - 1) + count // 256 + 1, BRANCHES + 1), np.int32)
        children, levels = np.empty((len(cuts), BRANCHES), np.int32), np.empty(len(cuts), np.int64)
        nodes = _branch_out(read_only(depths), cuts, children, levels)
        self._branches = cuts[:nodes], children[:nodes]
        self._stack_size = BRANCHES * (int(levels[nodes - 1]) + 1)
        self._nodes = {False: self._fit(precise=False)}

    def _fit(self, precise: bool) -> Nodes:
        points, mismatch, _ = self._space
        dtype: Any = np.float64 if precise else np.float32
        clip, error, underflow = (1e150, 0.0, 1e-150) if precise else (CLIP, 2 * EPSILON, UNDERFLOW)
        nominal, unit = mismatch > 0, unit_of(points, mismatch)
        nodes = Nodes(
            *self._branches,
            aligned((len(self._branches[0]), points.columns, 2, BRANCHES), dtype),
            np.zeros((points.columns, len(points) + LEAF), dtype),
            (
                nominal * np.maximum(np.minimum(mismatch, clip * unit) / unit, underflow / points.columns)
            ).astype(dtype),
            np.where(nominal | precise, np.float64(0), middle_of(sample_of(points, 16))),
            np.where(nominal, 1, 1 / unit),
            clip,
            error,
            underflow,
        )
        values, count = points[:], len(nodes.cuts)
        cells = len(points) * points.columns // count
        run_in_slices(lambda part: _fit_leaves(values, nodes, part.start, part.stop), count, cells)
        _fit_branches(nodes.children, nodes.boxes)
        return nodes

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Merging equal queries has left them in spatial order already."""
        return queries[:, :0], np.arange(len(queries))

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        if crowded not in self._nodes:
            self._nodes[crowded] = self._fit(precise=crowded)
        nodes, squared, width = self._nodes[crowded], self._space.squared, queries.shape[1]
        growth = 1 + 2 * TOLERANCE + 3 * (width + 5) * nodes.error
        # A clipped point has a score above this ceiling, from any query that is not nearly clipped itself.
        margin = Margin(squared, growth, (nodes.clip / 4) ** (2 if squared else 1))
        found = shortlist.empty_candidates(len(queries), room)
        found.sizes[:] = UNTRIED
        stack = np.empty(self._stack_size, np.int64), np.empty(self._stack_size)
        work = np.empty(width, nodes.boxes.dtype), np.empty(max(LEAF, BRANCHES), nodes.boxes.dtype)
        _search(
            nodes, margin, read_only(queries.astype(np.float64, copy=False)), k, room, *stack, *work, *found
        )
        return self._space.measure(queries, found)


@kernel
def _branch_out(depths: A, cuts: A, children: A, levels: A) -> int:
    """Cut each node's largest branch where space was first halved, until it has enough. Counts the nodes."""
    cuts[0, 0], cuts[0, 1], levels[0] = 0, len(depths), 0
    node, nodes = 0, 1
    while node < nodes:
        cut = cuts[node]
        for branch in range(2, BRANCHES + 1):
            cut[branch] = cut[1]
        # Branches are left just small enough to fill the nodes below, which are then seldom half empty.
        small_enough = LEAF
        while small_enough * _FAN_OUT < cut[1] - cut[0]:
            small_enough *= _FAN_OUT
        for used in range(1, BRANCHES):
            largest = 0
            for branch in range(used):
                if cut[branch + 1] - cut[branch] > cut[largest + 1] - cut[largest]:
                    largest = branch
            if cut[largest + 1] - cut[largest] <= small_enough:
                break
            shallowest: Any = 1 << 62
            for point in range(np.uint64(cut[largest] + 1), np.uint64(cut[largest + 1])):
                shallowest = min(shallowest, np.int64(depths[point]) << 32 | np.int64(point))
            for branch in range(used, largest, -1):
                cut[branch + 1] = cut[branch]
            cut[largest + 1] = shallowest & 0xFFFFFFFF
        for branch in range(BRANCHES):
            children[node, branch] = _IS_LEAF
            if cut[branch + 1] - cut[branch] > LEAF:
                children[node, branch] = nodes
                cuts[nodes, 0], cuts[nodes, 1], levels[nodes] = cut[branch], cut[branch + 1], levels[node] + 1
                nodes += 1
        node += 1
    return nodes


@kernel
def _fit_leaves(points: A, nodes: Nodes, first_node: int, stop_node: int) -> None:
    """Place and transpose the points of these nodes' leaves, and fill in the leaves' boxes."""
    for node in range(first_node, stop_node):
        for branch in range(BRANCHES):
            start = np.uint64(nodes.cuts[node, branch])
            stop = (
                np.uint64(nodes.cuts[node, branch + 1]) if nodes.children[node, branch] == _IS_LEAF else start
            )
            for column in range(points.shape[1]):
                low, high = nodes.boxes.dtype.type(np.inf), nodes.boxes.dtype.type(-np.inf)
                for point in range(start, stop):
                    nodes.columns[column, point] = _place(nodes, column, points[point, column])
                    low, high = (
                        min(low, nodes.columns[column, point]),
                        max(high, nodes.columns[column, point]),
                    )
                nodes.boxes[node, column, 0, branch], nodes.boxes[node, column, 1, branch] = low, high


@kernel
def _fit_branches(children: A, boxes: A) -> None:
    """Fill in the other boxes, from the leaves up."""
    for node in range(len(children) - 1, -1, -1):
        for branch in range(BRANCHES):
            child = children[node, branch]
            for column in range(boxes.shape[1] if child != _IS_LEAF else 0):
                low, high = boxes[child, column, 0, 0], boxes[child, column, 1, 0]
                for inner in range(1, BRANCHES):
                    low, high = (
                        min(low, boxes[child, column, 0, inner]),
                        max(high, boxes[child, column, 1, inner]),
                    )
                boxes[node, column, 0, branch], boxes[node, column, 1, branch] = low, high


@inlined
def _place(nodes: Nodes, column: int, value: float) -> float:
    return min(max((value - nodes.centre[column]) * nodes.scale[column], -nodes.clip), nodes.clip)


@inlined
def _add_gaps(total: Lanes, gaps: Lanes, mismatch: float, squared: bool) -> Lanes:
    gaps = where_unequal(gaps, 0.0, mismatch) if mismatch > 0 else gaps
    return total + gaps * gaps if squared else total + abs(gaps)


@inlined
def _score_boxes(nodes: Nodes, node: int, query: A, squared: bool) -> Lanes:
    total = repeat(query.dtype.type(0), BRANCHES)
    for column in range(len(query)):
        low, high = (
            load(nodes.boxes, (node, column, 0, 0), BRANCHES),
            load(nodes.boxes, (node, column, 1, 0), BRANCHES),
        )
        gaps = min(max(low, query[column]), high) - query[column]
        total = _add_gaps(total, gaps, nodes.mismatch[column], squared)
    return total


@inlined
def _score_leaf(nodes: Nodes, start: int, query: A, squared: bool) -> Lanes:
    total = repeat(query.dtype.type(0), LEAF)
    for column in range(len(query)):
        gaps = load(nodes.columns, (column, start), LEAF) - query[column]
        total = _add_gaps(total, gaps, nodes.mismatch[column], squared)
    return total


@inlined
def _push(stack: A, floors: A, top: int, node: int, mask: int, lane_scores: A) -> int:
    """Stack a node's branches in `mask`, with the nearest on top. Returns the new height."""
    bottom = nearest = np.uint64(top)
    least = np.inf
    while mask:
        branch = lowest_bit(mask)
        mask &= mask - 1
        floor = lane_scores[np.uint64(branch)]
        stack[np.uint64(top)], floors[np.uint64(top)] = node * BRANCHES + branch, floor
        nearest, least = (np.uint64(top), floor) if floor < least else (nearest, least)
        top += 1
    if np.uint64(top) > bottom:
        last = np.uint64(top - 1)
        stack[nearest], stack[last] = stack[last], stack[nearest]
        floors[nearest], floors[last] = floors[last], floors[nearest]
    return top


@inlined
def _walk(
    nodes: Nodes,
    margin: Margin,
    query: A,
    k: int,
    limit: float,
    slack: Slack,
    stack: A,
    floors: A,
    lane_scores: A,
    points: A,
    scores: A,
) -> tuple[int, float, int]:
    """List a query's candidates within `limit`. Returns their number or OVERFLOW, the limit and the work."""
    size = top = node = work = 0
    trim_at = k if limit == np.inf else 2 * k + 8
    while True:
        boxes = _score_boxes(nodes, node, query, margin.squared)
        store(lane_scores, (0,), boxes)
        top = _push(stack, floors, top, node, at_most(boxes, limit), lane_scores)
        node = _IS_LEAF
        while top and node == _IS_LEAF:
            top -= 1
            if floors[np.uint64(top)] > limit:
                continue
            parent, branch = (
                np.uint64(stack[np.uint64(top)] // BRANCHES),
                np.uint64(stack[np.uint64(top)] % BRANCHES),
            )
            node, work = nodes.children[parent, branch], work + 1
            if node == _IS_LEAF:
                if size + HEADROOM > len(points):
                    return OVERFLOW, np.inf, work
                start, stop = nodes.cuts[parent, branch], nodes.cuts[parent, branch + np.uint64(1)]
                leaf = _score_leaf(nodes, start, query, margin.squared)
                store(lane_scores, (0,), leaf)
                mask = at_most(leaf, limit) & ((1 << (stop - start)) - 1)
                size = shortlist.add(points, scores, size, mask, start, lane_scores)
                if size >= trim_at:
                    size, limit = shortlist.trim(points, scores, size, k, limit, slack, margin)
                    trim_at = shortlist.next_trim(size, k)
        if node == _IS_LEAF:
            size, limit = shortlist.trim(points, scores, size, k, limit, slack, margin)
            return size, limit, work


@inlined
def _place_query(nodes: Nodes, values: A, placed: A) -> Slack:
    length = 0.0
    for column in range(len(placed)):
        placed[column] = _place(nodes, column, values[column])
        length += abs(placed[column]) * (nodes.mismatch[column] == 0)
    # A point is no longer than the query plus their distance, so the query's length bounds both errors.
    return 7 * nodes.error * length + 3 * nodes.underflow * len(
        placed
    ) if length < nodes.clip / 2 else np.inf, 0.0


@kernel
def _search(
    nodes: Nodes,
    margin: Margin,
    queries: A,
    k: int,
    room: int,
    stack: A,
    floors: A,
    placed: A,
    lane_scores: A,
    sizes: A,
    points: A,
    scores: A,
) -> None:
    query = used = work = 0
    usual, stretch = np.inf, (1 + 2.2 / np.sqrt(k)) ** ((2 if margin.squared else 1) / queries.shape[1])
    while query < len(queries) and work < _LONG_WORK:
        # Queries come in spatial order, so their recent reach is a good guess. It held if the search
        # ends with a lower limit; otherwise the query is searched again without a guess.
        guess, slack = usual * stretch, _place_query(nodes, queries[query], placed)
        listed = points[used : used + room], scores[used:]
        size, reach, its_work = _walk(
            nodes, margin, placed, k, guess, slack, stack, floors, lane_scores, *listed
        )
        work += its_work
        if size == OVERFLOW or reach < guess or guess == np.inf:
            sizes[query] = size
            used += max(size, 0)
            query += 1
            usual = (2 * usual + reach) / 3 if usual < 2 * stretch * reach < np.inf else reach
        else:
            usual = np.inf
