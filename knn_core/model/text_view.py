"""Texts laid out in three dimensions: the directions along which their vectors differ most."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features import Features
from knn_core.model.views import Axis, principal_directions

# Centring would make the vectors dense, so it waits until they are down to this many axes.
FIRST_AXES = 12


class TextView:
    """Latent semantic analysis of a model's own vectors, so tuning shows in it."""

    def __init__(self, features: Features, training: Dataset, drawn: np.ndarray) -> None:
        from sklearn.utils.extmath import randomized_svd

        self._features, self._training, self._others = features, training, training
        vectors = features.transform(training.take(drawn)).vectors
        axes = randomized_svd(vectors, FIRST_AXES, n_iter=3, random_state=0)[2].T
        reduced = vectors @ axes
        main = axes @ principal_directions(reduced - reduced.mean(axis=0))[0]
        self._directions = np.pad(main, ((0, 0), (0, 3 - main.shape[1])))
        self.axes = [Axis(f"theme {number}") for number in (1, 2, 3)]

    def including(self, rows: Dataset) -> Self:
        """The same view, able to place the texts that only these rows hold."""
        view = copy(self)
        view._others = rows
        return view

    def place(self, values: np.ndarray, target: np.ndarray) -> np.ndarray:
        rows = self._training.with_values(values)
        # The terms of the training texts have been counted already.
        categories = tuple(
            known if known is None or values[:, column].max(initial=0) < len(known) else extended
            for column, (known, extended) in enumerate(
                zip(rows.categories, self._others.categories, strict=True)
            )
        )
        return self._features.transform(replace(rows, categories=categories)).vectors @ self._directions
