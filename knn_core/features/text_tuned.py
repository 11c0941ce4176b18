"""Tuned text: terms weighted by how well they tell the answers apart, and a linear model's view of each row.

Two rows are near when they share telling terms, and when the linear model gives them similar scores.
"""

from __future__ import annotations  # scipy.sparse is slow to load, and so waits for its first use

from dataclasses import dataclass, replace

import numpy as np
import scipy

from knn_core.dataset import Dataset
from knn_core.features.base import require
from knn_core.features.text import LARGEST_WEIGHT, Text, Vocabulary, side_by_side
from knn_core.features.text_svm import fit_svm
from knn_core.recipe import Recipe
from knn_core.row_order import content_order
from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search.sparse import COSINE_LENGTH, Directions
from knn_core.settings import Settings

BLENDS = (0.4, 0.8)  # the scores' share of the distance
MOST_CLASSES, MOST_COEFFICIENTS = 200, 12_000_000
# A training row's score is taken as if the model had not seen the row. Otherwise every voter would look sure
# of its class, and probabilities would be all or nothing. About this share of a row's dual moves it alone.
OWN_PULL = 0.6
SHARPNESS = 1.5  # of the softmax over the classes' scores
LEVELS = np.linspace(-3, 3, 9, dtype=np.float32)  # of a number's score, in standard deviations
KNOTS = 6  # a number's effect is a broken line through so many quantiles
OTHER_COLUMN = 0.7  # the length of a column that is no text, to the linear model


def text_candidates(plain: Settings, seed: int) -> list[Settings]:
    """What tuning tries on a table with text."""
    return [
        replace(plain, metric="cosine", scaling="minmax", recipe=Recipe("terms", seed, (blend,)))
        for blend in BLENDS
    ]


@dataclass(frozen=True, eq=False)
class TunedText(Text):
    knots: tuple[np.ndarray, ...]  # for each column: a number's quantiles, the codes of categories, or none
    coefficients: np.ndarray  # (inputs, outputs) float32: one output for each class, or one for a number
    training_scores: np.ndarray  # (training rows, outputs) float32
    blend: float

    def directions(self, rows: Dataset, is_training: bool = False) -> Directions:
        vectors, weight, dense = super().directions(rows, is_training)
        scores = self.training_scores if is_training else self._scores(rows)
        likeness = _likeness(scores) * np.float32(COSINE_LENGTH * self.blend**0.5)
        return Directions(
            side_by_side([vectors, scipy.sparse.csr_array(likeness)]), weight + self.blend, dense
        )

    def _scores(self, rows: Dataset) -> np.ndarray:
        return side_by_side(_inputs(self, self.knots, rows)) @ self.coefficients

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        """The scores' part is shared among the columns as the rest is weighted."""
        apart = (1 - _likeness(self._scores(rows)) @ _likeness(self._scores(query)).T).round(5).clip(0)
        of_scores = self.blend * apart * self.shares / (self.shares.sum() or 1)
        return super().contributions(query, rows, settings) + of_scores

    def check(self, training: Dataset) -> None:
        super().check(training)
        if len(self.knots) != len(training.columns) or not 0 <= self.blend <= 1:
            raise ValueError("the linear model does not suit the columns")
        for column, knots in enumerate(self.knots):
            require(knots, np.float64, None)
            if (column in self.text_columns) == bool(len(knots)) or (np.diff(knots) <= 0).any():
                raise ValueError("the knots do not suit their column")
        inputs = sum(len(each.terms) for each in self.vocabularies) + sum(map(len, self.knots)) + 1
        require(self.coefficients, np.float32, inputs, None)
        require(self.training_scores, np.float32, len(training), self.coefficients.shape[1])
        largest = max(abs(each).max(initial=0) for each in (self.coefficients, self.training_scores))
        if not self.coefficients.size or largest > LARGEST_WEIGHT:
            raise ValueError("the linear model is out of range")


def _likeness(scores: np.ndarray) -> np.ndarray:
    """(rows, axes) Unit vectors that point alike where the scores are alike."""
    logits = SHARPNESS * scores if scores.shape[1] > 1 else -((scores.clip(-4, 4) - LEVELS) ** 2)
    vectors = np.exp(logits - logits.max(axis=1, keepdims=True))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _inputs(text: Text, knots: tuple[np.ndarray, ...], rows: Dataset) -> list[scipy.sparse.csr_array]:
    """What the linear model sees: a block for each column, and then a column of ones."""
    vocabularies = dict(zip(text.text_columns, text.vocabularies, strict=True))
    values = text.scaling.filled(rows.values)
    blocks = [
        vocabularies[column].vectors(rows, 1)
        if column in vocabularies
        else _between_knots(values[:, column], knots[column], nominal)
        for column, nominal in enumerate(text.scaling.nominal)
    ]
    return [*blocks, scipy.sparse.csr_array(np.ones((len(rows), 1), np.float32))]


def _between_knots(values: np.ndarray, knots: np.ndarray, is_nominal: bool) -> scipy.sparse.csr_array:
    """(rows, knots) A value is shared between the two knots around it. An unseen category has none."""
    places = np.interp(values, knots, np.arange(len(knots)))
    lower, beyond = np.divmod(places, 1)
    parts = np.column_stack([1 - beyond, beyond]) * (np.isin(values, knots)[:, None] | (not is_nominal))
    columns = np.column_stack([lower, np.minimum(lower + 1, len(knots) - 1)]).astype(np.int32)
    entries = np.arange(len(values), dtype=np.int32).repeat(2), columns.ravel()
    return scipy.sparse.csr_array(
        (OTHER_COLUMN * parts.ravel(), entries), (len(values), len(knots)), np.float32
    )


def _wanted(training: Dataset) -> np.ndarray:
    """(rows, outputs) 1 or -1 for each of the commonest classes, or the standardised number."""
    target = training.target
    if training.classes is None:
        in_order = np.sort(target)  # so that the sums round alike for any row order
        return ((target - in_order.mean()) / (in_order.std() or 1))[:, None].astype(np.float32)
    commonest = np.argsort(-np.bincount(target, minlength=2), kind="stable")[:MOST_CLASSES]
    return np.where(target[:, None] == commonest, np.float32(1), np.float32(-1))


def _by_contrast(vocabulary: Vocabulary, training: Dataset, wanted: np.ndarray) -> Vocabulary:
    """Each term weighted by the root of its largest naive Bayes log ratio, of one class to the others."""
    holds = vocabulary.counts(training)
    holds.data[:] = 1
    inside = (scipy.sparse.csr_array((wanted > 0).T) @ holds).toarray()
    inside, outside = inside + 1, holds.sum(axis=0) - inside + 1
    totals = inside.sum(axis=1, dtype=float) / outside.sum(axis=1, dtype=float)
    contrast = np.abs(np.log(inside / outside / totals[:, None].astype(np.float32))).max(axis=0)
    return replace(vocabulary, weights=vocabulary.weights * np.sqrt(contrast + np.float32(0.01)))


class TextLessons:
    """What one set of training rows teaches. It is learned once, for every blend."""

    def __init__(self, training: Dataset, seed: int, clip: bool, progress: Progress = no_progress) -> None:
        self._training, self._seed, self._clip, self._progress = training, seed, clip, progress

    def features(self, settings: Settings) -> TunedText:
        assert settings.recipe
        # A link may hold any numbers.
        blend = next((each for each in settings.recipe.blend if 0 <= each <= 1), BLENDS[-1])
        return replace(self._learned, shares=self._learned.shares * (1 - blend), blend=blend)

    @lazy
    def _learned(self) -> TunedText:
        training, wanted = self._training, _wanted(self._training)
        text = Text.fit(training, Settings(clip=self._clip), MOST_COEFFICIENTS // wanted.shape[1])
        vocabularies = tuple(_by_contrast(each, training, wanted) for each in text.vocabularies)
        text = replace(text, vocabularies=vocabularies)
        knots = tuple(self._knots(text, column) for column in range(len(training.columns)))
        blocks, order = _inputs(text, knots, training), content_order(training)
        inputs, is_hinged = side_by_side(blocks), training.classes is not None
        coefficients, duals = fit_svm(inputs, wanted, is_hinged, order, self._seed, self._progress)

        # A column counts by how much it moves the scores.
        own_pull, bounds = OWN_PULL * duals, np.cumsum([0, *(block.shape[1] for block in blocks)])
        variances = np.zeros(len(knots))
        for column, block in enumerate(blocks[:-1]):
            effect = block @ coefficients[bounds[column] : bounds[column + 1]]
            effect -= own_pull * (column in text.text_columns)
            variances[column] = effect[order].var(axis=0, dtype=float).sum() + 1e-12
        scores = inputs @ coefficients - own_pull
        return TunedText(
            text.scaling, vocabularies, variances / variances.sum(), knots, coefficients, scores, 0.0
        )

    def _knots(self, text: Text, column: int) -> np.ndarray:
        values = self._training.values[:, column]
        if column in text.text_columns:
            return np.zeros(0)
        if text.scaling.nominal[column]:
            return np.unique(values)
        filled = np.where(np.isnan(values), text.scaling.medians[column], values)
        return np.unique(np.quantile(filled, np.linspace(0, 1, KNOTS)))
