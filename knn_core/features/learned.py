"""The learned distance: a forest, learned axes and two estimates of the answer, blended into one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.base import Features, require
from knn_core.features.encoding import Encoding, outcomes, require_moderate
from knn_core.features.estimates import Boosting, KernelRidge
from knn_core.features.forest import Forest
from knn_core.features.nca import learn_projection
from knn_core.features.scaling import Scaling
from knn_core.recipe import Recipe
from knn_core.row_order import sample
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.search import Searchable
from knn_core.search.forest import ForestIndex, Placed, forest_term
from knn_core.settings import Settings

MOST_ROWS, MOST_CELLS = 50_000, 8_000_000
CELLS_PER_CATEGORY = 4  # it takes several axes
MOST_ESTIMATED_CLASSES = 32
WEIGHED_ROWS, WEIGHED_QUERIES = 200, 20


class Blend(NamedTuple):
    """The weight of each term of the squared distance. Tuning fits them, starting from these."""

    forest: float = 0.35
    axes: float = 0.2
    smooth: float = 0.9
    boosted: float = 0.3


def bounded_sample(training: Dataset, seed: int, most_rows: int, most_cells: int) -> Dataset:
    """Shuffled rows to learn from. Their number bounds the time that learning takes."""
    width = np.where(training.nominal, CELLS_PER_CATEGORY, 1).sum()
    return sample(training, min(most_rows, most_cells // width), seed)


@dataclass(frozen=True, eq=False)
class Learned(Features):
    """Its points are the rows' own values, which the index places a block at a time."""

    ranges: Scaling
    encoding: Encoding
    axes: np.ndarray  # the encoded axes that are projected
    projection: np.ndarray  # (axes, axes)
    forest: Forest
    smooth: KernelRidge
    boosted: Boosting
    blend: Blend

    def _terms(self, encoded: np.ndarray) -> list[np.ndarray]:
        """The coordinates of each term of the blend but the forest."""
        projected = _project(encoded, self.axes, self.projection)
        terms = projected, self.smooth.estimate(projected), self.boosted.estimate(encoded)
        return [term * np.sqrt(weight) for term, weight in zip(terms, self.blend[1:], strict=True)]

    def terms(self, rows: Dataset) -> list[np.ndarray]:
        """As the index sees them: the rows' weighted axes, smooth estimates and boosted estimates."""
        return self._terms(self.encoding.transform(rows.values))

    def _place(self, values: np.ndarray) -> Placed:
        encoded = self.encoding.transform(values)
        return Placed(np.hstack(self._terms(encoded)), self.forest.trees.leaves(encoded))

    def index(self, training: Dataset, settings: Settings) -> Searchable:
        return ForestIndex(training.values, self._place, 1 / self.forest.sizes, self.blend.forest)

    def outside(self, rows: Dataset) -> np.ndarray:
        return self.ranges.outside(rows)

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        """They add up to the squared distance.

        What trees add goes to the columns of the splits that parted the two rows. What the axes and the
        smooth estimate add goes to the columns by the distance that each would cause alone.
        """
        encoded = self.encoding.transform(np.vstack([query.values, rows.values]))
        own, others, columns = encoded[0], encoded[1:], self.encoding.columns
        axes, smooth, boosted = (((term[1:] - term[0]) ** 2).sum(axis=1) for term in self._terms(encoded))

        leaves = self.forest.trees.leaves(encoded)
        leaf_weights = 1 / self.forest.sizes[leaves[:, 0]]
        forest = forest_term(1 - leaf_weights @ (leaves[:, 1:] != leaves[:, :1]) / leaf_weights.sum())
        by_axis = _shared_out(
            self.blend.forest * forest, self.forest.trees.partings(own, others, leaf_weights)
        )
        alike = np.ones(len(self.boosted.trees.roots))
        by_axis += _shared_out(boosted, self.boosted.trees.partings(own, others, alike))

        alone, apart = np.zeros(rows.values.shape), (others - own)[:, self.axes]
        for column in np.unique(columns[self.axes]):
            its_own = columns[self.axes] == column
            alone[:, column] = ((apart[:, its_own] @ self.projection[its_own]) ** 2).sum(axis=1)
        parts = _shared_out(axes + smooth, alone)
        np.add.at(parts.T, columns, by_axis.T)
        return parts

    def column_weights(self, training: Dataset) -> np.ndarray:
        """From each column's mean part in the distance between two rows."""
        rows = sample(training, WEIGHED_ROWS)
        queries = (rows.take(slice(row, row + 1)) for row in range(min(WEIGHED_QUERIES, len(rows))))
        parts = np.sum([self.contributions(query, rows, Settings()) for query in queries], axis=(0, 1))
        return np.sqrt(parts / (parts.max() or 1.0))

    def check(self, training: Dataset) -> None:
        self.ranges.check(training)
        self.encoding.check(len(training.columns))
        require(self.axes, np.int64, None, below=len(self.encoding.columns))
        require_moderate(self.projection, np.float64, len(self.axes), len(self.axes))
        require_moderate(np.array(self.blend), np.float64, len(Blend._fields))
        if min(self.blend) <= 0:
            raise ValueError("a weight is not above 0")
        self.forest.check(len(self.encoding.columns))
        self.smooth.check(len(self.axes))
        self.boosted.check(len(self.encoding.columns))


def fit_learned(training: Dataset, settings: Settings, progress: Progress = no_progress) -> Learned:
    recipe, classifies = settings.recipe or Recipe(), training.classes is not None
    rows = bounded_sample(training, recipe.seed, MOST_ROWS, MOST_CELLS)
    encoding, points, part_of_axis = Encoding.fit(rows)
    answers = outcomes(rows, MOST_ESTIMATED_CLASSES)
    target = rows.target if classifies else answers[:, 0]
    axes, projection = learn_projection(points, target, part_of_axis, recipe.seed)
    progress(1 / 4)
    smooth = KernelRidge.fit(_project(points, axes, projection), answers)
    boosted = Boosting.fit(points, answers, recipe.seed, part_of(progress, 2, 4))
    forest = Forest.fit(points, answers, classifies, len(training), recipe.seed, part_of(progress, 3, 4))
    ranges, blend = Scaling.fit(training, Settings()), Blend(*recipe.blend)
    return Learned(ranges, encoding, axes, projection, forest, smooth, boosted, blend)


def _project(encoded: np.ndarray, axes: np.ndarray, projection: np.ndarray) -> np.ndarray:
    # Not a BLAS product, whose rounding depends on a row's position: equal rows must stay equal.
    return np.einsum("ij,jk->ik", encoded.take(axes, axis=1).astype(float), projection)


def _shared_out(totals: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """(rows, claimants) Each row's total, in proportion to its claims."""
    sums = claims.sum(axis=1)
    return claims * (totals / np.where(sums > 0, sums, 1.0))[:, None]
