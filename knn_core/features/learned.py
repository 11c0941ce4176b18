"""A tuned model's space, learned from the training rows and their answers."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.encoding import Encoding
from knn_core.features.nca import learn_mixing, learn_weights
from knn_core.features.scaling import ScaledSpace, Space
from knn_core.row_order import sample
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
        self.scaled, self.width = ScaledSpace(training, Settings(clip=clip)), len(training.columns)
        rows = bounded_sample(training, seed)
        rows = replace(rows, values=self.scaled.place(rows.values))
        self.encoding = Encoding(rows)
        self.points, self._target, self._seed = self.encoding(rows.values), rows.target, seed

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


class LearnedSpace(Space):
    """Encoded columns, weighted and perhaps mixed. Its axes are not the table's columns."""

    def __init__(self, lessons: Lessons, settings: Settings) -> None:
        self.scaled, self._encoding = lessons.scaled, lessons.encoding
        self._norm = 2 if settings.metric == "euclidean" else 1
        learns = settings.recipe and settings.recipe.learns
        # A vector that weighs each axis, or a matrix that mixes them.
        transform = np.ones(lessons.points.shape[1])
        if learns != "scale":
            transform = lessons.mixing if learns == "mixing" else lessons.weights

        columns = self._encoding.column_of_axis
        power = (transform**2).reshape(len(columns), -1).sum(axis=1) * lessons.points.var(axis=0)
        weights = np.sqrt(np.bincount(columns, power, lessons.width))
        weights[weights < NEGLIGIBLE * weights.max()] = 0
        # (columns,) How much each column counts, from 0 (dropped) to 1 (the heaviest).
        self.column_weights = weights / (weights.max() or 1.0)
        self._axes = np.flatnonzero(weights[columns] if weights.any() else columns == 0)
        self._transform = transform[self._axes]

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        return self._encoding(self.scaled.place(values)).take(self._axes, axis=1)

    @staticmethod
    def _apply(encoded: np.ndarray, transform: np.ndarray) -> np.ndarray:
        # Not a BLAS product, whose rounding depends on a row's position: equal rows must stay equal.
        return encoded * transform if transform.ndim == 1 else np.einsum("ij,jk->ik", encoded, transform)

    def place(self, values: np.ndarray) -> np.ndarray:
        placed = np.empty((len(values), self._transform.shape[-1]))
        rows = max(BLOCK_CELLS // values.shape[1], 1000)
        for first in range(0, len(values), rows):
            block = slice(first, first + rows)
            placed[block] = self._apply(self._encoded(values[block]), self._transform)
        return placed

    def outside(self, values: np.ndarray) -> np.ndarray:
        return self.scaled.outside(values) & (self.column_weights > 0)

    def gaps(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(rows, columns) The distance that each column would cause alone.

        Mixed columns can strengthen or cancel one another, so each row's gaps are scaled by one factor
        to make them add up to its distance, as in any other space.
        """
        apart = self._encoded(rows) - self._encoded(query[None])
        columns = self._encoding.column_of_axis[self._axes]
        gaps = np.zeros(rows.shape)
        for column in np.unique(columns):
            alone = self._apply(apart[:, columns == column], self._transform[columns == column])
            gaps[:, column] = np.linalg.norm(alone, self._norm, axis=1)
        distances = np.linalg.norm(self._apply(apart, self._transform), self._norm, axis=1)
        together = np.linalg.norm(gaps, self._norm, axis=1)
        return gaps * (distances / np.where(together > 0, together, 1.0))[:, None]
