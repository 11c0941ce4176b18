"""`sweep_k`: a sweep for programs, on plain arrays."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.splits import Plan, Split
from knn_core.evaluation.sweep import Sweep, sweep
from knn_core.settings import SCORES, Settings


def sweep_k(
    X: ArrayLike,
    y: ArrayLike,
    ks: Iterable[int] = range(1, 21),
    cv: Any = 10,
    *,
    metric: str = "euclidean",
    weights: str = "uniform",
    scaling: str = "none",
    balanced: bool = False,
    task: str | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Sweep:
    """Test every k in `ks`, on `X` as it is given. A `scaling` is fitted on each split's training rows.

    X: (rows, columns) numbers; NaN becomes the training median. y: (rows,) labels or numbers.
    cv: a number of shuffled, stratified folds, which ignore the order of the rows; or a scikit-learn
        splitter, which is given `groups`; or pairs of (training, test) row numbers.
    task: "classification" or "regression". By default, regression if `y` holds fractions.

    The result has `ks` (rising), `errors` or `rmse` (one per k), `tested`, `best_k` and `curve()`.
    """
    dataset = _dataset(X, y, task)
    settings = Settings(metric, weights, scaling, balanced=balanced)
    if isinstance(cv, Integral):
        return sweep(dataset, Plan(folds=int(cv), seed=seed), settings, ks)
    if type(cv).__name__ == "LeaveOneOut":  # one search, in place of one model for each row
        return sweep(dataset, Plan("loo"), settings, ks)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv must be a number of folds or a scikit-learn splitter, not {cv!r}.")
    pairs = cv.split(X, y, *([] if groups is None else [groups])) if hasattr(cv, "split") else cv
    return sweep(dataset, Plan(), settings, ks, given_splits=_checked_splits(pairs, len(dataset)))


def _checked_splits(pairs: Iterable[tuple[ArrayLike, ArrayLike]], rows: int) -> Iterator[Split]:
    numbers, split = np.arange(rows), None
    for train, test in pairs:
        if not np.size(train) or not np.size(test):
            raise InputError("cv gave a split without training rows or without test rows.")
        yield (split := Split(numbers[np.asarray(train)], numbers[np.asarray(test)]))
    if split is None:
        raise InputError("cv gave no splits.")


def _dataset(X: ArrayLike, y: ArrayLike, task: str | None) -> Dataset:
    try:
        values, labels = np.asarray(X, dtype=float), np.asarray(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of numbers, and y a list of answers: {error}.") from error
    if values.ndim != 2 or not values.size or labels.shape != values.shape[:1]:
        raise InputError(f"X must be (rows, columns) and y (rows,), not {values.shape} and {labels.shape}.")
    if np.isinf(values).any():
        raise InputError(f"X holds an infinite number in row {np.isinf(values).any(axis=1).argmax()}.")
    if task not in (None, *SCORES):
        raise InputError(f"task must be one of {', '.join(SCORES)}, not {task!r}.")

    if labels.dtype == object:
        if len({isinstance(label, str) for label in labels}) > 1 or any(label is None for label in labels):
            raise InputError("y has a missing answer, or mixes text and numbers.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise InputError(f"y has a missing or infinite answer in row {np.isfinite(labels).argmin()}.")
    if task == "regression" or (task is None and labels.dtype.kind == "f" and (labels % 1).any()):
        if labels.dtype.kind not in "fiub":
            raise InputError("Regression needs numbers in y.")
        return Dataset.from_numbers(values, labels.astype(float), None)
    classes, codes = np.unique(labels, return_inverse=True)
    return Dataset.from_numbers(values, codes.astype(np.int32), tuple(map(str, classes)))
