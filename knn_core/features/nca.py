"""Learn a distance under which neighbours share their answer: neighbourhood components analysis.

The vote is made smooth, with every other row voting by exp(-distance²), so that its loss has a gradient to
walk down. A penalty keeps small tables from fitting their noise.
"""

from collections.abc import Callable

import numpy as np

from knn_core.runtime.blas import single_threaded_products

QUERIES_PER_STEP = 128
VOTERS_PER_STEP = 1536
FEWEST_STEPS, MOST_STEPS = 60, 200
ROWS_PER_STEP = 40
FORGIVENESS = 0.05  # added to the right class's share, so that a hopeless row cannot rule the loss
START_VARIANCE = 4.0  # of all axes together; sets how far the smooth vote reaches at first
WEIGHT_PENALTY = 1.0
MOST_AXES = 96
MIXING_PENALTY = 3.0
MIXING_ANCHOR = 0.7  # the penalty pulls the mixing towards this multiple of the weights alone

Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def vote_gradient(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(rows, axes) How the smooth vote's loss on the first rows changes as each point moves.

    The loss is -log(the right class's share) for class codes, and half the squared error for numbers.
    """
    queries, own = points[:QUERIES_PER_STEP], target[:QUERIES_PER_STEP, None]
    shares = (2 * queries) @ points.T
    shares -= np.einsum("ij,ij->i", points, points)
    np.fill_diagonal(shares, -np.inf)
    shares -= shares.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)  # smaller numbers would be slow denormals
    shares /= shares.sum(axis=1, keepdims=True)

    if target.dtype.kind == "f":
        answer = (shares @ target)[:, None]
        by_distance = shares * (answer - own) * (answer - target)
    else:
        right = shares * (own == target)
        right_share = right.sum(axis=1, keepdims=True)
        by_distance = (right - shares * right_share) / (right_share + FORGIVENESS)
    gradient = by_distance.sum(axis=0)[:, None] * points - by_distance.T @ queries
    gradient[: len(queries)] -= by_distance @ points
    return gradient * (2 / len(queries))


@single_threaded_products()
def _descend(
    points: np.ndarray, target: np.ndarray, start: np.ndarray, gradient: Gradient, pace: float, seed: int
) -> np.ndarray:
    """A fixed number of steps with momentum, each on a seeded draw of rows, so that the result repeats."""
    random, points = np.random.default_rng(seed), points.astype(np.float32)
    if target.dtype.kind == "f":
        target = ((target - target.mean()) / (target.std() or 1.0)).astype(np.float32)
    steps = min(max(len(points) // ROWS_PER_STEP, FEWEST_STEPS), MOST_STEPS)
    position, momentum, power = start.astype(np.float32), np.zeros(start.shape, np.float32), 0.0
    for step in range(1, steps + 1):
        rows = random.choice(len(points), min(len(points), VOTERS_PER_STEP), replace=False)
        ascent = gradient(position, points[rows], target[rows]).astype(np.float32)
        momentum = 0.8 * momentum + 0.2 * ascent
        power = 0.95 * power + 0.05 * float(np.mean(ascent**2))
        typical = (power / (1 - 0.95**step) + 1e-12) ** 0.5
        position -= pace * (1 - 0.9 * step / steps) / typical * momentum
    return position.astype(float)


def learn_weights(points: np.ndarray, target: np.ndarray, part_of_axis: np.ndarray, seed: int) -> np.ndarray:
    """(axes,) A weight for each axis; the axes of one part share theirs."""
    parts, penalty = part_of_axis[-1] + 1, 2 * WEIGHT_PENALTY / len(points)
    scale = np.sqrt(START_VARIANCE / parts)

    def gradient(weights: np.ndarray, rows: np.ndarray, answers: np.ndarray) -> np.ndarray:
        by_axis = np.einsum("ij,ij->j", rows, vote_gradient(rows * weights[part_of_axis], answers))
        return np.bincount(part_of_axis, by_axis) + penalty * weights

    return scale * np.abs(_descend(points * scale, target, np.ones(parts), gradient, 0.2, seed))[part_of_axis]


def learn_mixing(points: np.ndarray, target: np.ndarray, weights: np.ndarray, seed: int) -> np.ndarray:
    """(axes, axes) A matrix that turns and stretches the points, starting from their learned weights."""
    # An axis that is useless alone may help in a combination, so each gets a small new start.
    weights = np.sqrt(0.9 * weights**2 + 0.1 * np.mean(weights**2))
    unmixed, penalty = np.eye(len(weights), dtype=np.float32), 2 * MIXING_PENALTY / len(points)

    def gradient(mixing: np.ndarray, rows: np.ndarray, answers: np.ndarray) -> np.ndarray:
        return rows.T @ vote_gradient(rows @ mixing, answers) + penalty * (mixing - MIXING_ANCHOR * unmixed)

    pace = 0.2 / len(weights) ** 0.5
    return weights[:, None] * _descend(points * weights, target, unmixed, gradient, pace, seed)


def learn_projection(
    points: np.ndarray, target: np.ndarray, part_of_axis: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The axes that weigh most, and the square matrix that projects them."""
    if len(points) < 2:
        return np.zeros(1, np.int64), np.ones((1, 1))
    weights = learn_weights(points, target, part_of_axis, seed)
    axes = np.argsort(-weights * points.std(axis=0), kind="stable")[:MOST_AXES]
    return axes, learn_mixing(points[:, axes], target, weights[axes], seed)
