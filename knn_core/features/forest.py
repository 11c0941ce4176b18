"""A forest as a judge of likeness: two rows are alike when they often share a small leaf."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knn_core.features.base import require
from knn_core.features.trees import Growth, Trees, axes_to_try
from knn_core.runtime.parallel import Progress, run_tasks

TREES, FEWEST_TREES = 150, 16
MOST_MEMBERS = 8_000_000  # the index lists every training row in every tree
ROW_SHARE = 0.8
SMALLEST_LEAF, LARGEST_LEAF, DEPTH = 3, 24, 64


@dataclass(frozen=True, eq=False)
class Forest:
    trees: Trees
    sizes: np.ndarray  # (nodes,) how many of the rows that it learned from end there; at least 1

    @classmethod
    def fit(
        cls,
        points: np.ndarray,
        answers: np.ndarray,
        classifies: bool,
        voters: int,
        seed: int,
        progress: Progress,
    ) -> Self:
        """`voters` is the number of rows that it will be asked to hold."""
        by_axis, by_outcome = np.ascontiguousarray(points.T), np.ascontiguousarray(answers.T, np.float32)
        growth = Growth(
            ROW_SHARE, axes_to_try(len(by_axis), classifies), 0, SMALLEST_LEAF, LARGEST_LEAF, DEPTH
        )

        def grow(its_seed: int) -> tuple[Trees, np.ndarray]:
            tree = Trees.grow(by_axis, by_outcome, growth, its_seed)
            return tree, np.bincount(tree.leaves(points)[0], minlength=len(tree.axes))

        count = min(max(MOST_MEMBERS // voters, FEWEST_TREES), TREES)
        seeds = np.random.SeedSequence(seed).generate_state(count).tolist()
        trees, sizes = zip(*run_tasks(grow, seeds, progress), strict=True)
        return cls(Trees.join(trees), np.concatenate(sizes, dtype=np.int32).clip(min=1))

    def check(self, axes: int) -> None:
        self.trees.check(axes)
        require(self.sizes, np.int32, len(self.trees.axes))
        if (self.sizes < 1).any():
            raise ValueError("a leaf is empty")
