from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import fit_features
from knn_core.features.encoding import Encoding
from knn_core.features.nca import FORGIVENESS, vote_gradient
from knn_core.model.pipeline import Model
from knn_core.recipe import Recipe
from knn_core.settings import Settings
from tests.evaluation.samples import labelled, mixed, rows_like, shuffled, vote

LEARNED = Settings(weights="gaussian", recipe=Recipe())


@pytest.fixture(scope="module", params=[False, True], ids=["classes", "numbers"])
def model(request):
    return Model.fit(mixed(regression=request.param), LEARNED, 30)


def test_the_columns_parts_add_up_to_the_squared_distance(model):
    query = mixed(seed=1).values[0]
    query[1], query[2] = 5, np.nan  # a category that training never saw, and a gap
    row = rows_like(model.training, query)
    rows, distances = model.why(row).all_voters
    parts = model.features.contributions(row, model.training.take(rows), model.settings)
    assert parts.sum(axis=1) == pytest.approx(distances**2)
    assert (parts >= 0).all()
    assert not parts[:, -1].any()  # the constant column
    assert model.features.outside(row)[0, 1]


def test_a_row_is_answered_exactly_alike_alone_and_among_others(model):
    queries = mixed(40, seed=2).values
    together = vote(model, queries, [5])
    alone = [vote(model, query[None], [5]) for query in queries]
    assert np.array_equal(together.reach, [answers.reach[0] for answers in alone])
    assert np.array_equal(together.predicted, [answers.predicted[0] for answers in alone])


def test_the_order_of_the_training_rows_changes_nothing(model):
    queries = mixed(seed=2).values
    one, other = (vote(each, queries, [9]) for each in (model, Model.fit(shuffled(model.training), LEARNED)))
    assert np.array_equal(one.reach, other.reach)
    assert np.array_equal(one.predicted, other.predicted)


def test_a_training_row_is_at_no_distance_from_itself_and_can_be_left_out(model):
    row = model.training.take(slice(7, 8))
    rows, distances = model.why(row).all_voters
    assert (rows[0], distances[0]) == (7, 0)
    others = model.why(row, own_row=7).all_voters.rows
    assert 7 not in others
    assert rows[1] in others


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_distance_can_be_learned_from_a_few_rows(rows, regression):
    training = mixed(rows, regression)
    answers = vote(Model.fit(training, LEARNED), training.values, [1])
    assert answers.predicted.ravel().tolist() == training.target.tolist()


@pytest.mark.parametrize("unit", [1e-320, 1e-150, 1e150])
def test_extreme_numbers_are_learned_like_any_others(unit):
    numbers = np.arange(60.0)[:, None]
    model = Model.fit(labelled(numbers * unit, numbers[:, 0] >= 30), LEARNED)
    queries = np.array([[-1e300], [5 * unit], [55 * unit], [1e300]])
    assert vote(model, queries, [3]).predicted.ravel().tolist() == [0, 0, 1, 1]


def test_a_gap_can_tell_the_answer():
    values, labels = np.random.default_rng(0).integers(0, 3, (200, 2)).astype(float), np.arange(200) % 2
    values[labels == 1, 0] = np.nan
    model = Model.fit(labelled(values, labels), LEARNED)
    assert vote(model, np.array([[1.0, 1.0], [np.nan, 1.0]]), [9]).predicted.ravel().tolist() == [0, 1]


def test_small_categories_do_not_give_away_their_rows_answers():
    random = np.random.default_rng(0)
    codes, target = random.integers(0, 300, (900, 1)).astype(float), random.normal(size=900)
    rows = Dataset(codes, target, None, ("street",), (tuple(f"{code:03}" for code in range(300)),))
    encoding, points, _ = Encoding.fit(rows)
    assert np.corrcoef(encoding.transform(codes)[:, -1], target)[0, 1] > 0.4
    assert abs(np.corrcoef(points[:, -1], target)[0, 1]) < 0.1


def _edited(part, path, change):
    name, _, rest = path.partition(".")
    value = getattr(part, name)
    return replace(part, **{name: _edited(value, rest, change) if rest else change(value)})


def _first_set_to(value):
    return lambda array: np.append(np.array(value, array.dtype), array.ravel()[1:]).reshape(array.shape)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("forest.trees.children", np.zeros_like),  # a cycle
        ("forest.trees.children", _first_set_to(-1)),
        ("forest.trees.children", lambda children: _first_set_to(len(children) - 1)(children)),
        ("forest.trees.children", lambda children: _first_set_to(len(children) // 2)(children)),
        ("forest.trees.axes", _first_set_to(999)),
        ("forest.trees.roots", np.zeros_like),
        ("forest.trees.thresholds", lambda thresholds: thresholds[1:]),
        ("forest.sizes", _first_set_to(0)),
        ("boosted.trees.axes", _first_set_to(-1)),
        ("boosted.steps", lambda steps: steps[1:]),
        ("boosted.steps", _first_set_to(1e38)),
        ("smooth.landmarks", lambda landmarks: landmarks[:, 1:]),
        ("smooth.sharpness", lambda _: -1.0),
        ("encoding.columns", _first_set_to(999)),
        ("encoding.bounds", np.zeros_like),
        ("axes", _first_set_to(999)),
        ("projection", _first_set_to(np.nan)),
        ("blend", lambda blend: blend._replace(axes=-1.0)),
    ],
)
def test_edited_arrays_are_refused(model, path, change):
    model.features.check(model.training)
    with pytest.raises(ValueError, match=r"\w"):
        _edited(model.features, path, change).check(model.training)


@pytest.mark.parametrize(
    "fields",
    [
        {"blend": (1.0,) * 5},
        {"blend": (1, 1, 1, 0)},
        {"blend": (1, 1, np.nan, 1)},
        {"learns": "terms", "blend": (2,)},
        {"seed": -1},
    ],
)
def test_a_recipe_out_of_range_is_refused(fields):
    with pytest.raises(InputError, match="must be"):
        Recipe(**fields)


def test_the_columns_that_matter_weigh_most():
    training = mixed(400)
    weights = fit_features(training, LEARNED).column_weights(training)
    assert {training.columns[column] for column in np.argsort(weights)[-2:]} == {"number", "colour"}
    assert (weights.max(), weights[-1]) == (1, 0)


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
