import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.features import fit_features
from knn_core.model.pipeline import Model
from knn_core.settings import SCALINGS, Settings
from tests.evaluation.samples import rows_like, vote


def numbers(rows):
    return Dataset.from_numbers(np.array(rows, float), np.zeros(len(rows)), None)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_constant_column_adds_nothing(scaling):
    training = Dataset.from_numbers(np.array([[0.0, 5], [1, 5], [9, 5]]), np.array([0, 0, 1]), ("A", "B"))
    answers = vote(Model.fit(training, Settings(scaling=scaling)), np.array([[9.0, 5], [9, 1e12]]), [1])
    assert answers.predicted.ravel().tolist() == [1, 1]
    assert answers.reach.ravel().tolist() == [0, 0]


@pytest.mark.parametrize(("scaling", "expected"), [("minmax", 1.5), ("standard", 2), ("none", 8)])
def test_scalings(scaling, expected):
    features = fit_features(numbers([[2], [6]]), Settings(scaling=scaling))
    assert features.scaled(np.array([[8.0]])).item() == pytest.approx(expected)


def test_a_missing_number_becomes_the_training_median():
    features = fit_features(numbers([[0, np.nan], [1, np.nan], [np.nan, np.nan], [10, np.nan]]), Settings())
    assert features.scaled(np.array([[np.nan, 3]])).tolist() == [[0.1, 0]]


def test_values_beyond_the_range_are_flagged_and_clipped_on_request():
    queries = np.array([[-5.0], [5], [20], [np.nan]])
    features = fit_features(numbers([[0], [10]]), Settings(clip=True))
    assert features.outside(numbers(queries)).ravel().tolist() == [True, False, True, False]
    assert features.scaled(queries).ravel().tolist() == [0, 0.5, 1, 0.5]


@pytest.mark.parametrize("clip", [False, True])
def test_categories_differ_by_one_and_an_unseen_one_differs_from_all(clip):
    training = Dataset(np.array([[0.0], [2]]), np.zeros(2), None, ("colour",), (("blue", "green", "red"),))
    model = Model.fit(training, Settings(clip=clip))
    queries = np.array([[0.0], [1], [3]])
    assert vote(model, queries, [1, 2]).reach.tolist() == [[0, 1], [1, 1], [1, 1]]
    assert model.features.outside(rows_like(training, queries)).ravel().tolist() == [False, True, True]
