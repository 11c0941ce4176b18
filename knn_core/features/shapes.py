"""Bitmaps as points: their pixels, as in the book, or their shapes."""

from dataclasses import dataclass

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import PIXELS, SIDE, Strangeness
from knn_core.digits.shapes import SHAPE_AXES, shape_features
from knn_core.features.base import Features
from knn_core.features.reranking import Blend, RerankedIndex, ShapePoints
from knn_core.limits import CELLS
from knn_core.runtime.caching import shared
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import Index
from knn_core.settings import Settings

FAMILIAR_DISTANCE = 0.7  # few real characters are farther than this from every example
# With few examples to a class, the nearest include other classes that warping would match too readily.
_MANY = 100
_AMONG_MANY, _AMONG_FEW = Blend(shape=0.2, warped=1.6), Blend(shape=0.4, warped=1.0)
_BLOCK = 4_096  # bitmaps unpacked at once
_SPARE_SHAPES = 10_000  # kept besides those of the largest set allowed

# A shape depends on its bitmap alone, so folds, corrections and visitors share the work.
_known_shapes: dict[bytes, bytes] = shared({})


@dataclass(frozen=True, eq=False)
class _Bitmaps(Features):
    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        return np.ones((len(rows), 1))

    def check(self, training: Dataset) -> None:
        if not training.holds_bitmaps:
            raise ValueError("the training rows are not bitmaps")


@dataclass(frozen=True, eq=False)
class Pixels(_Bitmaps):
    def transform(self, rows: Dataset) -> np.ndarray:
        return np.unpackbits(rows.values, axis=1)


@dataclass(frozen=True, eq=False)
class Shapes(_Bitmaps):
    def transform(self, rows: Dataset) -> ShapePoints:
        return ShapePoints(_shapes_of(rows.values), rows.values)

    def index(self, training: Dataset, settings: Settings) -> RerankedIndex:
        by_shape = Index(_shapes_of(training.values), settings.metric)
        class_sizes = np.unique(training.target, return_counts=True)[1]
        blend = _AMONG_MANY if class_sizes.max() >= _MANY else _AMONG_FEW
        return RerankedIndex(by_shape, training.values, settings.metric, blend)


def fit_shapes(training: Dataset, settings: Settings, progress: Progress = no_progress) -> Features:
    """Nothing is learned. The shapes are computed now so that the wait has a progress bar."""
    _shapes_of(training.values, progress)
    return Shapes()


def strangeness_of(examples: Dataset) -> Strangeness:
    """The plain shape distance from each bitmap to the nearest of these, which guides the photo reader."""
    index = Index(_shapes_of(examples.values), "euclidean")
    return lambda bitmaps: index.nearest_rows(shape_features(bitmaps), 1)[0][:, 0]


def _shapes_of(bits: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
    """(rows, 128) float32, from packed bitmaps."""
    shapes = np.empty((len(bits), SHAPE_AXES), np.float32)
    for first in range(0, len(bits), _BLOCK):
        block, its_shapes = bits[first : first + _BLOCK], shapes[first : first + _BLOCK]
        keys = [row.tobytes() for row in block]
        known = list(map(_known_shapes.get, keys))
        is_new = np.array([shape is None for shape in known])
        its_shapes[~is_new] = np.frombuffer(b"".join(filter(None, known)), np.float32).reshape(-1, SHAPE_AXES)
        its_shapes[is_new] = shape_features(np.unpackbits(block[is_new], axis=1).reshape(-1, SIDE, SIDE))
        if len(_known_shapes) > CELLS.value // PIXELS + _SPARE_SHAPES:
            _known_shapes.clear()
        _known_shapes.update((keys[row], its_shapes[row].tobytes()) for row in np.flatnonzero(is_new))
        progress((first + len(block)) / len(bits))
    return shapes
