import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.features import Features
from knn_core.model.knn import Poll
from knn_core.model.pipeline import Model
from knn_core.settings import Settings
from tests import oracle
from tests.evaluation.samples import vote

KS = [1, 2, 3, 5, 8, 60]


def tie_heavy_case(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 4, (random.integers(2, 50), random.integers(1, 4))) * 0.1
    settings = Settings(
        metric=("euclidean", "manhattan")[seed % 2],
        weights=("uniform", "distance")[seed // 2 % 2],
        balanced=seed % 3 == 0,
    )
    return random, rows, random.integers(0, 8, (12, rows.shape[1])) * 0.05, settings


def asked_then_left_out(answer, rows, targets, queries, *rules):
    """The oracle's answer for each query, then for each row from all the others."""
    asked = [answer(rows, targets, query, *rules) for query in queries]
    return asked + [
        answer(np.delete(rows, i, 0), np.delete(targets, i), row, *rules) for i, row in enumerate(rows)
    ]


@pytest.mark.parametrize("seed", range(24))
def test_classes_follow_the_rules_for_queries_and_left_out_rows(seed):
    random, rows, queries, settings = tie_heavy_case(seed)
    labels = random.integers(0, 4, len(rows))
    model = Model.fit(Dataset.from_numbers(rows, labels, tuple("ABCD")), settings, features=Features())
    rules = (settings.metric, settings.weights, settings.balanced)
    asked, own = vote(model, queries, KS), model.knn.predict(None, Poll(KS))[0]

    for j, k in enumerate(KS):
        expected = asked_then_left_out(oracle.classify, rows, labels, queries, k, *rules)
        winners, shares, ties = zip(*expected, strict=True)
        assert [*asked.predicted[:, j], *own.predicted[:, j]] == list(winners)
        assert [*asked.share[:, j], *own.share[:, j]] == pytest.approx(shares, rel=1e-6)
        assert [*asked.tied[:, j], *own.tied[:, j]] == list(ties)


@pytest.mark.parametrize("seed", range(12))
def test_regression_is_the_mean_of_the_same_voters(seed):
    random, rows, queries, settings = tie_heavy_case(seed)
    numbers = random.normal(size=len(rows))
    model = Model.fit(Dataset.from_numbers(rows, numbers, None), settings, features=Features())
    rules = (settings.metric, settings.weights)
    asked, own = vote(model, queries, KS), model.knn.predict(None, Poll(KS))[0]

    for j, k in enumerate(KS):
        expected = asked_then_left_out(oracle.regress, rows, numbers, queries, k, *rules)
        assert [*asked.predicted[:, j], *own.predicted[:, j]] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("scaling", ["minmax", "standard", "none"])
@pytest.mark.parametrize("seed", range(4))
def test_row_order_does_not_change_a_single_bit(seed, scaling):
    random, rows, queries, _ = tie_heavy_case(seed)
    dataset = Dataset.from_numbers(rows, random.normal(size=len(rows)), None)
    settings = Settings(weights="distance", scaling=scaling)
    shuffled = dataset.take(random.permutation(len(rows)))
    first, second = (vote(Model.fit(data, settings), queries, KS).predicted for data in (dataset, shuffled))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("seed", range(6))
def test_voters_are_listed_row_by_row(seed):
    _, rows, _, settings = tie_heavy_case(seed)
    model = Model.fit(Dataset.from_numbers(rows, np.zeros(len(rows)), None), settings, features=Features())
    for k in (1, 3, 8):
        assert set(model.knn.voters(rows[:1], k).rows) == set(
            oracle.voters(rows, rows[0], k, settings.metric, "uniform")[0]
        )
        others = oracle.voters(rows[1:], rows[0], k, settings.metric, "uniform")[0] + 1
        assert set(model.knn.voters(rows[:1], k, own_row=0).rows) == set(others)
