"""Saving a model on the page, and opening it there and in Python."""

import io

import pandas as pd
import pytest

import knn_core
from knn_core.model.pipeline import Model
from tests.digits import writing
from tests.ui.samples import plants
from tests.ui.tab import Tab

TUNED = "metric:euclidean,weights:gaussian,scaling:minmax,learns:forest,seed:0"
MODELS = {
    "plain": {"k": 4, "metric": "manhattan", "scaling": "standard", "balanced": True},
    "costs": {"k": 7, "positive": "fern", "costs": (5.0, 1.0)},
    "regression": {"k": 5, "weights": "distance", "target": "height"},
    "tuned": {"k": 12, "tuned": TUNED},
}
OF_THE_TABLE = ("positive", "costs", "target", "tuned")


def figures(tab):
    lists = [shown.value.to_csv() for shown in tab.app.dataframe]
    return [(metric.label, metric.value) for metric in tab.app.metric], lists


def with_model(kind):
    tab = Tab("explore").upload("table_file", "plants.csv", plants())
    for key, value in MODELS[kind].items():
        (tab.workspace.table_choices if key in OF_THE_TABLE else tab.workspace.choices).set(key, value)
    return tab.run()


@pytest.mark.parametrize("kind", MODELS)
def test_an_opened_model_answers_explains_tests_and_sweeps_as_it_did(kind, tmp_path):
    first, new = with_model(kind), plants(20, seed=1)
    (tmp_path / "m.knn").write_bytes(saved := first.download("Save model"))
    # What the visitor had set before gives way to the model's own settings.
    second = Tab("explore?k=2&scaling=none").upload(
        "table_file" if kind == "plain" else "model_file", "m.knn", saved
    )
    assert figures(second) == figures(first)
    assert second.download("Save model") == saved
    assert figures(second.choose(tab="test")) == figures(first.choose(tab="test"))

    on_pages = [
        tab.choose(tab="file").upload("second_file", "new.csv", new).download("Download (CSV)")
        for tab in (first, second)
    ]
    assert on_pages[0] == on_pages[1]
    in_python = knn_core.load(tmp_path / "m.knn").predict(pd.read_csv(io.BytesIO(new)))
    assert pd.read_csv(io.BytesIO(on_pages[0]))["predicted"].tolist() == pytest.approx(in_python.tolist())

    for tab in (first, second):
        tab.choose(split="holdout").go("k_sweep")
    assert figures(second) == figures(first)
    assert b"m.knn" in second.choose(view="downloads").download("Report (HTML)").encode()
    assert not second.app.code


def test_an_opened_model_can_be_changed_and_saved_again():
    tab = Tab("explore").upload("model_file", "m.knn", with_model("costs").download("Save model"))
    assert Model.from_bytes(tab.set("Neighbours (k)", 10).download("Save model"), "m").decision.costs == (
        5,
        1,
    )
    model = Model.from_bytes(
        tab.set("Class to catch", -1).set("Distance", "manhattan").download("Save model"), "m"
    )
    assert (model.k, model.decision, model.settings.metric) == (10, None, "manhattan")


def test_a_cut_model_gets_one_sentence_and_the_table_stays():
    tab = Tab("explore?data=iris")
    tab.upload("table_file", "cut.knn", tab.download("Save model")[:-200])
    assert "cut.knn" in tab.app.error[0].value
    assert "Still using iris.csv" in tab.text


def test_a_model_of_digits_is_passed_to_its_own_page():
    saved = Tab("digits").download("Save model")
    tab = Tab("explore").upload("table_file", "hand.knn", saved)
    assert "hand.knn" in tab.click("Open it there").text
    assert tab.app.title[0].value == "Digits"


def test_a_model_given_as_rows_to_answer_is_named_as_a_model():
    tab = Tab("explore?data=iris&tab=file")
    assert (
        "iris.knn is a saved model" in tab.upload("second_file", "iris.knn", tab.download("Save model")).text
    )


def test_a_picture_given_as_a_table_is_passed_to_the_digits_page():
    tab = Tab("explore").upload("table_file", "Photo.PNG", writing.saved(writing.page(["42"])))
    assert "Photo.PNG is a picture" in tab.text
    assert "read from Photo.PNG" in tab.click("Open it there").text
