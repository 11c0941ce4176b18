import numpy as np
import pytest

from knn_core.features import fit_features
from knn_core.features.nca import FORGIVENESS, vote_gradient
from knn_core.model.pipeline import Model
from knn_core.recipe import LEARNED
from knn_core.settings import Recipe, Settings
from tests.evaluation.samples import mixed, rows_like, vote


@pytest.mark.parametrize("learns", LEARNED)
@pytest.mark.parametrize(("metric", "norm"), [("euclidean", 2), ("manhattan", 1)])
def test_the_parts_of_tuned_features_add_up_to_the_distance(learns, metric, norm):
    training, query = mixed(), mixed(seed=1).values[0]
    query[1] = 5  # a category that training never saw
    model, row = Model.fit(training, Settings(metric, recipe=Recipe(learns)), 9), rows_like(training, query)
    rows, distances = model.why(row).all_voters
    parts = model.features.contributions(row, training.take(rows), model.settings)
    assert parts.shape == (len(rows), len(training.columns))
    assert parts.sum(axis=1) / parts.sum() == pytest.approx(distances**norm / np.sum(distances**norm))
    assert not parts[:, -1].any()
    assert model.features.outside(row)[0, 1]


def test_a_row_lies_in_exactly_the_same_place_alone_as_among_others():
    training = mixed()
    features = fit_features(training, Settings(recipe=Recipe("mixing")))
    assert np.array_equal(
        features.transform(training),
        [features.transform(rows_like(training, row))[0] for row in training.values],
    )


@pytest.mark.parametrize("learns", LEARNED)
def test_features_can_be_learned_from_one_row(learns):
    training = mixed(1)
    answers = vote(Model.fit(training, Settings(recipe=Recipe(learns))), mixed(3).values, [1])
    assert answers.predicted.ravel().tolist() == [training.target[0]] * 3


@pytest.mark.parametrize("regression", [False, True])
def test_the_gradient_of_the_smooth_vote_matches_its_loss(regression):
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
    assert np.sum(vote_gradient(points, target) * nudge) == pytest.approx(measured, rel=1e-4)
