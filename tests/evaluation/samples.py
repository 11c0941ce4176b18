"""Small seeded datasets."""

import numpy as np

from knn_core.dataset import Dataset
from knn_core.tables import built_in_table, read_table


def dating():
    name, data = built_in_table("dating")
    return read_table(data, name).dataset


def labelled(values, labels):
    classes, codes = np.unique(labels, return_inverse=True)
    return Dataset.from_numbers(np.array(values, float), codes.astype(np.int32), tuple(map(str, classes)))


def tied(rows=60, regression=False, seed=0):
    """Few distinct values, on different scales, so duplicates and ties abound."""
    random = np.random.default_rng(seed)
    values = random.integers(0, 4, (rows, 3)) * [1.0, 10, 300]
    noisy = values[:, 0] + random.normal(size=rows)
    return (
        Dataset.from_numbers(values, noisy, None)
        if regression
        else labelled(values, np.digitize(noisy, [1, 2]))
    )


def mixed(rows=240, regression=False, seed=0):
    """The answer follows a number with gaps and a category. Four columns are noise and one is constant."""
    random = np.random.default_rng(seed)
    number, colour = random.normal(size=rows), random.integers(0, 5, rows)
    signal = number + np.array([1, -1, 0, 1, -1])[colour]
    number[random.random(rows) < 0.02] = np.nan
    values = np.column_stack([number, colour, random.normal(size=(rows, 4)), np.ones(rows)])
    columns = ("number", "colour", "a", "b", "c", "d", "constant")
    categories = (None, tuple("vwxyz"), *[None] * 5)
    if regression:
        return Dataset(values, signal, None, columns, categories)
    return Dataset(values, (signal > 0).astype(np.int32), ("no", "yes"), columns, categories)


def shuffled(dataset, seed=1):
    return dataset.take(np.random.default_rng(seed).permutation(len(dataset)))


def rows_like(training, values):
    return training.with_values(np.array(values, float, ndmin=2))


def vote(model, values, ks):
    return model.vote(rows_like(model.training, values), ks=ks)[0]
