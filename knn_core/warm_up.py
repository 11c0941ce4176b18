"""Compile every kernel ahead of its first use. `python -m knn_core.warm_up` leaves them cached on disk."""

import numpy as np

from knn_core import search
from knn_core.dataset import TEXT, Dataset
from knn_core.digits.sets import built_in_digits
from knn_core.model.pipeline import Model
from knn_core.recipe import Recipe
from knn_core.settings import Settings


def warm_up() -> None:
    values = np.random.default_rng(0).random((100, 3))
    for classes in (("A", "B"), None):
        model = Model.fit(Dataset.from_numbers(values, np.arange(len(values)) % 2, classes), Settings())
        model.knn.prepare()
        model.vote(model.training)
        model.knn.voters(values[:1], 1)
    Model.fit(built_in_digits(), Settings()).vote(built_in_digits().take(slice(300)))
    search.warm_up()
    forest = Model.fit(model.training, Settings(weights="gaussian", recipe=Recipe()))
    forest.why(model.training.take(slice(1)))


def warm_up_text() -> None:
    """Apart from the rest, since it loads scikit-learn: 50 MB that a server without texts never needs."""
    values, target = np.arange(2.0)[:, None], np.arange(2, dtype=np.int32)
    texts = Dataset(values, target, ("A", "B"), ("text",), (("one", "two"),), kinds=(TEXT,))
    Model.fit(texts, Settings(recipe=Recipe("terms"))).vote(texts)


if __name__ == "__main__":
    warm_up()
    warm_up_text()
