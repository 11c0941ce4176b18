"""`knn_core.fit` in scikit-learn's protocol: for tables with categories, gaps and text."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from knn_core.api import as_names, fit
from knn_core.dataset import Dataset


class _TableEstimator(BaseEstimator):
    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        tune: bool = False,
        metric: str | None = None,
        weights: str | None = None,
        scaling: str | None = None,
        clip: bool = False,
        balanced: bool = False,
        seed: int = 0,
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.n_neighbors, self.tune, self.seed = n_neighbors, tune, seed
        self.metric, self.weights, self.scaling = metric, weights, scaling
        self.clip, self.balanced, self.reading = clip, balanced, reading

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _frame(self, X: Any, is_training: bool) -> pd.DataFrame:
        """A DataFrame's columns are found by name. An array's must be training's, in their order."""
        if not isinstance(X, pd.DataFrame | pd.Series):
            fewest = 2 if is_training else 1
            values = validate_data(
                self, X, reset=is_training, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest
            )
            names = getattr(self, "feature_names_in_", None)
            return pd.DataFrame(values, columns=names).infer_objects()
        if is_training:
            validate_data(self, pd.DataFrame(X), skip_check_array=True)
        return pd.DataFrame(X)

    def _fit(self, X: Any, answers: Any, name: object, task: str) -> Self:
        frame = self._frame(X, is_training=True)
        check_consistent_length(frame, answers)
        target, taken = "target" if name is None else str(name).strip(), {str(name).strip() for name in frame}
        while not target or target in taken:
            target += "_"
        choices = self.get_params()
        k, reading = choices.pop("n_neighbors"), dict(choices.pop("reading") or {})
        reading["keep"] = (*as_names(reading.get("keep")), target)  # in y, 9999 is an answer and no gap
        self.model_ = fit(frame.assign(**{target: answers}), target, k, task=task, **choices, **reading)
        return self

    def _rows(self, X: Any) -> Dataset:
        """A row of nothing but gaps is answered too, since the protocol has no empty answer."""
        check_is_fitted(self)
        return self.model_.read(self._frame(X, is_training=False)).dataset


def _as_class(label: str) -> str:
    """In brackets, if a table's reader would trim it or take it for a gap."""
    return label if label == label.strip() and label not in ("", "?") else f"[{label}]"


class TableClassifier(ClassifierMixin, _TableEstimator):
    """Classify the rows of a DataFrame. The settings are those of `knn_core.fit`.

    `n_neighbors` is 10, or the tuned k. `reading` holds fields of `ReadOptions`: `{"drop": ["name"]}`.
    The fitted `model_` can explain a row and be saved.
    """

    def fit(self, X: Any, y: Any) -> Self:
        labels = column_or_1d(y, warn=True)
        if pd.isna(labels).any():
            raise ValueError(f"y has a missing answer in row {pd.isna(labels).argmax()}.")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        answers = pd.Categorical.from_codes(codes, [_as_class(str(label)) for label in self.classes_])
        self._fit(X, answers, getattr(y, "name", None), "classification")
        # The model sorts its classes in its own way.
        training = self.model_.training
        self._places = np.empty(len(training.classes or ()), np.int64)
        self._places[training.target] = codes[np.asarray(training.lines) - 1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.classes_[self._places[self.model_.vote(rows)[0].predicted[:, 0]]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes) Vote shares, in the order of `classes_`."""
        rows = self._rows(X)
        shares = np.zeros((len(rows), len(self.classes_)))
        shares[:, self._places] = self.model_.probabilities(rows)
        return shares


class TableRegressor(RegressorMixin, _TableEstimator):
    """Predict a number for each row of a DataFrame. Takes the same settings as `TableClassifier`."""

    def fit(self, X: Any, y: Any) -> Self:
        numbers = column_or_1d(y, dtype=float, warn=True)
        if not np.isfinite(numbers).all():
            raise ValueError(f"y has a missing or infinite answer in row {np.isfinite(numbers).argmin()}.")
        return self._fit(X, numbers, getattr(y, "name", None), "regression")

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.model_.vote(rows)[0].predicted[:, 0]
