"""The sweep page without a browser."""

import io

import pandas as pd
import pytest

from knn_core.errors import InputError
from tests.ui.samples import plants, subjects
from tests.ui.tab import Tab


@pytest.fixture
def hosted(folder):
    (folder / "plants.csv").write_bytes(plants())
    (folder / "subjects.csv").write_bytes(subjects())


@pytest.mark.parametrize(
    "choices", ["split=textbook&tune=true", "split=first&held_share=40&positive=fern&costs=4&costs=1"]
)
def test_the_model_in_use_makes_the_errors_that_the_sweep_showed(hosted, choices):
    tab = Tab(f"k_sweep?data=plants.csv&look=3&{choices}")
    errors = tab.metric("Errors")
    assert tab.click("Use this model").go("explore").choose(tab="test").metric("Errors") == errors


def test_the_tuned_model_can_be_used_before_its_check_has_finished(hosted, monkeypatch):
    def never_finishing(training, job, test, progress, *rest):
        progress(0.1)
        raise InputError("still checking")

    monkeypatch.setattr("ui.sweep.running.run_study", never_finishing)
    tab = Tab("k_sweep?data=plants.csv").click("Tune")
    assert "Tuning chose k = " in tab.text
    assert "Tuned model" in tab.click("Use this model").go("explore").text


def test_a_tuned_models_k_stays_with_it(hosted):
    tab = Tab("k_sweep?data=plants.csv&split=holdout&tune=true&k=4&look=17").click("Use this model")
    assert tab.go("explore").control("Neighbours (k)").value == 17
    assert Tab(tab.set("Neighbours (k)", 16).link).screen() == tab.screen()
    assert tab.set("Table", "iris").control("Neighbours (k)").value == 4
    assert tab.set("Table", "plants.csv").click("Set them by hand").control("Neighbours (k)").value == 4


def test_baselines_take_one_click(hosted):
    tab = Tab("k_sweep?data=plants.csv&split=holdout").click("Baselines")
    bars = "".join(each.proto.body for each in tab.app.get("html"))
    assert all(name in bars for name in ("kNN", "linear", "forest", "boost", "blind guessing"))
    assert "--baselines" in tab.choose(view="downloads").text
    assert "--baselines" not in tab.click("Hide baselines").text


def test_auc_and_cost_are_offered_where_they_apply(hosted):
    assert Tab("k_sweep?data=iris").control("Score").options == ["Error rate", "Balanced error", "Macro F1"]
    tab = Tab("k_sweep?data=plants.csv").set("Score", "auc")
    assert "with AUC 0." in tab.text
    assert "with cost per row" in Tab("k_sweep?data=plants.csv&positive=fern&costs=4&costs=1").text


def test_a_subject_column_gets_both_figures(hosted):
    assert "'subject' looks like a subject" in Tab("k_sweep?data=subjects.csv").text


def test_a_list_downloads_with_its_ids(hosted):
    tab = Tab("k_sweep?data=plants.csv&look=1&sweep_confusion=0&sweep_confusion=1")
    listed = tab.rows("plant id")
    assert set(zip(listed["true"], listed["at k = 1"], strict=True)) == {("fern", "palm")}
    file = pd.read_csv(io.BytesIO(tab.download("These rows (CSV)")))
    assert file["plant id"].tolist() == listed["plant id"].tolist()


def test_a_table_with_nothing_to_predict_asks_for_a_target():
    tab = Tab("k_sweep?data=iris&target=(nothing)")
    assert "choose a column to predict" in tab.app.info[0].value
    assert tab.set("Column to predict", "species").metric("Errors")


def test_the_threshold_beside_a_sweep_is_that_of_the_swept_model(hosted):
    tab = Tab("k_sweep?data=plants.csv&positive=fern&costs=9&costs=1&k=1&ks=15")
    swept = tab.control("Threshold").value
    assert swept != tab.go("explore").control("Threshold").value
    assert swept == tab.go("k_sweep").click("Use this model").go("explore").control("Threshold").value
