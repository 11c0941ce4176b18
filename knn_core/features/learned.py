"""A tuned model's features, learned from the training rows and their answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import Features, additive, require
from knn_core.features.encoding import Encoding
from knn_core.features.nca import learn_mixing, learn_weights
from knn_core.features.scaling import Scaling
from knn_core.row_order import sample
from knn_core.runtime.parallel import Progress
from knn_core.settings import Settings

MOST_ROWS, MOST_CELLS = 20_000, 3_000_000
MOST_MIXED_AXES = 96
NEGLIGIBLE = 0.03  # a column that weighs less than this share of the heaviest is dropped
BLOCK_CELLS = 100_000


def bounded_sample(training: Dataset, seed: int) -> Dataset:
    """The rows that learning and tuning work on. Their number bounds the time that both take."""
    return sample(training, min(MOST_ROWS, MOST_CELLS // len(training.columns)), seed)


class Lessons:
    """What one set of training rows teaches. Each lesson is learned once, when first asked for."""

    def __init__(self, training: Dataset, seed: int, clip: bool) -> None:
        self.scaling, self.width = Scaling.fit(training, Settings(clip=clip)), len(training.columns)
        rows = bounded_sample(training, seed)
        rows = replace(rows, values=self.scaling.transform(rows))
        self.encoding = Encoding.fit(rows)
        self.points, self._target, self._seed = self.encoding.encode(rows.values), rows.target, seed

    @cached_property
    def weights(self) -> np.ndarray:
        """(axes,)"""
        if len(self.points) < 2:
            return np.ones(self.points.shape[1])
        return learn_weights(self.points, self._target, self.encoding.part_of_axis, self._seed)

    @cached_property
    def mixing(self) -> np.ndarray:
        """(axes, mixed axes) Of a wide table, only the axes that weigh most take part."""
        heaviest = np.argsort(-self.weights * self.points.std(axis=0), kind="stable")[:MOST_MIXED_AXES]
        mixing = np.zeros((len(self.weights), len(heaviest)))
        if len(self.points) > 1:
            points = self.points[:, heaviest]
            mixing[heaviest] = learn_mixing(points, self._target, self.weights[heaviest], self._seed)
        return mixing


@dataclass(frozen=True, eq=False)
class Learned(Features):
    """Encoded columns, weighted and perhaps mixed. Its axes are not the table's columns."""

    scaling: Scaling
    encoding: Encoding
    axes: np.ndarray  # those of the encoding that are kept
    projection: np.ndarray  # (axes,) to weigh each, or (axes, mixed axes) to mix them
    weights: np.ndarray  # (columns,)

    @classmethod
    def fit(cls, lessons: Lessons, learns: str) -> Self:
        projection = np.ones(lessons.points.shape[1])
        if learns != "scale":
            projection = lessons.mixing if learns == "mixing" else lessons.weights
        columns = lessons.encoding.column_of_axis
        power = (projection**2).reshape(len(columns), -1).sum(axis=1) * lessons.points.var(axis=0)
        weights = np.sqrt(np.bincount(columns, power, lessons.width))
        weights[weights < NEGLIGIBLE * weights.max()] = 0
        axes = np.flatnonzero(weights[columns] if weights.any() else columns == 0)
        return cls(
            lessons.scaling, lessons.encoding, axes, projection[axes], weights / (weights.max() or 1.0)
        )

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        return self.encoding.encode(self.scaling.scaled(values)).take(self.axes, axis=1)

    def transform(self, rows: Dataset) -> np.ndarray:
        points = np.empty((len(rows), self.projection.shape[-1]))
        step = max(BLOCK_CELLS // len(rows.columns), 1000)
        for first in range(0, len(rows), step):
            block = slice(first, first + step)
            points[block] = _project(self._encoded(rows.values[block]), self.projection)
        return points

    def outside(self, rows: Dataset) -> np.ndarray:
        return self.scaling.outside(rows) & (self.weights > 0)

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        """From the distance that each column would cause alone.

        Mixed columns can strengthen or cancel one another, so each row's parts are scaled by one factor
        to make them add up to its distance.
        """
        norm = 1 if settings.metric == "manhattan" else 2
        apart = self._encoded(rows.values) - self._encoded(query.values)
        columns = self.encoding.column_of_axis[self.axes]
        alone = np.zeros(rows.values.shape)
        for column in np.unique(columns):
            its_own = _project(apart[:, columns == column], self.projection[columns == column])
            alone[:, column] = np.linalg.norm(its_own, norm, axis=1)
        distances = np.linalg.norm(_project(apart, self.projection), norm, axis=1)
        together = np.linalg.norm(alone, norm, axis=1)
        return additive(alone * (distances / np.where(together > 0, together, 1.0))[:, None], settings.metric)

    def column_weights(self, training: Dataset) -> np.ndarray:
        return self.weights

    def check(self, training: Dataset) -> None:
        self.scaling.check(training)
        self.encoding.check(training)
        require(self.axes, np.int64, None, below=len(self.encoding.part_of_axis))
        require(self.projection, np.float64, len(self.axes), *[None] * (self.projection.ndim == 2))
        require(self.weights, np.float64, len(training.columns))


def fit_learned(training: Dataset, settings: Settings, progress: Progress) -> Learned:
    assert settings.recipe
    return Learned.fit(Lessons(training, settings.recipe.seed, settings.clip), settings.recipe.learns)


def _project(encoded: np.ndarray, projection: np.ndarray) -> np.ndarray:
    # Not a BLAS product, whose rounding depends on a row's position: equal rows must stay equal.
    return encoded * projection if projection.ndim == 1 else np.einsum("ij,jk->ik", encoded, projection)
