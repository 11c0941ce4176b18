"""Putting off the set-up, pooling rare categories and sharing votes change no answer."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.features import Scaling
from knn_core.model import voting
from knn_core.model.knn import KNN, Poll
from knn_core.model.pipeline import Model
from knn_core.search import Index, index, pools
from knn_core.settings import Settings

VOTES = [
    (classes, Settings(metric, weights, "none", balanced=weights == "distance"))
    for classes in (tuple("ABCDE"), None)
    for metric, weights in (("euclidean", "uniform"), ("manhattan", "distance"), ("cosine", "uniform"))
]


def dataset_of(rng, values, classes):
    target = rng.integers(0, len(classes), len(values)) if classes else rng.normal(size=len(values))
    return Dataset.from_numbers(values, target, classes)


TABLES = {
    "narrow": lambda rng: rng.normal(size=(400, 3)),
    "narrow with ties": lambda rng: rng.integers(0, 6, (400, 3)) / 7,
    "wide": lambda rng: rng.normal(size=(400, 30)),
    "wide with ties": lambda rng: rng.integers(0, 3, (400, 30)) / 7,
    "bits": lambda rng: rng.integers(0, 2, (400, 30)) * 1.0,
    "gaps": lambda rng: np.where(rng.random((400, 30)) < 0.2, np.nan, rng.normal(size=(400, 30))).repeat(
        2, 0
    ),
}


@pytest.mark.parametrize(("classes", "settings"), VOTES)
@pytest.mark.parametrize("table", TABLES)
def test_a_few_queries_get_the_same_bits_with_and_without_the_set_up(table, classes, settings):
    rng = np.random.default_rng(0)
    rows = dataset_of(rng, TABLES[table](rng), classes)
    training, queries = rows.take(slice(9, None)), rows.take(slice(11))
    prepared = Model.fit(training, settings)
    prepared.knn.prepare()
    point = prepared.features.transform(queries)[:1]
    for ask in (
        lambda model: (lambda answers, shares: (*answers, shares))(
            *model.vote(queries, ks=[1, 4, 9], with_shares=True)
        ),
        lambda model: model.knn.voters(point, 7),
        lambda model: model.knn.index.nearest_rows(point, 7),
    ):
        for found, expected in zip(ask(Model.fit(training, settings)), ask(prepared), strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("own_row", [None, 0])
@pytest.mark.parametrize("table", ["narrow", "narrow with ties"])
def test_one_search_gives_the_voters_and_several_polls(table, own_row):
    rng, polls = np.random.default_rng(0), [Poll([5], 1, True), Poll(range(1, 21))]
    rows = dataset_of(rng, TABLES[table](rng), tuple("ABC"))
    model, other = (Model.fit(rows, Settings(weights="distance", scaling="none")) for _ in range(2))
    other.knn.prepare()
    point, left_out = rows.values[:1] + 1e-3, None if own_row is None else np.array([own_row])
    voters, votes = model.knn.inquire(point, 5, own_row, polls)
    np.testing.assert_equal(voters, other.knn.voters(point, 5, own_row))
    np.testing.assert_equal(
        votes, [other.knn.predict(point, poll._replace(left_out=left_out)) for poll in polls]
    )


@pytest.mark.parametrize("table", ["narrow with ties", "wide", "bits"])
def test_the_set_up_waits_until_the_queries_pay_for_it(table):
    rng = np.random.default_rng(0)
    rows = dataset_of(rng, TABLES[table](rng), ("A", "B"))
    model, is_set_up = Model.fit(rows, Settings()), []
    for _ in range(30):
        model.vote(rows.take(slice(1)))
        is_set_up.append(model.knn.index.is_set_up)
    assert is_set_up[:3] == [False] * 3
    assert is_set_up[-1]


def test_a_large_table_is_not_copied_in_float64(monkeypatch):
    rng = np.random.default_rng(0)
    rows = dataset_of(rng, rng.normal(size=(60_000, 50)), ("A", "B"))
    queries = rows.take(slice(100))
    expected = Model.fit(rows, Settings()).vote(queries)[0]
    monkeypatch.setattr(index, "HELD_CELLS", 0)
    monkeypatch.setattr("knn_core.runtime.parallel._SLICE_CELLS", 20_000)
    tracemalloc.start()
    found = Model.fit(rows, Settings()).vote(queries)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * rows.values.nbytes
    np.testing.assert_array_equal(found.reach, expected.reach)


def uniform_codes(rng):
    return rng.integers(0, 150, 600)


def skewed_codes(rng):
    return rng.zipf(1.3, 600) % 400


CATEGORIES = {
    "two columns": ([uniform_codes, uniform_codes], []),
    "skewed": ([skewed_codes, skewed_codes, lambda rng: rng.integers(0, 2, 600)], []),
    "beside numbers": ([uniform_codes, skewed_codes], [lambda rng: rng.random(600)] * 2),
    "beside few values": ([uniform_codes], [lambda rng: rng.integers(1, 4, 600) / 3] * 2),
    "wide": ([lambda rng: rng.integers(0, 3000, 600)] * 18, [lambda rng: rng.integers(1, 3, 600)]),
}


@pytest.mark.parametrize(("classes", "settings"), VOTES)
@pytest.mark.parametrize("table", CATEGORIES)
def test_pools_vote_as_their_rows_do(table, classes, settings, monkeypatch):
    monkeypatch.setattr(pools, "_WORTH_SAVING", 0)
    rng, (nominal, numeric) = np.random.default_rng(0), CATEGORIES[table]
    values = np.column_stack([draw(rng) for draw in nominal + numeric]).astype(float)
    values[-30:] = values[-60:-30]
    queries, training = values[:90], dataset_of(rng, values[80:], classes)
    queries[:4, 0] = -1, 9999, 9999, 1e12
    mismatch = np.arange(values.shape[1]) < len(nominal)
    pooled, plain = (
        KNN(Index(training.values, settings.metric, mismatch, method), training, settings)
        for method in (None, "plain")
    )
    assert pooled.index.has_pools(25)

    poll = Poll([1, 3, 10, 25], 1 if classes else voting.NOBODY, True)
    for points, left_out in (queries, None), (None, None), (queries, np.arange(90)):
        (found, shares), (expected, its_shares) = (
            knn.predict(points, poll._replace(left_out=left_out)) for knn in (pooled, plain)
        )
        for ours, theirs in zip((*found, shares), (*expected, its_shares), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-12)
    np.testing.assert_array_equal(pooled.voters(queries[5:6], 25), plain.voters(queries[5:6], 25))
    if table != "wide" and settings.metric != "cosine":  # else rounding may order what is equally near
        np.testing.assert_array_equal(pooled.index.nearest_rows(None, 25), plain.index.nearest_rows(None, 25))


def test_rows_that_share_no_category_are_not_visited():
    rng, entries = np.random.default_rng(0), []
    rows = dataset_of(rng, rng.integers(0, 1000, (5000, 2)) * 1.0, ("A", "B"))
    rows = replace(rows, categories=(tuple(map(str, range(1000))),) * 2, kinds=())
    knn = KNN(Scaling.fit(rows, Settings()).index(rows, Settings()), rows, Settings())
    knn.search(None, 30, lambda found: entries.append(len(found.points)))
    assert sum(entries) < 15 * len(rows)


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_equal_queries_share_one_vote(leave_one_out, monkeypatch):
    rng, votes, classify = np.random.default_rng(0), [], voting.classify
    rows = dataset_of(rng, rng.integers(0, 2, (20_000, 3)) * 1.0, ("A", "B"))
    monkeypatch.setattr(
        voting, "classify", lambda found, *rest: (votes.append(len(found.queries)), classify(found, *rest))
    )
    Model.fit(rows, Settings()).vote(None if leave_one_out else rows)
    assert 8 <= sum(votes) < 200
