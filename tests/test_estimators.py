import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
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
    "bad",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"metric": "chebyshev"},
        {"metric": len},
        {"p": 3},
        {"weights": "gaussian"},
        {"weights": len},
        {"algorithm": "x"},
        {"leaf_size": 0},
        {"n_jobs": "all"},
    ],
)
def test_a_bad_setting_is_named_and_quoted(bad):
    with pytest.raises(ValueError, match=f"^{''.join(bad)} must .* {bad[''.join(bad)]!r}"):
        KNNClassifier(**bad).fit([[0], [1], [2]], list("ABB"))


def test_weights_for_columns_are_refused():
    with pytest.raises(ValueError, match=r"metric_params .* 'w'"):
        KNNClassifier(1, metric_params={"w": [2]}).fit([[0]], ["A"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize(
    "params",
    [
        {"algorithm": "brute", "leaf_size": 5, "n_jobs": -1, "weights": None},
        {"p": 1},
        {"metric": "l2", "p": 1, "weights": "distance"},
        {"metric": "cityblock"},
        {"metric": "cosine", "weights": "distance"},
    ],
)
def test_scikit_learn_code_gives_the_same_where_nothing_ties(params, form):
    random = np.random.default_rng(0)
    rows, labels = form(random.normal(size=(200, 5))), random.integers(0, 2, 200)
    ours, theirs = (kind(7, **params).fit(rows, labels) for kind in (KNNClassifier, KNeighborsClassifier))
    for queries in (form(random.normal(size=(30, 5))), sparse.csr_array(random.normal(size=(3, 5))), None):
        same = (
            queries if queries is None else form(queries.toarray() if sparse.issparse(queries) else queries)
        )
        assert np.allclose(ours.kneighbors(queries)[0], theirs.kneighbors(same)[0])
        assert np.array_equal(ours.kneighbors(queries)[1], theirs.kneighbors(same)[1])
        assert np.allclose(ours.predict_proba(queries), theirs.predict_proba(same))
        assert np.array_equal(ours.predict(queries), theirs.predict(same))
        for mode in "connectivity", "distance":
            graphs = ours.kneighbors_graph(queries, 3, mode), theirs.kneighbors_graph(same, 3, mode)
            assert np.allclose(graphs[0].toarray(), graphs[1].toarray())


def test_texts_go_through_a_vectoriser():
    texts, labels = ["win a prize", "a cash prize", "see you at lunch", "lunch at one"], list("SSHH")
    model = make_pipeline(TfidfVectorizer(), KNNClassifier(1, "cosine")).fit(texts, labels)
    assert model.predict(["free prize", "late lunch"]).tolist() == ["S", "H"]


@pytest.mark.parametrize(
    "change", [{"n_neighbors": 9}, {"p": 1}, {"metric": "cosine"}, {"weights": "distance"}]
)
def test_parameters_set_after_fitting_count(change):
    random = np.random.default_rng(0)
    rows, numbers = random.normal(size=(50, 3)), random.normal(size=50)
    model = KNNRegressor().fit(rows, numbers)
    before, after = model.predict(None), model.set_params(**change).predict(None)
    assert np.array_equal(after, KNNRegressor(**change).fit(rows, numbers).predict(None))
    assert not np.array_equal(after, before)


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["pear", "fig", "pear", "", "无花果", "fig"])[::-1],
        np.array([3, -1, 3, 0, 2**40, -1], ">i8"),
        np.array([True, False] * 3),
        np.array([0.0, -0.0, 2, 2, 1, 1]),
        pd.Series(list("bacbac")),
        pd.Series(list("bacbac"), dtype="category"),
    ],
)
def test_labels_come_back_as_they_were_given(labels):
    model = KNNClassifier(1).fit(np.eye(6), labels)
    assert model.classes_.tolist() == sorted(set(labels.tolist()))
    assert model.predict(np.eye(6)).tolist() == labels.tolist()


def test_a_row_without_a_label_is_refused():
    with pytest.raises(ValueError, match="needs a label"):
        KNNClassifier(1).fit(np.eye(2), pd.Series(["A", None]))
