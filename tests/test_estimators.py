import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from knn_core import KNNClassifier, KNNRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [KNNClassifier(), KNNRegressor()])
def test_scikit_learn_protocol(estimator):
    outcomes = check_estimator(estimator, on_fail=None)
    assert [
        (check["check_name"], check["exception"]) for check in outcomes if check["status"] == "failed"
    ] == []


def test_the_books_first_example():
    model = KNNClassifier(3).fit([[1, 1.1], [1, 1], [0, 0], [0, 0.1]], list("AABB"))
    assert model.predict([[0, 0]]).tolist() == ["B"]


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_equally_near_rows_tie_the_same_way_in_either_order(order):
    model = KNNClassifier(1).fit(np.eye(2)[order], np.array(["A", "B"])[order])
    assert model.predict([[0, 0]]).tolist() == ["A"]
    assert model.predict_proba([[0, 0]])[0] == pytest.approx([0.5, 0.5])


def test_a_tied_vote_goes_to_the_nearest_member_and_is_the_argmax():
    model = KNNClassifier(2).fit([[1], [5]], ["B", "A"])
    shares = model.predict_proba([[0]])[0]
    assert model.predict([[0]]).tolist() == ["B"]
    assert shares.argmax() == 1
    assert shares == pytest.approx([0.5, 0.5])


def test_identical_rows_all_vote():
    model = KNNClassifier(3).fit(np.ones((10, 2)), list("AAABBBBBBB"))
    assert model.predict([[1, 1]]).tolist() == ["B"]
    assert model.predict_proba([[1, 1]])[0] == pytest.approx([0.3, 0.7])


@pytest.mark.parametrize("padding", [0, 99])
def test_large_offsets_lose_nothing(padding):
    rows = np.pad([[1700000003.0], [1700000001.0], [1700000000.0]], [(0, 0), (0, padding)])
    assert KNNClassifier(1).fit(rows[:2], ["A", "B"]).predict(rows[2:]).tolist() == ["B"]
    assert KNNClassifier(2).fit(rows[:2], ["A", "B"]).kneighbors(rows[2:])[0].tolist() == [[1, 3]]


def test_a_row_at_distance_zero_decides_alone():
    model = KNNClassifier(3, weights="distance").fit([[0], [1], [1.1]], list("ABB"))
    assert model.predict_proba([[0]]).tolist() == [[1, 0]]


def test_k_above_the_row_count_is_lowered_with_a_note():
    with pytest.warns(UserWarning, match="lowered from 9 to 3"):
        model = KNNRegressor(9).fit([[0], [1], [2]], [3, 6, 9])
    assert model.predict([[0]]).tolist() == [6]


@pytest.mark.parametrize(
    "bad", [{"n_neighbors": 0}, {"n_neighbors": 2.5}, {"metric": "chebyshev"}, {"weights": "x"}]
)
def test_a_bad_setting_is_quoted(bad):
    with pytest.raises(ValueError, match=repr(*bad.values())):
        KNNClassifier(**bad).fit([[0], [1], [2]], list("ABB"))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_neighbours_match_scikit_learn_where_nothing_ties(metric):
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(200, 5)), random.integers(0, 3, 200)
    ours, theirs = (
        kind(7, metric=metric).fit(rows, labels) for kind in (KNNClassifier, KNeighborsClassifier)
    )
    for queries in (random.normal(size=(30, 5)), None):
        assert np.allclose(ours.kneighbors(queries)[0], theirs.kneighbors(queries)[0])
        assert np.array_equal(ours.kneighbors(queries)[1], theirs.kneighbors(queries)[1])
