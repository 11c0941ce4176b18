import io

import pandas as pd
import pytest

from tests.ui.tab import Tab

NOTHING = "(nothing)"
TABLES = {
    "one row": "id,size\nA1,3\n",
    "one column": "size\n3\n4\n9\n",
    "dates and gaps": "day,kind,size\n2024-01-01,a,\n2024-01-05,,2\n,b,3\n2024-03-01,b,4\n",
    "sentences": "text\nThe red fox runs far away.\nStock prices fell again today.\n",
    "two texts": "title,comment,stars\n"
    + "".join(
        f"A story of number {n},{'This one was really quite good ' * (n % 3)}{n},{n % 5}\n" for n in range(30)
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_odd_tables_have_similar_rows(name):
    tab = (
        Tab("explore")
        .upload("table_file", "rows.csv", TABLES[name].encode())
        .set("Column to predict", NOTHING)
    )
    rows = TABLES[name].count("\n") - 1
    assert len(pd.read_csv(io.BytesIO(tab.download("Download (CSV)")))) == min(rows - 1, 10)
    assert len(tab.choose(tab="every").rows("neighbour")) == rows * min(rows - 1, 10)


def test_a_saved_model_with_no_target_finds_the_neighbours_of_a_second_file():
    tab = Tab("explore?k=1").upload("table_file", "rows.csv", b"id,size\nA1,3\nA2,9\nA3,5\n")
    saved = tab.set("Column to predict", NOTHING).download("Save model")
    tab = Tab("explore?tab=file").upload("table_file", "rows.knn", saved)
    assert tab.upload("second_file", "new.csv", b"size\n8\n").rows("neighbour")["neighbour"].tolist() == [
        "A2"
    ]
    assert "needs answers to test against" in tab.go("k_sweep").text


def test_who_chose_what_is_found_among_the_columns_and_kept_in_a_link(folder):
    orders = "day,product,customer\n1,tea,ann\n1,milk,ann\n2,tea,bob\n2,jam,bob\n3,tea,cy\n3,milk,cy\n"
    (folder / "orders.csv").write_text(orders)
    tab = Tab(f"explore?data=orders.csv&target={NOTHING}&tab=together")
    assert "Chosen together with tea" in tab.text
    tab.app.multiselect[0].set_value(["milk"])
    found = pd.read_csv(io.BytesIO(Tab(tab.run().link).download("This list (CSV)")))
    assert found[["item", "neighbour", "shared"]].values.tolist() == [["milk", "tea", 2]]


def test_baskets_of_one_length_can_be_declared():
    tab = Tab("explore").upload("table_file", "pairs.csv", b"tea,milk\ntea,jam\nmilk,tea\njam,bread\n")
    assert "4 items in 4 baskets" in tab.set("Column to predict", "(baskets)").text
    assert "4 rows" in tab.set("Column to predict", NOTHING).text


def test_a_tuned_text_model_decides_by_a_threshold():
    tuned = "metric:cosine,weights:similarity,scaling:minmax,learns:terms,seed:0,blend:0.4"
    tab = Tab(f"explore?data=messages&tuned={tuned}&row.message=I+was+charged+for+a+late+parcel")
    assert "Tuned model" in tab.text
    tab.workspace.table_choices.set("positive", "payment")
    for threshold, is_caught in (0.01, True), (0.99, False):
        tab.workspace.table_choices.set("threshold", threshold)
        assert (tab.run().metric("Answer") == "payment") == is_caught


def test_a_text_table_does_not_open_on_copies_of_one_text():
    rows = [f"{'ab'[n % 2]},A message about the number {n} and some more words" for n in range(60)]
    table = "\n".join(["type,text", *rows, *["a,Sorry I will call you later"] * 5])
    assert "number" in Tab("explore").upload("table_file", "sms.csv", table.encode()).control("text").value


def test_similar_rows_say_which_row_they_are_near():
    tab = Tab("explore").upload("table_file", "rows.csv", b"id,size\nA1,3\nA2,9\nA3,5\n")
    assert "The nearest rows** to line 2 (A1)" in tab.set("Column to predict", NOTHING).text
    assert "to the typed row" in tab.set("size", "4").text
