import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.features import fit_space
from knn_core.features.nca import FORGIVENESS, vote_slope
from knn_core.model.pipeline import Model
from knn_core.settings import LEARNED, SCALINGS, Recipe, Settings
from tests.evaluation.samples import mixed


def numbers(rows):
    return Dataset.from_numbers(np.array(rows, float), np.zeros(len(rows)), None)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_constant_column_adds_nothing(scaling):
    training = Dataset.from_numbers(np.array([[0.0, 5], [1, 5], [9, 5]]), np.array([0, 0, 1]), ("A", "B"))
    answers = Model(training, Settings(scaling=scaling)).predict(np.array([[9.0, 5], [9, 1e12]]), [1])
    assert answers.predicted.ravel().tolist() == [1, 1]
    assert answers.reach.ravel().tolist() == [0, 0]


@pytest.mark.parametrize(("scaling", "expected"), [("minmax", 1.5), ("standard", 2), ("none", 8)])
def test_scalings(scaling, expected):
    space = fit_space(numbers([[2], [6]]), Settings(scaling=scaling))
    assert space.place(np.array([[8.0]])).item() == pytest.approx(expected)


def test_a_missing_number_becomes_the_training_median():
    space = fit_space(numbers([[0, np.nan], [1, np.nan], [np.nan, np.nan], [10, np.nan]]), Settings())
    assert space.place(np.array([[np.nan, 3]])).tolist() == [[0.1, 0]]


def test_values_beyond_the_range_are_flagged_and_clipped_on_request():
    queries = np.array([[-5.0], [5], [20], [np.nan]])
    space = fit_space(numbers([[0], [10]]), Settings(clip=True))
    assert space.outside(queries).ravel().tolist() == [True, False, True, False]
    assert space.place(queries).ravel().tolist() == [0, 0.5, 1, 0.5]


@pytest.mark.parametrize("clip", [False, True])
def test_categories_differ_by_one_and_an_unseen_one_differs_from_all(clip):
    training = Dataset(np.array([[0.0], [2]]), np.zeros(2), None, ("colour",), (("blue", "green", "red"),))
    model = Model(training, Settings(clip=clip))
    queries = np.array([[0.0], [1], [3]])
    assert model.predict(queries, [1, 2]).reach.tolist() == [[0, 1], [1, 1], [1, 1]]
    assert model.space.outside(queries).ravel().tolist() == [False, True, True]


@pytest.mark.parametrize("learns", LEARNED)
@pytest.mark.parametrize(("metric", "norm"), [("euclidean", 2), ("manhattan", 1)])
def test_the_gaps_of_a_tuned_space_add_up_to_the_distance(learns, metric, norm):
    training, query = mixed(), mixed(seed=1).values[0]
    query[1] = 5  # a category that training never saw
    model = Model(training, Settings(metric, recipe=Recipe(learns)))
    rows, distances = model.voters(model.neighbours(query, 9), 9)
    gaps = model.space.gaps(query, training.values[rows])
    assert gaps.shape == (len(rows), len(training.columns))
    assert np.linalg.norm(gaps, norm, axis=1) == pytest.approx(distances)
    assert not gaps[:, -1].any()
    assert model.space.outside(query[None])[0, 1]


def test_a_row_lies_in_exactly_the_same_place_alone_as_among_others():
    training = mixed()
    space = fit_space(training, Settings(recipe=Recipe("mixing")))
    assert np.array_equal(
        space.place(training.values), [space.place(row[None])[0] for row in training.values]
    )


@pytest.mark.parametrize("learns", LEARNED)
def test_a_space_can_be_learned_from_one_row(learns):
    training = mixed(1)
    answers = Model(training, Settings(recipe=Recipe(learns))).predict(mixed(3).values, [1])
    assert answers.predicted.ravel().tolist() == [training.target[0]] * 3


@pytest.mark.parametrize("regression", [False, True])
def test_the_slope_of_the_smooth_vote_matches_its_loss(regression):
    random = np.random.default_rng(0)
    points, nudge = random.normal(size=(2, 30, 3))
    target = random.normal(size=30) if regression else random.integers(0, 3, 30)

    def loss(points):
        shares = np.exp(-((points[:, None] - points) ** 2).sum(axis=2)) * (1 - np.eye(30))
        shares /= shares.sum(axis=1, keepdims=True)
        if regression:
            return np.mean((shares @ target - target) ** 2) / 2
        return -np.log((shares * (target == target[:, None])).sum(axis=1) + FORGIVENESS).mean()

    measured = (loss(points + 1e-6 * nudge) - loss(points - 1e-6 * nudge)) / 2e-6
    assert np.sum(vote_slope(points, target) * nudge) == pytest.approx(measured, rel=1e-4)
