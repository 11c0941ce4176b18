"""The Explore page without a browser: every tab on awkward tables, and no work done twice."""

import io
import re

import openpyxl
import pandas as pd
import pytest

from knn_core.evaluation import running
from knn_core.model.knn import KNN
from tests.ui.samples import plants, subjects
from tests.ui.tab import Tab
from ui.memo import forget, remember
from ui.tables import source
from ui.tables.current import Tables

TABS = ("ask", "test", "regions", "values")
TABLES = {
    "one feature": "x,c\n" + "".join(f"{n * 3},{'AB'[n > 5]}\n" for n in range(12)),
    "two rows": "x,y,c\n1,2,A\n3,5,B\n",
    "regression": "x,y,z\n" + "".join(f"{n % 7},{n % 5},{n * 1.5}\n" for n in range(30)),
    "all nominal": "a,b,c,d,class\n"
    + "".join(f"a{n % 2},b{n % 3},c{n % 4},d{n % 5},k{n % 2}\n" for n in range(40)),
    "gaps and constants": "x,y,z,w,c\n"
    + "".join(f"{n % 4 or ''},5,{n % 3},,{'AB'[n % 2]}\n" for n in range(20)),
    "many classes": "x,y,class\n" + "".join(f"{n * 7 % 50},{n % 11},c{n % 90}\n" for n in range(270)),
    "dates": "day,x,y,c\n"
    + "".join(f"2024-03-{n % 6 + 1:02},{n % 4},{n % 3},{'AB'[n > 9]}\n" for n in range(20)),
    "clashing names": "line,distance,true,predicted,flag\n"
    + "".join(f"{n % 5},{n % 3},1,{n % 4},{n % 2}\n" for n in range(20)),
}


def uploaded(data, link="explore", name="t.csv"):
    return Tab(link).upload("table_file", name, data if isinstance(data, bytes) else data.encode())


def own(tab):
    return tab.workspace.part(Tables).own


def downloaded(tab, label="Download (CSV)"):
    return pd.read_csv(io.BytesIO(tab.download(label)), dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", TABLES)
def test_every_tab_and_view_shows_a_result(name):
    tab = uploaded(TABLES[name])
    if name == "dates":
        own(tab).set_roles("day", "keep")
    assert tab.control("Table").value == "upload"
    for shown in TABS:
        assert not tab.choose(tab=shown).app.error
        assert any(each.children for each in tab.app.tabs)
    for view in ("2D", "PCA"):
        assert tab.choose(tab="ask", plot=view, close=True).metric("Answer")


@pytest.mark.parametrize("shown", ["test", "regions"])
def test_moving_k_neither_searches_nor_parses(monkeypatch, shown):
    tab = uploaded(TABLES["many classes"], f"explore?tab={shown}")
    monkeypatch.delattr(KNN, "predict")
    monkeypatch.delattr(source, "parse")
    for k in (1, 30):
        assert tab.set("Neighbours (k)", k).control("Neighbours (k)").value == k


def test_the_hold_out_of_a_tuned_model_is_tuned_without_its_test_rows(monkeypatch):
    seen, tune = [], running.tune
    monkeypatch.setattr(running, "tune", lambda rows, *rest: seen.append(len(rows)) or tune(rows, *rest))
    tab = Tab("explore?data=iris&tuned=metric:manhattan,weights:distance,scaling:standard,learns:nothing")
    for shown in TABS:
        assert "Tuned model" in tab.choose(tab=shown).text
    assert seen == [120]


def test_first_rows_of_a_sorted_file_are_called_out():
    tab = Tab("explore?data=iris&tab=test")
    assert not tab.app.warning
    assert "sorted by class" in tab.set("Rows to test on", "first").text


def test_a_subject_column_is_called_out_and_can_be_made_the_group():
    tab = uploaded(subjects(), "explore?tab=test&k=3")
    assert tab.metric("Errors") == "0 of 60"
    assert "'subject' looks like a subject" in tab.text
    tab.set("Group column", "subject")
    assert "20% of the groups" in tab.text
    assert "looks like a subject" not in tab.text
    assert tab.metric("Errors") != "0 of 60"
    assert tab.go("k_sweep").control("Test by").options == ["Folds", "Hold-out", "Test file"]
    assert "shuffled folds" in tab.set("Group column", "").text


@pytest.fixture
def reading():
    rows = "".join(f"{'AB'[n % 2]},{n % 7},{n % 5},{n % 3}\n" for n in range(30))
    return uploaded(f"sort,a,b,c\n{rows}", "explore?reading=true&tab=values")


def test_a_guessed_target_is_called_a_guess_until_it_is_chosen(reading):
    assert "The target is a guess" in reading.text
    assert "The target is a guess" not in reading.set("Column to predict", "b").text


def test_a_change_of_format_keeps_the_choices_about_columns(reading):
    own(reading.set("Column to predict", "b")).set_roles("a", "drop")
    reading.run()
    for label, value in (("Encoding", "cp1252"), ("Separator", ";"), ("First row", False)):
        reading.set(label, value)
    assert reading.app.error
    assert own(reading.set("Separator", ",")).contents.dataset.target_name.startswith("column ")
    dataset = own(reading.set("First row", True)).contents.dataset
    assert (dataset.target_name, dataset.columns) == ("b", ("sort", "c"))


def test_a_new_target_is_free_of_earlier_choices(reading):
    own(reading.set("Column to predict", "c").set("The answer is", "regression")).set_roles("sort", "drop")
    assert own(reading.run().set("Column to predict", "sort")).contents.dataset.classes == ("A", "B")


def test_a_refused_change_can_be_undone(reading):
    reading.set("Column to predict", "b")
    for column in ("sort", "a", "c"):
        own(reading).set_roles(column, "drop")
    assert reading.run().app.error
    assert not reading.click("Undo the change").app.error
    assert own(reading).contents.dataset.target_name == "b"


def test_choosing_another_table_dismisses_a_refused_file():
    tab = uploaded("kind,size,class\nA,1,x\nA,2,x\nB,8,x\nB,9,x\n", "explore?tab=values")
    assert tab.app.error
    assert not tab.set("Table", "iris").app.error
    assert tab.control("Column to predict").value == "species"


def test_a_missing_code_is_a_gap_with_a_way_back():
    rows = "".join(f"{9999 if n == 3 else 20 + n % 9},{n % 5},{'AB'[n % 2]}\n" for n in range(40))
    tab = uploaded(f"age,x,class\n{rows}", "explore?tab=values&reading=true")
    assert tab.rows("age")["age"].isna().sum() == 1
    assert tab.click("In age, take 9999").rows("age")["age"].max() == 9999


def test_typed_values_follow_the_files_rules():
    rows = "".join(f"{n},5;{('no', 'yes')[n % 2]};{n % 5 + 16:02}.03.2024;{'AB'[n > 7]}\n" for n in range(20))
    tab = uploaded(f"size;member;day;class\n{rows}", "explore?k=1")
    own(tab).set_roles("day", "keep")
    tab.run().set("size", "8,3").set("day", "19.03.2024")
    tab.workspace.table_choices.set("row.member", "NO")
    voter = tab.run().rows("distance").iloc[0]
    assert (voter["size"], voter["member"], voter["day"]) == (8.5, "no", "2024-03-19")
    assert not tab.app.warning
    assert "'big' is no number for 'size'" in tab.set("size", "big").text


def test_a_value_that_decides_the_answer_is_named():
    tab = uploaded(plants(), "explore?k=5").set("height", "11")
    bars = "".join(each.proto.body for each in tab.app.get("html"))
    assert tab.metric("Answer") == "fern"
    first_bar = bars[: bars.index("if it were")].rpartition("margin-bottom")[2]
    assert re.search(r">height<.*−\d+ points", first_bar)


def test_a_download_holds_its_list_with_ids_and_the_names_on_screen():
    tab = uploaded(plants(), "explore?tab=test")
    assert len(downloaded(tab)) == 24
    listed, file = tab.set("Only mistakes", True).rows("predicted"), downloaded(tab)
    assert 0 < len(file) == int(tab.metric("Errors").split()[0])
    assert file["plant id"].tolist() == listed["plant id"].tolist()
    assert {"probability of fern", "probability of palm"} < set(file) & set(listed)
    sheet = openpyxl.load_workbook(io.BytesIO(tab.download("Download (Excel)"))).active
    assert [row[1] for row in sheet.values] == ["plant id", *file["plant id"]]

    dating = downloaded(Tab("explore?tab=test"))
    assert set(dating["predicted"]) == set(dating["liking"]) == {"didntLike", "smallDoses", "largeDoses"}


def test_a_second_file_comes_back_row_for_row():
    header, first, second = plants(2, seed=1).decode().splitlines()
    odd = f"{header}\n{first}\nP9,,,,,,,\n{second}".encode()
    tab = uploaded(plants(), "explore?tab=file").upload("second_file", "new.csv", odd)
    file = downloaded(tab)
    assert file["plant id"].tolist() == tab.rows("predicted")["plant id"].tolist() == ["P0000", "P9", "P0001"]
    assert (file["predicted"][1], file["flag"][1]) == ("", "cannot be answered")
    assert tab.metric("Errors").endswith("of 2")
    assert tab.upload("second_file", "same.csv", plants()).metric("Training error rate")


def test_the_training_workbook_opens_on_its_other_sheet_with_the_choice_in_view():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, data in (("old", plants()), ("new", plants(7, seed=1))):
            pd.read_csv(io.BytesIO(data)).to_excel(writer, sheet_name=sheet, index=False)
    tab = uploaded(book.getvalue(), "explore?tab=file", "b.xlsx").upload(
        "second_file", "b.xlsx", book.getvalue()
    )
    assert (tab.control("Sheet").value, len(downloaded(tab))) == ("new", 7)
    assert len(downloaded(tab.set("Sheet", "old"))) == 120


def test_a_refused_second_file_can_be_dismissed_and_the_one_before_it_stays():
    tab = uploaded(plants(), "explore?tab=file").upload("second_file", "new.csv", plants(5, seed=1))
    assert tab.upload("second_file", "q.csv", b"a\nb\n").app.error
    assert not tab.click("Dismiss").app.error
    assert len(downloaded(tab)) == 5
    assert not tab.click("new.csv").app.dataframe


def test_a_result_for_the_old_table_is_not_kept_for_the_new_one(monkeypatch):
    monkeypatch.setattr("streamlit.session_state", {})

    def overtaken():
        forget("table.")
        return "old"

    remember("table.model", None, overtaken)
    assert remember("table.model", None, lambda: "new") == "new"
