from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from knn_core import KNNClassifier, sweep_k
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, run_study
from knn_core.evaluation.splits import splits
from knn_core.evaluation.sweep import sweep
from knn_core.search import Index
from knn_core.settings import Settings
from knn_core.tables import read_table
from tests import oracle
from tests.evaluation.samples import dating, labelled, mixed, shuffled, tied

PLANS = [
    Plan(folds=4),
    Plan(folds=3, repeats=2),
    Plan("holdout"),
    Plan("first"),
    Plan("loo"),
    Plan("textbook"),
    Plan("file", file_rows=15),
]


def answered_one_by_one(dataset, plan, k, weights):
    for train, test in splits(dataset, plan):
        seen = dataset.values if plan.kind == "textbook" else dataset.values[train]
        scaled = (dataset.values - seen.min(axis=0)) / np.ptp(seen, axis=0)
        for row in test:
            others = train[train != row]
            asked = scaled[others], dataset.target[others], scaled[row], k, "euclidean", weights
            yield oracle.regress(*asked) if dataset.classes is None else oracle.classify(*asked)[0]


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("plan", PLANS, ids=Plan.describe)
def test_a_sweep_equals_fitting_each_k_separately(plan, weights, regression):
    dataset, ks = tied(regression=regression), [1, 2, 5, 12]
    result = sweep(dataset, plan, Settings(weights=weights), ks)
    assert result.tested == plan.tested(len(dataset))
    for k in ks:
        assert result.at(k) == pytest.approx(list(answered_one_by_one(dataset, plan, k, weights)))


@pytest.mark.parametrize(
    ("plan", "settings", "ks", "errors"),
    [
        (Plan("textbook"), Settings(), [4, 8, 12, 16, 20], [31, 30, 30, 33, 32]),
        (Plan("first", share=0.5), Settings(), range(1, 9), [38, 38, 34, 32, 34, 29, 30, 31]),
        (Plan("first", share=0.5), Settings(scaling="none"), [4], [109]),
        (Plan("first", share=0.5), Settings("manhattan"), [4, 10], [33, 30]),
    ],
)
def test_the_known_figures_of_the_dating_data(plan, settings, ks, errors):
    assert sweep(dating(), plan, settings, ks).errors == errors


def test_leave_one_out_on_a_table_full_of_ties(reference):
    cars = read_table((reference / "tables" / "car.data").read_bytes(), "car.data").dataset
    assert sweep(cars, Plan("loo"), Settings(), [1, 5]).errors == [109, 109]


@pytest.mark.parametrize("make", [tied, mixed])
@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("plan", [Plan(), Plan("holdout"), Plan("loo")], ids=Plan.describe)
def test_the_order_of_the_rows_changes_nothing(make, regression, plan):
    dataset = make(regression=regression)
    one, other = (run_study(each, Job(plan=plan)) for each in (dataset, shuffled(dataset)))
    assert one.curve.values.tolist() == other.curve.values.tolist()
    assert one.training.tolist() == other.training.tolist()
    assert (one.sentences, one.warnings) == (other.sentences, other.warnings)


def test_renaming_the_classes_changes_no_fold():
    dataset = dating()
    renamed = replace(dataset, target=(dataset.target + 1) % 3)
    assert sweep_k(dataset.values, dataset.target).errors == sweep_k(renamed.values, renamed.target).errors


def test_a_class_with_one_row_and_a_k_above_the_training_rows():
    study = run_study(labelled(np.arange(10)[:, None], [*"AAAAABBBBC"]), Job(range(1, 10), Plan(folds=5)))
    assert study.sweep.ks == list(range(1, 9))
    assert "k was lowered from 9 to 8" in study.notes[0]
    assert "'C' has a single row" in study.notes[1]


def test_two_rows_are_enough():
    study = run_study(labelled([[0], [1]], ["A", "B"]), Job())
    assert (study.sweep.ks, study.sweep.errors) == ([1], [2])
    assert "lowered from 10 to 2" in study.notes[1]


def test_a_test_file_may_hold_new_classes_and_rows_without_an_answer():
    training = labelled([[0], [1], [9]], [*"AAB"])
    test = replace(
        training, values=np.array([[0.0], [8], [8], [5]]), target=np.array([0, 1, 2, -1], np.int32)
    )
    study = run_study(training, Job([1]), replace(test, classes=("A", "B", "new")))
    assert (study.sweep.tested, study.sweep.errors) == (3, [1])
    assert study.confusion(1) == (["A", "B", "new"], [[1, 0, 0], [0, 1, 0], [0, 1, 0]])


def test_a_remembered_study_searches_only_for_what_is_new(monkeypatch):
    dataset, slots, built = dating(), {}, []

    def remember(slot, key, compute):
        if slot not in slots or slots[slot][0] != key:
            slots[slot] = key, compute()
        return slots[slot][1]

    run_study(dataset, Job(), remember=remember)
    monkeypatch.setattr(
        "knn_core.features.scaling.Index", lambda *given, **more: built.append(given) or Index(*given, **more)
    )
    run_study(dataset, Job(score="macro-f1"), remember=remember)
    assert built == []
    run_study(dataset, Job(compare=("metric",)), remember=remember)
    assert [metric for _, metric, _ in built] == ["manhattan"] * 10


def test_sweep_k_takes_arrays_as_given_like_the_estimators():
    values, labels = load_wine(return_X_y=True)
    folds = KFold(5, shuffle=True, random_state=0)
    delivered = np.count_nonzero(cross_val_predict(KNNClassifier(13), values, labels, cv=folds) != labels)
    assert sweep_k(values, labels, [13], folds).errors == [delivered]
    assert sweep_k(values, labels, [13], folds, scaling="minmax").errors[0] < delivered / 4


def test_a_sweep_too_large_to_hold_is_refused_before_any_search(monkeypatch):
    monkeypatch.setenv("KNN_MAX_CELLS", "1000")
    monkeypatch.delattr("knn_core.features.scaling.Index")
    with pytest.raises(InputError, match="60 answers at 20 values of k is over the limit"):
        run_study(tied(regression=True), Job())


@pytest.mark.parametrize("cv", [KFold(5), ShuffleSplit(4, test_size=50, random_state=0)])
def test_sweep_k_agrees_with_a_grid_search_where_nothing_ties(cv):
    values = np.random.default_rng(0).normal(size=(200, 3)) * [1, 50, 3]
    labels = np.where(values[:, 0] * values[:, 2] > 0, "same", "other")
    pipeline, ks = make_pipeline(MinMaxScaler(), KNeighborsClassifier()), [1, 3, 9]
    grid = GridSearchCV(pipeline, {"kneighborsclassifier__n_neighbors": ks}, cv=cv).fit(values, labels)
    result = sweep_k(pd.DataFrame(values), pd.Series(labels), ks, cv, scaling="minmax")
    assert result.errors == pytest.approx(200 * (1 - grid.cv_results_["mean_test_score"]))
    assert result.best_k == ks[np.argmin(result.errors)]


def test_sweep_k_takes_every_kind_of_splitter():
    dataset = dating()
    values, labels, halves = dataset.values, dataset.target, np.repeat([0, -1], 500)
    assert sweep_k(values, labels, [4], PredefinedSplit(halves), scaling="minmax").errors == [32]
    assert sweep_k(values, labels, [4], [(range(500, 1000), range(500))], scaling="minmax").errors == [32]
    assert sweep_k(values, labels, [4], GroupKFold(2), groups=halves).tested == 1000
    left_out = sweep(dataset, Plan("loo"), Settings(), [4])
    assert sweep_k(values, labels, [4], LeaveOneOut(), scaling="minmax").errors == left_out.errors


def test_sweep_k_takes_fractions_for_regression_and_the_smallest_of_equal_ks():
    result = sweep_k([[0], [1], [2], [3]], [0.5] * 4, [3, 1, 2], cv=4)
    assert (result.ks, result.errors, result.rmse, result.best_k) == ([1, 2, 3], None, [0, 0, 0], 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ks": [0]}, "from 1 up"),
        ({"ks": []}, "at least one k"),
        ({"ks": [201]}, "limit of 200"),
        ({"cv": "five"}, "number of folds"),
        ({"cv": []}, "no splits"),
        ({"y": [1, 2]}, r"\(3, 1\) and \(2,\)"),
        ({"y": [1, np.nan, 2]}, "row 1"),
        ({"y": ["a", None, "b"]}, "missing answer"),
        ({"X": [[0], ["tall"], [2]]}, "table of numbers"),
        ({"X": [[0], [1], [np.inf]]}, "row 2"),
    ],
)
def test_sweep_k_names_what_is_wrong(change, cause):
    with pytest.raises(InputError, match=cause):
        sweep_k(**{"X": [[0], [1], [2]], "y": [0, 1, 1]} | change)
