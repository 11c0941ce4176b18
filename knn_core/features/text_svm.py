"""A linear SVM on sparse rows, for all classes at once; for a number, ridge regression.

It minimises what scikit-learn's LinearSVC and Ridge do, by the same coordinate descent on the dual. One pass
over a row serves every class here, and no random state is shared between threads.
"""

from __future__ import annotations  # scipy.sparse is slow to load, and so waits for its first use

import numpy as np
import scipy
from numpy import ndarray as A

from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import Progress, no_progress

PASSES = 12
_RIDGE = 0.5  # 1 / (2 C)


def fit_svm(
    rows: scipy.sparse.csr_array,
    wanted: A,
    is_hinged: bool,
    order: A,
    seed: int,
    progress: Progress = no_progress,
) -> tuple[A, A]:
    """Weights that bring `rows @ weights` near to `wanted`, (rows, outputs), and each row's part in them.

    If `is_hinged`, `wanted` holds 1 and -1, and a score beyond these costs nothing. The rows are visited in
    shuffles of `order`.
    """
    weights, duals = (
        np.zeros((rows.shape[1], wanted.shape[1]), np.float32),
        np.zeros(wanted.shape, np.float32),
    )
    matrix = (
        rows.indptr.astype(np.int64),
        rows.indices.astype(np.uint32),
        rows.data.astype(np.float32, copy=False),
    )
    wanted, random = np.ascontiguousarray(wanted, np.float32), np.random.default_rng(seed)
    for done in range(PASSES):
        _descend(*matrix, wanted, is_hinged, random.permutation(order), duals, weights)
        progress((done + 1) / PASSES)
    return weights, duals


@compiled
def _descend(
    starts: A, columns: A, values: A, wanted: A, is_hinged: bool, order: A, duals: A, weights: A
) -> None:
    scores = np.empty(weights.shape[1], np.float32)
    for row in order:
        entries, squared_length = range(starts[row], starts[row + 1]), 0.0
        scores[:] = 0
        for entry in entries:
            value, its_weights = values[entry], weights[columns[entry]]
            squared_length += value * value
            for output in range(len(scores)):
                scores[output] += value * its_weights[output]
        for output in range(len(scores)):
            old, goal = duals[row, output], wanted[row, output]
            new = old + (goal - scores[output] - _RIDGE * old) / (squared_length + _RIDGE)
            duals[row, output] = 0 if is_hinged and new * goal < 0 else new
            step = duals[row, output] - old
            if step:
                for entry in entries:
                    weights[columns[entry], output] += step * values[entry]
