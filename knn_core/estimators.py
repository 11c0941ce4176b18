"""The model behind scikit-learn's estimator protocol. These scale nothing themselves."""

import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from knn_core.dataset import NUMBER, Dataset
from knn_core.errors import InputError
from knn_core.features import Features
from knn_core.model.pipeline import Model, lowered_k
from knn_core.runtime.parallel import run_in_slices
from knn_core.search import Searchable
from knn_core.search.sparse import SparseIndex
from knn_core.settings import WEIGHTS, Settings

# The search takes these as they are; any other type becomes the first.
SEARCHED_TYPES = [np.float64, np.float32, np.uint8, np.bool_]
METRIC_OF_NAME = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "cosine": "cosine",
}
METRIC_OF_POWER = {1: "manhattan", 2: "euclidean"}
MINKOWSKI = ("minkowski", "p")
ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")


@dataclass(frozen=True, eq=False)
class _SparseFeatures(Features):
    def index(self, training: Dataset, settings: Settings) -> Searchable:
        return SparseIndex(training.values, settings.metric)


def _require(name: str, value: object, choices: tuple[object, ...]) -> None:
    if not any(value == choice if np.isscalar(value) else value is choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def _require_whole(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")


def _factorize_bytes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `pd.factorize`, which would first make a Python object of each word."""
    as_bytes = pa.py_buffer(labels.view(np.uint8))
    coded = pa.Array.from_buffers(
        pa.binary(labels.itemsize), len(labels), [None, as_bytes]
    ).dictionary_encode()
    return coded.indices.to_numpy(), np.frombuffer(
        coded.dictionary.buffers()[1], labels.dtype, len(coded.dictionary)
    )


def _encode_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes in sort order, and each label's int32 code. Sorting the labels would outlast the search."""
    if labels.dtype.kind in "biuU":  # these are always classes, and equal just when their bytes are
        parts = run_in_slices(lambda part: _factorize_bytes(labels[part]), len(labels), 2)
    else:
        parts = [pd.factorize(labels)]
        if (parts[0][0] < 0).any():
            raise InputError("Input y contains NaN or None, but every training row needs a label.")
        check_classification_targets(parts[0][1].repeat(2))  # alone, they would look like a column of ids
    classes = np.unique(np.concatenate([seen for _, seen in parts]))
    return classes, np.concatenate(
        [classes.searchsorted(seen).astype(np.int32).take(codes) for codes, seen in parts]
    )


class _KNN(BaseEstimator):
    def __init__(
        self,
        n_neighbors: int = 3,
        metric: str = "minkowski",
        weights: str | None = "uniform",
        *,
        p: float | None = 2,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.p = p
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        _require_whole("n_neighbors", self.n_neighbors)
        _require_whole("leaf_size", self.leaf_size)
        _require("metric", self.metric, (*METRIC_OF_NAME, *MINKOWSKI))
        _require("weights", self.weights, (*WEIGHTS, None))
        _require("algorithm", self.algorithm, ALGORITHMS)
        if self.n_jobs is not None and not isinstance(self.n_jobs, Integral):
            raise InputError(f"n_jobs must be a whole number or None, not {self.n_jobs!r}.")
        params = dict(self.metric_params or {})
        power = params.pop("p", self.p)
        if refused := [name for name, value in params.items() if value is not None]:
            raise InputError(f"metric_params can only give p, not {refused[0]!r}.")
        if self.metric in MINKOWSKI:
            _require("p", power, tuple(METRIC_OF_POWER))
        metric = METRIC_OF_NAME.get(self.metric) or METRIC_OF_POWER[power]
        return Settings(metric, self.weights or WEIGHTS[0], "none")

    def _checked(self, X: Any, **options: Any) -> Any:
        """The index checks that the values are finite, on its own pass over them."""
        is_ready = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in SEARCHED_TYPES
        if not is_ready:
            options |= {"dtype": SEARCHED_TYPES, "accept_sparse": "csr"}
        return validate_data(self, X, skip_check_array=bool(is_ready), **options)

    def _checked_with_answers(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        is_ready = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"
        values, answers = (
            self._checked(X),
            np.ascontiguousarray(y if is_ready else column_or_1d(y, warn=True)),
        )
        if values.shape[0] != len(answers):
            check_consistent_length(values, answers)
        return values, answers

    def _fit(self, values: Any, target: np.ndarray, classes: tuple[str, ...] | None) -> Self:
        width = values.shape[1]
        training = Dataset(values, target, classes, ("",) * width, (None,) * width, kinds=(NUMBER,) * width)
        self._build(training, self._settings(), self._usable_k(self.n_neighbors, len(target)))
        self.n_samples_fit_ = len(target)
        return self

    def _build(self, training: Dataset, settings: Settings, k: int) -> None:
        features = _SparseFeatures() if sparse.issparse(training.values) else Features()
        self.model_, self.effective_metric_ = Model.fit(training, settings, k, features), settings.metric

    def _current(self) -> Model:
        """The fitted model, brought up to date with any parameter that was set after fitting."""
        check_is_fitted(self, "model_")
        settings, k = self._settings(), min(int(self.n_neighbors), self.n_samples_fit_)
        if settings != self.model_.settings:
            self._build(self.model_.training, settings, k)
        elif k != self.model_.k:
            self.model_ = replace(self.model_, k=self._usable_k(self.n_neighbors, self.n_samples_fit_))
        return self.model_

    @staticmethod
    def _usable_k(k: int, rows: int) -> int:
        _require_whole("n_neighbors", k)
        usable, notes = lowered_k(int(k), rows)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return usable

    def _queries(self, X: ArrayLike | None) -> Dataset | None:
        if X is None:
            return None
        queries, training = self._checked(X, reset=False), self.model_.training
        if sparse.issparse(queries) and not sparse.issparse(training.values):
            queries = queries.toarray()
        return training.with_values(queries)

    def _answers(self, X: ArrayLike | None) -> np.ndarray:
        return self._current().vote(self._queries(X))[0].predicted[:, 0]

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Distances and training row numbers, each (queries, k), nearest first.

        Without `X`, each training row's nearest other rows. Exactly k are listed, though more vote when
        further rows are as near as the k-th.
        """
        index: Any = self._current().knn.index
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        k, queries = self._usable_k(k, self.n_samples_fit_ - (X is None)), self._queries(X)
        if not k:
            raise InputError("A single training row has no other row to be near to.")
        distances, rows = index.nearest_rows(None if queries is None else queries.values, k)
        return (distances, rows) if return_distance else rows

    def kneighbors_graph(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> sparse.csr_matrix:
        """(queries, training rows) `kneighbors` as a sparse matrix of ones, or of the distances."""
        _require("mode", mode, ("connectivity", "distance"))
        distances, rows = self.kneighbors(X, n_neighbors)
        entries = distances.ravel() if mode == "distance" else np.ones(rows.size)
        starts = np.arange(len(rows) + 1) * rows.shape[1]
        return sparse.csr_matrix((entries, rows.ravel(), starts), (len(rows), self.n_samples_fit_))


class KNNClassifier(ClassifierMixin, _KNN):
    """Classify by the vote of the nearest rows, with ties settled without regard to row order.

    `metric` is "euclidean", "manhattan", "cosine", an alias of one, or "minkowski" with a `p` of 1 or 2.
    `weights` is "uniform" or "distance" (1/d). `algorithm`, `leaf_size` and `n_jobs` are accepted and change
    nothing: the search picks its own method, and uses all cores.

    Wherever `X` is None, each training row is answered without its own vote.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """X: (rows, columns) numbers, dense or sparse. y: (rows,) labels."""
        values, labels = self._checked_with_answers(X, y)
        classes, codes = _encode_labels(labels)
        self._fit(values, codes, tuple(map(str, classes)))
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike | None) -> np.ndarray:
        """(queries,) The winning label."""
        codes = self._answers(X)
        return self.classes_.take(codes)

    def predict_proba(self, X: ArrayLike | None) -> np.ndarray:
        """(queries, classes) Vote shares. A tie's winner is raised by a rounding step, to be the argmax."""
        return self._current().probabilities(self._queries(X))


class KNNRegressor(RegressorMixin, _KNN):
    """Predict the mean of the nearest rows. Takes the same settings as `KNNClassifier`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """X: (rows, columns) numbers, dense or sparse. y: (rows,) numbers."""
        values, numbers = self._checked_with_answers(X, y)
        numbers = check_array(numbers, ensure_2d=False, dtype=np.float64, copy=True, input_name="y")
        return self._fit(values, numbers, None)

    def predict(self, X: ArrayLike | None) -> np.ndarray:
        """(queries,) The voters' weighted mean."""
        return self._answers(X)
