"""Bitmaps as points: their pixels, as in the book, or their shapes."""

from dataclasses import dataclass

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import SIDE
from knn_core.digits.shapes import shape_features
from knn_core.features.base import Features
from knn_core.settings import Settings


@dataclass(frozen=True, eq=False)
class Pixels(Features):
    def transform(self, rows: Dataset) -> np.ndarray:
        return np.unpackbits(rows.values, axis=1)

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        return np.ones((len(rows), 1))

    def check(self, training: Dataset) -> None:
        if not training.holds_bitmaps:
            raise ValueError("the training rows are not bitmaps")


@dataclass(frozen=True, eq=False)
class Shapes(Pixels):
    def transform(self, rows: Dataset) -> np.ndarray:
        return shape_features(super().transform(rows).reshape(-1, SIDE, SIDE))


def fit_shapes(training: Dataset, settings: Settings) -> Features:
    return Shapes()
