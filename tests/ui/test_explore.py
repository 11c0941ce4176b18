"""The Explore page without a browser: every tab on awkward tables, and no work done twice."""

import pytest
from streamlit.testing.v1 import AppTest

from knn_core.evaluation.tuning import tune
from knn_core.runtime.paths import DASHBOARD
from knn_core.search import Index
from knn_core.settings import Recipe, Settings
from ui.controls import Tuned
from ui.memo import forget, remember
from ui.tables import source

TABS = ("Ask", "Test", "Regions", "Values")
TABLES = {
    "one feature": "x,c\n" + "".join(f"{n * 3},{'AB'[n > 5]}\n" for n in range(12)),
    "two rows": "x,y,c\n1,2,A\n3,5,B\n",
    "regression": "x,y,z\n" + "".join(f"{n % 7},{n % 5},{n * 1.5}\n" for n in range(30)),
    "all nominal": "a,b,c,d,class\n"
    + "".join(f"a{n % 2},b{n % 3},c{n % 4},d{n % 5},k{n % 2}\n" for n in range(40)),
    "gaps and constants": "x,y,z,w,c\n"
    + "".join(f"{n % 4 or ''},5,{n % 3},,{'AB'[n % 2]}\n" for n in range(20)),
    "many classes": "x,y,class\n" + "".join(f"{n * 7 % 50},{n % 11},c{n % 90}\n" for n in range(270)),
    "clashing names": "line,distance,true,predicted,flag\n"
    + "".join(f"{n % 5},{n % 3},1,{n % 4},{n % 2}\n" for n in range(20)),
}


@pytest.fixture
def page():
    return (
        AppTest.from_file(DASHBOARD / "app.py", default_timeout=120)
        .run()
        .switch_page("pages/explore.py")
        .run()
    )


def open_tab(page, tab):
    page.session_state["tab"] = tab
    page.run()
    assert not page.exception
    assert not page.error
    return page


@pytest.mark.parametrize("name", TABLES)
def test_every_tab_and_view_shows_a_result(page, name):
    page.file_uploader(key="table_file").upload("t.csv", TABLES[name].encode()).run()
    assert page.selectbox(key="data").value == "Your data"
    for tab in TABS:
        assert open_tab(page, tab).tabs[TABS.index(tab) + (tab in TABS[2:])].children
    for view in ("2D", "PCA"):
        page.session_state["plot"] = view
        assert open_tab(page, "Ask").metric[0].label == "Answer"


@pytest.mark.parametrize("tab", TABS[:3])
def test_moving_k_neither_searches_nor_parses(page, monkeypatch, tab):
    page.file_uploader(key="table_file").upload("t.csv", TABLES["many classes"].encode()).run()
    open_tab(page, tab)
    monkeypatch.delattr(Index, "search")
    monkeypatch.delattr(source, "parse")
    for k in (1, 30):
        page.slider(key="k").set_value(k)
        assert open_tab(page, tab).slider(key="k").value == k


def test_the_hold_out_of_a_tuned_model_is_tuned_without_its_test_rows(page, monkeypatch):
    seen = []

    def spy(training, *rest):
        seen.append(len(training))
        return tune(training, *rest)

    monkeypatch.setattr("ui.explore.testing.tune", spy)
    dataset = page.session_state["source"].table.dataset
    page.session_state["tuned"] = Tuned(dataset, Settings(recipe=Recipe()), Settings())
    page.session_state["tuned_on"] = True
    for tab in TABS:
        open_tab(page, tab)
    assert seen == [800]


def test_first_rows_of_a_sorted_file_are_called_out(page):
    page.selectbox(key="data").select("Iris").run()
    assert not open_tab(page, "Test").warning
    page.session_state["held_out"] = "first"
    assert "sorted by class" in open_tab(page, "Test").warning[0].value


def choose(page, label, value):
    page.session_state["preview"] = True
    next(box for box in page.run().selectbox if box.label == label).set_value(value)
    return page.run().session_state["source"]


@pytest.fixture
def own(page):
    rows = "".join(f"{'AB'[n % 2]},{n % 7},{n % 5},{n % 3}\n" for n in range(30))
    return page.file_uploader(key="table_file").upload("t.csv", f"kind,a,b,c\n{rows}".encode()).run()


def test_a_change_of_format_keeps_the_choices_about_columns(own):
    choose(own, "Column to predict", "kind").set_roles("a", "drop")
    for label, value in (("Encoding", "cp1252"), ("Separator", ";"), ("First row", False)):
        choose(own, label, value)
    assert own.error
    assert choose(own, "Separator", ",").table.dataset.target_name == "column 4"
    dataset = choose(own, "First row", True).table.dataset
    assert (dataset.target_name, dataset.columns) == ("kind", ("b", "c"))


def test_a_new_target_is_free_of_earlier_choices(own):
    choose(own, "The answer is", "regression").set_roles("kind", "drop")
    assert choose(own, "Column to predict", "kind").table.dataset.classes == ("A", "B")


def test_a_refused_change_can_be_undone(own):
    choose(own, "Column to predict", "kind")
    for column in "abc":
        own.session_state["source"].set_roles(column, "drop")
    assert own.run().error
    next(button for button in own.button if button.label == "Undo the change").click().run()
    assert not own.error
    assert own.session_state["source"].table.dataset.target_name == "kind"


def test_a_result_for_the_old_table_is_not_kept_for_the_new_one(monkeypatch):
    monkeypatch.setattr("streamlit.session_state", {})

    def overtaken():
        forget("table.")
        return "old"

    remember("table.model", None, overtaken)
    assert remember("table.model", None, lambda: "new") == "new"


def test_a_refused_second_file_can_be_dismissed(page):
    open_tab(page, "Predict a file").file_uploader(key="second_file").upload("q.csv", b"a\nb\n")
    page.session_state["tab"] = "Predict a file"
    assert page.run().error
    page.button(key="dismiss_second").click()
    assert not open_tab(page, "Predict a file").error
