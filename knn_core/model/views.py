"""Ways to lay a table's rows out in up to three dimensions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from knn_core.dataset import DATE, Dataset
from knn_core.features import Scaling
from knn_core.features.relevance import telling_scores
from knn_core.model.pipeline import Model
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import Settings

MOST_DRAWN = 5_000
JITTER = 0.22
MOST_CATEGORIES = 30
GRID_SIDE = 120
GRID_MARGIN = 0.04


class Axis(NamedTuple):
    title: str
    categories: tuple[str, ...] | None = None
    days: tuple[float, float] | None = None  # for dates: the first and the last


class View(Protocol):
    axes: list[Axis]

    def place(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        """(rows, axes) Where to draw each row."""


def telling_columns(sample: Dataset) -> list[int]:
    """All columns, the most telling first. Up to three need no choosing, and keep their order."""
    if len(sample.columns) <= 3:
        return list(range(len(sample.columns)))
    crowded = [
        len(categories or ()) > MOST_CATEGORIES for categories in sample.categories
    ]  # unreadable as an axis
    return np.lexsort([-telling_scores(sample), np.array(crowded)]).tolist()


def _axis(dataset: Dataset, space: Scaling, column: int) -> Axis:
    days = (space.low[column], space.high[column]) if dataset.kinds[column] == DATE else None
    return Axis(dataset.columns[column], dataset.categories[column], days)


class ColumnView:
    """The rows in their own units. A single column is drawn against the target."""

    def __init__(self, dataset: Dataset, space: Scaling, columns: Sequence[int]) -> None:
        self._columns, self._space = list(columns), space
        self.axes = [_axis(dataset, space, column) for column in columns]
        if len(columns) == 1:
            self.axes.append(Axis(dataset.target_name, dataset.classes))

    def place(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        values = self._space.filled(values)
        places = np.column_stack([values[:, self._columns], target])[:, : len(self.axes)]
        # Rows of one category would hide each other, so each is moved a little, by its own content.
        content = np.round(np.sin(values * np.sqrt(np.arange(2, values.shape[1] + 2))).sum(axis=1), 9)
        for number, axis in enumerate(self.axes):
            if axis.categories is not None:
                places[:, number] += JITTER * np.sin(content * 1000 * (number + 1.7))
        return places


class PrincipalView:
    """The three directions along which the scaled rows differ most (PCA)."""

    def __init__(self, sample: Dataset, space: Scaling) -> None:
        self._space, self._nominal = space, sample.nominal
        self._common_categories = []
        for column in np.flatnonzero(self._nominal):
            codes, counts = np.unique(sample.values[:, column], return_counts=True)
            self._common_categories.append(
                (column, codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
            )
        numbers = self._as_numbers(sample.values)
        self._centre = numbers.mean(axis=0)
        self._directions, shares = principal_directions(numbers - self._centre)
        self.axes = [Axis(f"PC{number} ({share:.0%})") for number, share in enumerate(shares, 1)]

    def _as_numbers(self, values: np.ndarray) -> np.ndarray:
        # One column per category, at a height that puts different categories 1 apart.
        flags = [(values[:, [column]] == codes) * 0.5**0.5 for column, codes in self._common_categories]
        return np.hstack([self._space.scaled(values)[:, ~self._nominal], *flags])

    def place(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        return (self._as_numbers(values) - self._centre) @ self._directions


def principal_directions(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The three main directions (columns, 3), and the share of the variance along each."""
    from sklearn.utils.extmath import randomized_svd

    _, strengths, directions = randomized_svd(centred, 3, random_state=0)
    return directions.T, strengths**2 / (np.sum(centred**2) or 1)


class Regions(NamedTuple):
    xs: np.ndarray
    ys: np.ndarray
    answers: np.ndarray  # (ks, ys, xs)


def decision_regions(
    dataset: Dataset,
    columns: Sequence[int],
    settings: Settings,
    ks: Sequence[int],
    progress: Progress = no_progress,
) -> Regions:
    """The answers over a grid, from a model that knows only these two numeric columns."""
    pair = dataset.take_columns(list(columns))
    bounds = Scaling.fit(pair, Settings())
    margin = np.where(bounds.high > bounds.low, (bounds.high - bounds.low) * GRID_MARGIN, 1)
    xs, ys = np.linspace(bounds.low - margin, bounds.high + margin, GRID_SIDE).T
    grid = np.column_stack([np.tile(xs, GRID_SIDE), np.repeat(ys, GRID_SIDE)])
    predicted = Model.fit(pair, settings).vote(pair.with_values(grid), progress, ks=ks)[0].predicted
    return Regions(xs, ys, predicted.T.reshape(len(ks), GRID_SIDE, GRID_SIDE))
