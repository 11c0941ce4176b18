"""Extremely randomised trees as flat arrays: what the forest and boosting are both made of.

Scikit-learn's take a millisecond each to set up, which is longer than these take to grow on a small table.
"""

# In a kernel np.random is numba's, with a state for each thread. A Generator is slow to pass in.
# ruff: noqa: NPY002

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from knn_core.features.base import require
from knn_core.runtime.compiling import compiled

CUTS = 2  # random thresholds tried on each axis
MOST_TREES = 1_000

# Free to reorder its sums, and so to take several values at a time.
vectorised: Any = partial(compiled, fastmath=True)


class Growth(NamedTuple):
    """The rules that a tree grows by."""

    row_share: float
    axes_tried: int  # at each node
    more_cuts: int  # tried on the best of them, to find a sharp edge
    smallest_leaf: int
    largest_leaf: int  # a larger node is split even if its rows all have one answer
    depth: int


@vectorised
def _gather(values: np.ndarray, rows: np.ndarray, gathered: np.ndarray) -> bool:
    """Fill the start of `gathered` with the rows' values. False if they are all equal."""
    differ, first = False, values[rows[0]]
    for i in range(len(rows)):
        gathered[i] = value = values[rows[i]]
        differ |= value != first
    return differ


@vectorised
def _gain(values: np.ndarray, answers: np.ndarray, threshold: np.float32, smallest_leaf: int) -> float:
    """How much a cut lowers the squared error of centred answers, or -1 if it leaves too few on a side."""
    left = 0
    for i in range(len(values)):
        left += values[i] <= threshold
    right = len(values) - left
    if min(left, right) < smallest_leaf:
        return -1.0
    squares = 0.0
    for outcome in range(len(answers)):
        total = np.float32(0)
        for i in range(len(values)):
            total += answers[outcome, i] * np.float32(values[i] <= threshold)
        squares += float(total) ** 2
    return squares / (left * right)


@vectorised
def _best_cut(values: np.ndarray, answers: np.ndarray, cuts: int, smallest_leaf: int) -> tuple[float, float]:
    """The gain and the threshold of the best of some random cuts."""
    low = high = values[0]
    for i in range(len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    best, best_threshold = -1.0, low
    for _ in range(cuts):
        threshold = np.float32(low + np.random.random() * (high - low))
        gain = _gain(values, answers, threshold, smallest_leaf)
        if gain > best:
            best, best_threshold = gain, threshold
    return best, best_threshold


@compiled
def _centre(values: np.ndarray) -> None:
    mean = values.mean()
    for i in range(len(values)):
        values[i] -= mean


@compiled
def _partition(rows: np.ndarray, values: np.ndarray, threshold: float) -> int:
    """Move the rows whose value is at most the threshold to the front, and count them."""
    left = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[left] = rows[left], row
        left += values[row] <= threshold
    return left


@compiled
def _grow(
    by_axis: np.ndarray, by_outcome: np.ndarray, growth: Growth, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    np.random.seed(seed)
    rows = np.flatnonzero(np.random.random(by_axis.shape[1]) < growth.row_share).astype(np.uint32)
    room = 2 * len(rows) + 1
    axes, thresholds = np.zeros(room, np.int32), np.zeros(room, np.float32)
    children = np.empty(room, np.int32)
    values, answers = np.empty(len(rows), np.float32), np.empty((len(by_outcome), len(rows)), np.float32)
    shuffled = np.arange(len(by_axis))
    waiting, nodes = [(0, 0, len(rows), 0)], 1
    while waiting:
        node, first, stop, depth = waiting.pop()
        children[node], its_rows, size = node, rows[first:stop], stop - first
        if size < 2 * growth.smallest_leaf or depth == growth.depth:
            continue
        varying = 0
        for outcome in range(len(by_outcome)):
            if _gather(by_outcome[outcome], its_rows, answers[varying]):
                _centre(answers[varying, :size])
                varying += 1
        if not varying and size <= growth.largest_leaf:
            continue

        best, tried = -1.0, 0
        for place in range(len(shuffled)):
            drawn = place + int(np.random.random() * (len(shuffled) - place))
            shuffled[place], shuffled[drawn] = shuffled[drawn], shuffled[place]
            if not _gather(by_axis[shuffled[place]], its_rows, values):
                continue
            gain, threshold = _best_cut(values[:size], answers[:varying], CUTS, growth.smallest_leaf)
            if gain > best:
                best, axes[node], thresholds[node] = gain, shuffled[place], threshold
            tried += 1
            if best >= 0 and (tried >= growth.axes_tried or not varying):
                break
        if best >= 0:
            _gather(by_axis[axes[node]], its_rows, values)
            cuts = min(growth.more_cuts, size // 8)
            gain, threshold = _best_cut(values[:size], answers[:varying], cuts, growth.smallest_leaf)
            if gain > best:
                thresholds[node] = threshold
            middle = first + _partition(its_rows, by_axis[axes[node]], thresholds[node])
            waiting.append((nodes + 1, middle, stop, depth + 1))
            waiting.append((nodes, first, middle, depth + 1))
            children[node] = nodes
            nodes += 2
    return axes[:nodes].copy(), thresholds[:nodes].copy(), children[:nodes].copy()


@compiled
def _descend(
    roots: np.ndarray, axes: np.ndarray, thresholds: np.ndarray, children: np.ndarray, points: np.ndarray
) -> np.ndarray:
    leaves = np.empty((len(roots), len(points)), np.int32)
    for tree in range(len(roots)):
        leaves[tree] = roots[tree]
        # A few rows go down side by side, so that none waits for the memory read of its last step.
        for first in range(0, len(points), 16):
            moved = True
            while moved:
                moved = False
                for row in range(np.uint64(first), np.uint64(min(first + 16, len(points)))):
                    node = np.uint32(leaves[tree, row])
                    splits = children[node] != node
                    right = points[row, np.uint32(axes[node])] > thresholds[node]
                    leaves[tree, row] = children[node] + (splits & right)
                    moved |= splits
    return leaves


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, each tree's in one stretch that starts at its root.

    A point goes on to `children[node]`, or to the node after that if it lies above the threshold.
    A leaf is its own child.
    """

    roots: np.ndarray  # (trees,)
    axes: np.ndarray  # (nodes,)
    thresholds: np.ndarray
    children: np.ndarray

    @classmethod
    def grow(cls, by_axis: np.ndarray, by_outcome: np.ndarray, growth: Growth, seed: int) -> Self:
        """One tree, on a random share of the rows. Both arrays are float32, with a column for each row."""
        return cls(np.zeros(1, np.int32), *_grow(by_axis, by_outcome, growth, seed))

    @classmethod
    def join(cls, single: Sequence["Trees"]) -> Self:
        roots = np.cumsum([0] + [len(tree.axes) for tree in single[:-1]], dtype=np.int32)
        return cls(
            roots,
            np.concatenate([tree.axes for tree in single]),
            np.concatenate([tree.thresholds for tree in single]),
            np.concatenate([tree.children + root for tree, root in zip(single, roots, strict=True)]),
        )

    def leaves(self, points: np.ndarray) -> np.ndarray:
        """(trees, rows) The node at which each point ends."""
        return _descend(self.roots, self.axes, self.thresholds, self.children, points)

    def partings(self, query: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(rows, axes) Each tree adds its weight to the axis on which it parts a point from the query."""
        parted = np.zeros(points.shape)
        nodes, together = self.roots, np.ones((len(points), len(self.roots)), bool)
        while (splits := self.children[nodes] != nodes).any():
            axes, thresholds = self.axes[nodes], self.thresholds[nodes]
            right = query[axes] > thresholds
            rows, trees = np.nonzero(together & splits & ((points[:, axes] > thresholds) != right))
            np.add.at(parted, (rows, axes[trees]), weights[trees])
            together[rows, trees] = False
            nodes = self.children[nodes] + (splits & right)
        return parted

    def check(self, axes: int) -> None:
        require(self.axes, np.int32, None, below=axes)
        nodes = np.arange(len(self.axes))
        require(self.thresholds, np.float32, len(nodes))
        require(self.children, np.int32, len(nodes), below=len(nodes))
        require(self.roots, np.int32, None, below=len(nodes))
        sizes = np.diff(self.roots, append=len(nodes))
        if not 0 < len(sizes) <= MOST_TREES or self.roots[0] or (sizes < 1).any():
            raise ValueError("the roots are not those of a few trees")
        # Children that come later in their own tree rule out cycles.
        later = (self.children > nodes) & (self.children + 1 < np.repeat(self.roots + sizes, sizes))
        if not (later | (self.children == nodes)).all():
            raise ValueError("a node's children are not below it")


def axes_to_try(axes: int, varied: bool = False) -> int:
    """A forest of classes does best with `varied` trees, which choose among few axes."""
    return int(np.ceil(1.5 * axes**0.5 if varied else min(0.7 * axes, 6 * axes**0.5)))
