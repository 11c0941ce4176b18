"""The tuned model's errors beside those of three tree ensembles and a grid-searched kNN, on the same folds.

Name the set of tables to run: `development` (the default) or `final`.
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.public_tables import tables
from benchmarks.timing import print_table
from knn_core.dataset import Dataset
from knn_core.evaluation.tuning import tune
from knn_core.model.pipeline import Model
from knn_core.settings import Settings

FOLDS, ENOUGH_TESTED = 5, 1_500
TREES = 200
GRID = {"n_neighbors": [1, 3, 5, 7, 10, 15, 20, 30], "weights": ["uniform", "distance"]}
LARGER = 2_000  # rows
ENSEMBLES = ("random forest", "extra trees", "boosting")
MODELS = ("tuned", *ENSEMBLES, "grid-searched kNN")


def peer(name: str, training: Dataset) -> Any:
    kind, nominal = "Regressor" if training.classes is None else "Classifier", training.nominal
    if name == "boosting":
        return getattr(ensemble, f"HistGradientBoosting{kind}")(categorical_features=nominal, random_state=0)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False), nominal
    if name in ENSEMBLES:
        forest = getattr(ensemble, name.title().replace(" ", "") + kind)(TREES, random_state=0)
        return make_pipeline(make_column_transformer(one_hot, remainder="passthrough"), forest)
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    knn = KNeighborsRegressor() if training.classes is None else KNeighborsClassifier()
    search = GridSearchCV(knn, GRID, cv=KFold(FOLDS, shuffle=True, random_state=0))
    return make_pipeline(make_column_transformer(one_hot, remainder=scaled), search)


def predict(name: str, training: Dataset, test: Dataset) -> np.ndarray:
    """(rows,) numbers, or (rows, classes) probabilities."""
    if name == "tuned":
        tuning = tune(training, Settings())
        answers, shares = Model.fit(training, tuning.settings, tuning.k).vote(test, with_shares=True)
        return answers.predicted[:, 0] if training.classes is None else shares
    estimator = peer(name, training).fit(training.values, training.target)
    if training.classes is None:
        return estimator.predict(test.values)
    shares = np.zeros((len(test), len(training.classes)))
    shares[:, estimator.classes_] = estimator.predict_proba(test.values)
    return shares


def held_out(name: str, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The true answers and the predictions, from as many folds as it takes to test enough rows."""
    splitter = (KFold if dataset.classes is None else StratifiedKFold)(FOLDS, shuffle=True, random_state=0)
    needed = int(np.ceil(FOLDS * ENOUGH_TESTED / len(dataset)))
    folds = list(islice(splitter.split(dataset.values, dataset.target), needed))
    predicted = [predict(name, dataset.take(train), dataset.take(test)) for train, test in folds]
    return np.concatenate([dataset.target[test] for _, test in folds]), np.concatenate(predicted)


def losses(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """The first is the main one. Each counts one more wrong row, so that a ratio to no errors is finite."""
    if predicted.ndim == 1:
        return {"RMSE": float(np.sqrt(np.mean((predicted - true) ** 2)))}
    found = {
        "errors + 1": np.count_nonzero(predicted.argmax(axis=1) != true) + 1,
        "Brier score": ((predicted - np.eye(predicted.shape[1])[true]) ** 2).sum() + 1,
    }
    if predicted.shape[1] == 2:
        found["1 - AUC"] = 1 - roc_auc_score(true, predicted[:, 1]) + 1 / len(true)
    return found


def report(group: str, task: str) -> None:
    # For each loss and table: its rows, and the tuned model's ratio to each peer and to the best ensemble.
    ratios: dict[str, list[tuple[int, np.ndarray]]] = {}

    def by_table() -> Iterator[list[object]]:
        for name, dataset in tables(group, task):
            scored = [losses(*held_out(model, dataset)) for model in MODELS]
            for loss in scored[0]:
                tuned, *peers = (each[loss] for each in scored)
                its_ratios = tuned / np.array([*peers, min(peers[: len(ENSEMBLES)])])
                ratios.setdefault(loss, []).append((len(dataset), its_ratios))
            main = next(iter(ratios))
            yield [
                name,
                len(dataset),
                *(f"{each[main]:.4g}" for each in scored),
                f"{ratios[main][-1][1][-1]:.2f}",
            ]

    def means() -> Iterator[list[object]]:
        for loss, entries in ratios.items():
            rows, its_ratios = map(np.array, zip(*entries, strict=True))
            for size, chosen in ("all", rows > 0), ("small", rows < LARGER), ("larger", rows >= LARGER):
                mean, median = (
                    np.exp(np.log(its_ratios[chosen]).mean(axis=0)),
                    np.median(its_ratios[chosen, -1]),
                )
                yield [loss, f"{size} ({chosen.sum()})", *(f"{each:.3f}" for each in (*mean, median))]

    print_table([f"{group}, {task}", "rows", *MODELS, "ratio to the best ensemble"], by_table())
    print_table(["geometric mean of ratios", "tables", *MODELS[1:], "best ensemble", "its median"], means())


def main() -> None:
    warnings.filterwarnings("ignore", "The least populated class")
    for group in sys.argv[1:] or ["development"]:
        for task in "classification", "regression":
            report(group, task)


if __name__ == "__main__":
    main()
