"""The model behind scikit-learn's estimator protocol. These scale nothing themselves."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import Features
from knn_core.model.pipeline import Model, lowered_k
from knn_core.settings import Settings

# The search takes these as they are; any other type becomes the first.
SEARCHED_TYPES = [np.float64, np.float32, np.uint8, np.bool_]


class _KNN(BaseEstimator):
    def __init__(self, n_neighbors: int = 3, metric: str = "euclidean", weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights

    def _fit(self, training: Dataset) -> Self:
        self._usable_k(self.n_neighbors, len(training))
        self.model_ = Model.fit(
            training, Settings(self.metric, self.weights, "none"), self.n_neighbors, Features()
        )
        self.n_samples_fit_ = len(training)
        return self

    @staticmethod
    def _usable_k(k: int, rows: int) -> int:
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"n_neighbors must be a whole number from 1 up, not {k!r}.")
        usable, notes = lowered_k(int(k), rows)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return usable

    def _queries(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=SEARCHED_TYPES, reset=False)

    def _answers(self, X: ArrayLike) -> np.ndarray:
        queries = self._queries(X)
        return self.model_.vote(self.model_.training.with_values(queries))[0].predicted[:, 0]

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Distances and training row numbers, each (queries, k), nearest first.

        Without `X`, each training row's nearest other rows. Exactly k are listed, though more vote when
        further rows are as near as the k-th.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        k = self._usable_k(k, self.n_samples_fit_ - (X is None))
        index: Any = self.model_.knn.index
        distances, rows = index.nearest_rows(None if X is None else self._queries(X), k)
        return (distances, rows) if return_distance else rows


class KNNClassifier(ClassifierMixin, _KNN):
    """Classify by the vote of the nearest rows, with ties settled without regard to row order.

    `metric` is "euclidean" or "manhattan"; `weights` is "uniform" or "distance" (1/d).
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """X: (rows, columns) numbers. y: (rows,) labels."""
        values, labels = validate_data(self, X, y, dtype=SEARCHED_TYPES)
        if labels.dtype.kind not in "biuU":  # these are always classes, and the check is slow
            check_classification_targets(labels)
        # Sorting every label, as `return_inverse` does, would take longer than building the index.
        self.classes_ = np.unique(labels)
        codes = np.searchsorted(self.classes_, labels)
        return self._fit(Dataset.from_numbers(values, codes.astype(np.int32), tuple(map(str, self.classes_))))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(queries,) The winning label."""
        codes = self._answers(X)
        return self.classes_[codes]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(queries, classes) Vote shares. A tie's winner is raised by a rounding step, to be the argmax."""
        queries = self._queries(X)
        return self.model_.probabilities(self.model_.training.with_values(queries))


class KNNRegressor(RegressorMixin, _KNN):
    """Predict the mean of the nearest rows. Takes the same settings as `KNNClassifier`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """X: (rows, columns) numbers. y: (rows,) numbers."""
        values, numbers = validate_data(self, X, y, dtype=SEARCHED_TYPES, y_numeric=True)
        return self._fit(Dataset.from_numbers(values, numbers.astype(np.float64), None))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(queries,) The voters' weighted mean."""
        return self._answers(X)
