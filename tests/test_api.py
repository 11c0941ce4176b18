import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import knn_core
from knn_core import TableClassifier, TableRegressor
from knn_core.errors import InputError
from tests.model.saved import entries_of, loans

TRAIN, NEW = loans(), loans(50, seed=1)


def test_a_frame_and_its_file_give_one_model(tmp_path):
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    NEW.to_csv(tmp_path / "new.csv", index=False)
    of_file, of_frame = (knn_core.fit(data, drop="noise") for data in (tmp_path / "train.csv", TRAIN))
    assert of_frame.training.columns == ("income", "debt", "job")
    assert of_file.predict_proba(NEW).equals(of_frame.predict_proba(tmp_path / "new.csv"))
    assert (
        of_file.predict(NEW[NEW.columns[::-1]]).tolist()
        == of_frame.predict_proba(NEW).idxmax(axis=1).tolist()
    )
    assert any("guess" in note for note in of_file.notes)


@pytest.mark.parametrize("labels", [(10, 9), (True, False), (2.0, 1.0), ("007", "012")])
def test_labels_come_back_as_the_frame_held_them(labels, tmp_path):
    frame = pd.DataFrame({"x": [0, 1, 8, 9], "kind": np.repeat(labels, 2)})
    knn_core.fit(frame, "kind", k=1).save(tmp_path / "m.knn")
    answers = knn_core.load(tmp_path / "m.knn").predict(frame).tolist()
    assert [(type(answer), answer) for answer in answers[::2]] == [(type(label), label) for label in labels]


def test_a_row_of_gaps_keeps_its_place_without_an_answer():
    new = NEW.head(3).reindex([0, 99, 1])
    classes, numbers = knn_core.fit(TRAIN, "default"), knn_core.fit(TRAIN, "income")
    assert [answer is None for answer in classes.predict(new)] == [False, True, False]
    assert classes.predict_proba(new).isna().all(axis=1).to_dict() == {0: False, 99: True, 1: False}
    assert np.isnan(numbers.predict(new)).tolist() == [False, True, False]


def test_one_row_is_explained_from_a_dictionary():
    model, row = (
        knn_core.fit(TRAIN, "default", k=5),
        {"income": 10, "debt": 40, "job": "farmer", "noise": 0.5},
    )
    why = model.explain(row)
    assert why.answer == model.predict(row)[0] == "yes"
    assert why.voters["id"].tolist() == TRAIN["id"][why.voters["line"] - 1].tolist()
    assert str(why).startswith("The answer is yes.")
    with pytest.raises(InputError, match="one row"):
        model.explain(NEW)


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize(("estimator", "target"), [(TableClassifier, "default"), (TableRegressor, "income")])
def test_an_estimator_is_the_same_model(estimator, target, tune):
    fitted = clone(estimator(tune=tune)).fit(TRAIN.drop(columns=target), TRAIN[target])
    expected = knn_core.fit(TRAIN, target, tune=tune).predict(NEW)
    assert fitted.predict(NEW.drop(columns=target)).tolist() == expected.tolist()


def test_estimators_work_in_searches_and_pipelines():
    X, y = (
        TRAIN.drop(columns="default"),
        (TRAIN["default"] == "yes") * -3 + 12,
    )  # 9 and 12 sort otherwise as text
    pipeline = make_pipeline(FunctionTransformer(), TableClassifier(reading={"drop": ["noise"]}))
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc").min() > 0.8
    search = GridSearchCV(TableClassifier(), {"n_neighbors": [2, 9]}, cv=3, error_score="raise").fit(X, y)
    assert search.classes_[search.predict_proba(X).argmax(axis=1)].tolist() == search.predict(X).tolist()
    numbers = X[["income", "debt"]].to_numpy()
    assert TableClassifier(1).fit(numbers, y).score(numbers, y) > 0.99


def test_a_model_with_nothing_to_predict_is_kept_for_finding_similar_rows(tmp_path):
    knn_core.fit(TRAIN, knn_core.NO_TARGET).save(tmp_path / "m.knn")
    model = knn_core.load(tmp_path / "m.knn")
    assert model.similar(TRAIN.head(1).assign(id="new"), k=1)["neighbour"].tolist() == [TRAIN["id"][0]]
    for ask in model.predict, model.predict_proba, model.explain:
        with pytest.raises(InputError, match="no column to predict"):
            ask(NEW.head(1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [TableClassifier, TableRegressor])
def test_scikit_learns_own_checks_pass(estimator):
    checks = check_estimator(estimator(), on_fail=None)
    assert {check["check_name"]: check["exception"] for check in checks if check["status"] == "failed"} == {}


def test_every_answer_in_y_is_believed():
    X = pd.DataFrame({"x": np.arange(60) / 7, "kind ": np.arange(60) % 2})
    labels = pd.Series(["?", "", "a", " a", "A", "NA"] * 10, name="kind")
    assert TableClassifier(1).fit(X, labels).predict(X).tolist() == labels.tolist()
    numbers = [1.5, 2.5] * 29 + [9999, -999]
    assert TableRegressor(1).fit(X, numbers).predict(X).tolist() == numbers


def test_columns_may_be_given_as_a_dictionary_of_lists():
    model = knn_core.fit(TRAIN, "default")
    assert model.predict(NEW.to_dict("list")).tolist() == model.predict(NEW).tolist()


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": None}, "seed"),
        ({"score": "rmse"}, "score must be"),
        ({"n_neighbors": 3}, "no option 'n_neighbors'"),
        ({"target": TRAIN["default"]}, "a column's name"),
        ({"positive": "yes", "cost": (5, 1, 2)}, "costs are two"),
        ({"data": 5}, "a path or a DataFrame"),
    ],
)
def test_a_bad_choice_is_refused_when_fitting(choices, cause):
    with pytest.raises(InputError, match=cause):
        knn_core.fit(**{"data": TRAIN} | choices)


def test_the_file_tells_nothing_of_unused_columns_or_of_folders(tmp_path):
    (folder := tmp_path / "private").mkdir()
    TRAIN.assign(salary=77_000 + np.arange(len(TRAIN))).to_csv(folder / "train.csv", index=False)
    knn_core.fit(folder / "train.csv", "default", drop="salary", clip=1).save(tmp_path / "m.knn")
    manifest = entries_of((tmp_path / "m.knn").read_bytes())["model.json"]
    assert b"77000" not in manifest
    assert b"private" not in manifest
    assert len(knn_core.load(tmp_path / "m.knn").predict(NEW)) == len(NEW)
