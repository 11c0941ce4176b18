"""Other kinds of model, from scikit-learn at their usual settings, to hold kNN against."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from knn_core.dataset import CATEGORY, TEXT, Dataset
from knn_core.digits.bitmaps import PIXELS
from knn_core.evaluation.risk import break_even
from knn_core.evaluation.splits import Plan, Split
from knn_core.evaluation.sweep import Sweep, cross_validate
from knn_core.features import Scaling
from knn_core.features.text import Vocabulary
from knn_core.model.decisions import positive_code, reaches
from knn_core.row_order import sample
from knn_core.runtime.parallel import Progress
from knn_core.settings import Decision, Settings

LINEAR, FOREST, BOOSTING = BASELINES = ("linear model", "random forest", "boosting model")
MOST_ROWS, MOST_CELLS = 20_000, 1_000_000  # to learn from, which bounds the time of a split
MOST_CATEGORIES = 50
# Boosting grows a hundred trees for each class, and each tree looks at every column.
MOST_BOOSTED_CLASSES, MOST_BOOSTED_PAIRS = 30, 2_000
MOST_TERMS = 30_000
TOPICS = 100  # trees get a text's main directions, since they need few and dense columns


def _width(dataset: Dataset) -> int:
    return PIXELS if dataset.holds_bitmaps else len(dataset.columns)


def most_rows(dataset: Dataset) -> int:
    return min(MOST_ROWS, max(MOST_CELLS // _width(dataset), 2_000))


def baselines_for(dataset: Dataset) -> tuple[str, ...]:
    classes = len(dataset.classes or ())
    is_too_slow = classes > MOST_BOOSTED_CLASSES or classes * _width(dataset) > MOST_BOOSTED_PAIRS
    return (LINEAR, FOREST) if is_too_slow else BASELINES


def _estimator(name: str, training: Dataset, settings: Settings) -> Any:
    from sklearn import ensemble, linear_model

    if training.classes is None:
        forest, boosting = ensemble.RandomForestRegressor, ensemble.HistGradientBoostingRegressor
        return {
            LINEAR: linear_model.Ridge(),
            FOREST: forest(random_state=0),
            BOOSTING: boosting(random_state=0),
        }[name]
    shared = {"class_weight": "balanced" if settings.balanced else None, "random_state": 0}
    # A text's terms have a length of 1 in all, so the usual penalty would hold them too small.
    strength = 20 if TEXT in training.kinds else 1
    return {
        LINEAR: linear_model.LogisticRegression(C=strength, max_iter=300, **shared),
        FOREST: ensemble.RandomForestClassifier(**shared),
        BOOSTING: ensemble.HistGradientBoostingClassifier(early_stopping=False, **shared),
    }[name]


def _as_numbers(training: Dataset, test: Dataset, dense: bool) -> list[Any]:
    """Both as matrices: numbers standardised, categories as indicators and texts by TF-IDF."""
    from scipy import sparse
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import OneHotEncoder

    both = training, test
    if training.holds_bitmaps:
        return [np.unpackbits(rows.values, axis=1) for rows in both]
    scaling = Scaling.fit(training, Settings(scaling="standard"))
    # Trees work in float32.
    blocks = [[scaling.transform(rows)[:, ~training.nominal].clip(-1e30, 1e30) for rows in both]]
    for column in training.columns_of(CATEGORY):
        known, asked = (rows.values[:, [column]] for rows in both)
        encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
        blocks.append([encoder.fit_transform(known), encoder.transform(asked)])
    for column in training.columns_of(TEXT):
        vocabulary = Vocabulary.fit(training, column, MOST_TERMS)
        known, asked = (vocabulary.vectors(rows, 1, is_training=True) for rows in both)
        if dense:
            topics = TruncatedSVD(min(TOPICS, *known.shape), n_iter=2, random_state=0)
            known, asked = topics.fit_transform(known), topics.transform(asked)
        blocks.append([known, asked])
    if any(sparse.issparse(known) for known, _ in blocks):
        return [
            sparse.hstack([sparse.csr_array(block) for block in side], "csr")
            for side in zip(*blocks, strict=True)
        ]
    return [np.hstack(side) for side in zip(*blocks, strict=True)]


def try_baseline(
    dataset: Dataset, plan: Plan, decision: Decision | None, name: str, settings: Settings, progress: Progress
) -> Sweep:
    """A sweep with one row of answers, at k = 1, on the plan's splits."""
    from threadpoolctl import threadpool_limits

    if decision and decision.costs:  # the break-even threshold is for true probabilities
        settings = replace(settings, balanced=False)

    def learner(number: int, split: Split, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        # Sampled by content, so the order of the file has no say in what the trees draw.
        training = sample(dataset.take(split.train), most_rows(dataset), plan.seed)
        known, asked = _as_numbers(training, dataset.take(split.test), dense=name != LINEAR)
        # One thread, since OpenMP's wait for one another, which is ruinous on a busy server.
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "openmp"):
            answers = _answers(_estimator(name, training, settings), known, training, asked, decision)
        progress(1.0)
        return answers

    return cross_validate(dataset, plan, learner, [1], progress, decision)


def _answers(
    estimator: Any, known: Any, training: Dataset, asked: Any, decision: Decision | None
) -> tuple[np.ndarray, np.ndarray]:
    no_risks = np.empty((0, asked.shape[0]), np.float32)
    if training.classes is None:
        return estimator.fit(known, training.target).predict(asked)[None], no_risks
    present = np.unique(training.target)
    shares = np.ones((asked.shape[0], 1))
    if len(present) > 1:
        shares = estimator.fit(known, training.target).predict_proba(asked)
    if decision is None:
        return present[shares.argmax(axis=1)][None], no_risks
    positive = positive_code(decision, training)
    risk = shares[:, present == positive].sum(axis=1).astype(np.float32)
    threshold = break_even(decision.costs) if decision.costs else decision.threshold
    if threshold is None:
        return present[shares.argmax(axis=1)][None], risk[None]
    otherwise = present[np.where(present == positive, -1, shares).argmax(axis=1)]
    return np.where(reaches(risk, threshold), positive, otherwise)[None], risk[None]
