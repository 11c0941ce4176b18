"""Two estimates of a row's answer, one smooth and one in steps. They cast no vote: they say who is near.

Both take `answers` as (rows, outcomes), and estimate in that form.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # which loads its slow parts only when they are used

from knn_core.features.encoding import require_moderate
from knn_core.features.trees import Growth, Trees, axes_to_try
from knn_core.runtime.blas import single_threaded_products
from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import Progress

LANDMARKS, MOST_RIDGE_ROWS = 500, 10_000
REACH = 1.2  # of the kernel, in standard deviations of all axes together
PENALTIES = np.logspace(-5, 1.5, 14)

ROUNDS, ROW_SHARE, MORE_CUTS, SMALLEST_LEAF, MOST_DEPTH = 200, 0.7, 32, 4, 9
PACE_FOR_NUMBERS, PACE_FOR_CLASSES = 0.07, 0.11
LEAF_PENALTY = 1.0


def _matern(points: np.ndarray, landmarks: np.ndarray, sharpness: float) -> np.ndarray:
    distances = scipy.spatial.distance.cdist(points, landmarks)
    distances *= -sharpness
    return np.exp(distances) * np.subtract(1, distances, out=distances)


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Kernel ridge regression on a few landmarks (Nyström's method)."""

    landmarks: np.ndarray  # (landmarks, axes)
    sharpness: float
    coefficients: np.ndarray  # (outcomes, landmarks)
    mean: np.ndarray  # (outcomes,)

    @classmethod
    @single_threaded_products()
    def fit(cls, points: np.ndarray, answers: np.ndarray) -> Self:
        """The rows must be shuffled. One decomposition gives every penalty's leave-one-out error."""
        points, answers = points[:MOST_RIDGE_ROWS], answers[:MOST_RIDGE_ROWS]
        landmarks, mean = points[:LANDMARKS].copy(), answers.mean(axis=0)
        sharpness = float(1 / (REACH * np.sqrt(points.var(axis=0).sum()) + 1e-9))
        kernel = _matern(points, landmarks, sharpness)
        root = np.linalg.cholesky(kernel[:LANDMARKS] + 1e-7 * np.eye(len(landmarks)))
        whitening = np.linalg.inv(root).T
        whitened = kernel @ whitening
        variances, turn = np.linalg.eigh(whitened.T @ whitened)
        basis = whitened @ turn
        projected, shrinkage = basis.T @ (answers - mean), 1 / (variances[:, None] + PENALTIES)
        solutions = projected[:, None] * shrinkage[:, :, None]  # (landmarks, penalties, outcomes)
        residuals = np.tensordot(basis, solutions, 1) + (mean - answers)[:, None]
        left_out = (residuals**2).sum(axis=2) / (1 - basis**2 @ shrinkage) ** 2
        best = solutions[:, left_out.sum(axis=0).argmin()]
        return cls(landmarks, sharpness, (whitening @ (turn @ best)).T.copy(), mean)

    def estimate(self, points: np.ndarray) -> np.ndarray:
        # Not a BLAS product, whose rounding depends on a row's position: equal rows must stay equal.
        kernel = _matern(points, self.landmarks, self.sharpness)
        return np.einsum("ij,kj->ik", kernel, self.coefficients) + self.mean

    def check(self, axes: int) -> None:
        require_moderate(self.landmarks, np.float64, None, axes)
        require_moderate(self.mean, np.float64, None)
        require_moderate(self.coefficients, np.float64, len(self.mean), len(self.landmarks))
        if not (0 < self.sharpness < 1e15 and 0 < len(self.landmarks) <= 10 * LANDMARKS):
            raise ValueError("the kernel is out of range")


@compiled
def _newton_steps(
    leaves: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray, nodes: int
) -> np.ndarray:
    """(nodes, outcomes) From arrays of (outcomes, rows)."""
    sums, weights = np.zeros((nodes, len(residuals))), np.full((nodes, len(residuals)), LEAF_PENALTY)
    for outcome in range(len(residuals)):
        for row in range(len(leaves)):
            sums[leaves[row], outcome] += residuals[outcome, row]
            weights[leaves[row], outcome] += curvatures[outcome, row]
    return sums / weights


@compiled
def _add_steps(leaves: np.ndarray, steps: np.ndarray, scores: np.ndarray) -> None:
    for tree in range(len(leaves)):
        for outcome in range(len(scores)):
            for row in range(scores.shape[1]):
                scores[outcome, row] += steps[np.uint32(leaves[tree, row]), outcome]


def _from_scores(scores: np.ndarray) -> np.ndarray:
    """A single outcome is a number. Several are classes, whose scores are log-odds."""
    return scipy.special.softmax(scores, axis=0) if len(scores) > 1 else scores


@dataclass(frozen=True, eq=False)
class Boosting:
    """Gradient boosting, in which each tree serves all outcomes."""

    trees: Trees
    steps: np.ndarray  # (nodes, outcomes) what each leaf adds to the scores
    start: np.ndarray  # (outcomes,)

    @classmethod
    def fit(cls, points: np.ndarray, answers: np.ndarray, seed: int, progress: Progress) -> Self:
        by_axis, by_outcome = np.ascontiguousarray(points.T), np.ascontiguousarray(answers.T, np.float32)
        (rows, axes), classes = points.shape, len(by_outcome)
        start, pace = by_outcome.mean(axis=1), PACE_FOR_NUMBERS
        if classes > 1:
            start, pace = np.log(start), PACE_FOR_CLASSES * (1 - 1 / classes)
        depth = min(max(int(np.log2(rows)) - 3, 2), MOST_DEPTH)
        growth = Growth(ROW_SHARE, axes_to_try(axes), MORE_CUTS, SMALLEST_LEAF, rows, depth)
        scores, trees, steps = start[:, None].repeat(rows, axis=1), [], []
        for number, its_seed in enumerate(np.random.SeedSequence([seed, 1]).generate_state(ROUNDS).tolist()):
            estimates = _from_scores(scores)
            residuals = by_outcome - estimates
            curvatures = estimates * (1 - estimates) if classes > 1 else np.ones_like(scores)
            trees.append(Trees.grow(by_axis, residuals, growth, its_seed))
            leaves = trees[-1].leaves(points)
            its_steps = _newton_steps(leaves[0], residuals, curvatures, len(trees[-1].axes))
            steps.append((pace * its_steps).astype(np.float32))
            _add_steps(leaves, steps[-1], scores)
            progress((number + 1) / ROUNDS)
        return cls(Trees.join(trees), np.concatenate(steps), start)

    def estimate(self, points: np.ndarray) -> np.ndarray:
        scores = self.start[:, None].repeat(len(points), axis=1)
        _add_steps(self.trees.leaves(points), self.steps, scores)
        return _from_scores(scores).T

    def check(self, axes: int) -> None:
        self.trees.check(axes)
        require_moderate(self.start, np.float32, None)
        require_moderate(self.steps, np.float32, len(self.trees.axes), len(self.start))
