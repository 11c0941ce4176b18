import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knn_core
from knn_core.cli import main
from knn_core.model import similar_items
from knn_core.tables import built_in_table, to_xlsx
from knn_core.tables.baskets import Baskets, holds_baskets, read_baskets

CUSTOMERS = "customer_id,age,city\nC1,20,Rome\nC2,22,Rome\nC3,30,Rome\nC4,20,Oslo\nC5,20,Rome\nC6,40,Oslo\n"
BASKETS = """bread,milk
bread,nappies,beer,eggs
milk,nappies,beer,cola
bread,milk,nappies,beer
milk,cola,bread
tea
"""


@pytest.fixture
def similar(tmp_path, capsys, monkeypatch):
    """Runs the command on a text; returns each query's neighbours, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def run(text, *flags):
        Path("file.csv").write_text(text, encoding="utf-8")
        status, (output, error) = main(["similar", "file.csv", "--json", *flags]), capsys.readouterr()
        return error if status else {each["id"]: each["neighbours"] for each in json.loads(output)["matches"]}

    return run


def ids(neighbours):
    return [each["id"] for each in neighbours]


def test_a_row_is_looked_up_by_its_id(similar):
    assert similar(CUSTOMERS, "--to", "c1", "-k", "4") == {
        "C1": [
            {"id": "C5", "distance": 0, "differences": "none"},
            {"id": "C2", "distance": 0.1, "differences": "age +2"},
            {"id": "C3", "distance": 0.5, "differences": "age +10"},
            {"id": "C4", "distance": 1, "differences": "city Oslo"},
        ]
    }
    assert "No row has the customer_id 'C9'" in similar(CUSTOMERS, "--to", "C9")


def test_without_ids_a_row_is_its_line_and_never_its_own_neighbour(similar):
    table = "x,y\n1,1\n1,1\n1,1\n5,7\n"
    for flags in (), ("-t", "file.csv"):
        found = similar(table, *flags)
        assert {own: ids(its) for own, its in found.items()} == {
            "2": ["3", "4", "5"], "3": ["2", "4", "5"], "4": ["2", "3", "5"], "5": ["2", "3", "4"]
        }  # fmt: skip


def test_row_order_changes_nothing(similar):
    lines = [f"C{number},{number % 3},{'ab'[number % 2]}" for number in range(40)]
    expected = similar("\n".join(["id,size,kind", *lines]), "-k", "9")
    random.Random(0).shuffle(lines)
    assert similar("\n".join(["id,size,kind", *lines]), "-k", "9") == expected


def test_a_second_file_and_its_download(similar):
    Path("new.csv").write_text("city,customer_id,age\nRome,C2,22\nOslo,C2b,39\n,N1,\n")
    found = similar(CUSTOMERS, "-t", "new.csv", "-k", "2", "-o", "out.csv")
    assert {own: ids(its) for own, its in found.items()} == {
        "C2": ["C1", "C5"],
        "C2b": ["C6", "C4"],
        "N1": [],
    }
    assert pd.read_csv("out.csv")["neighbour"].tolist() == ["C1", "C5", "C6", "C4"]


def test_python_and_a_saved_model_agree_with_the_command(similar, capsys):
    expected = ids(similar(CUSTOMERS, "--to", "C3", "-k", "5")["C3"])
    model = knn_core.fit("file.csv", knn_core.NO_TARGET)
    assert model.similar(to="C3")["neighbour"].tolist() == expected
    assert model.similar(pd.read_csv("file.csv").iloc[[2]])["neighbour"].tolist() == expected
    assert model.similar({"age": 30, "city": "Rome"}, k=1)["neighbour"].tolist() == ["C3"]
    model.save("model.knn")
    assert main(["similar", "model.knn", "--to", "C3", "-k", "1"]) == 0
    assert "C2         0.4       age −8" in capsys.readouterr().out


def test_texts_alone(similar):
    found = similar("text\nThe red fox runs far.\nStock prices fell again.\nThe red fox sleeps all day.\n")
    assert ids(found["2"]) == ["4", "3"]


def test_baskets_need_no_flags_and_equal_who_chose_what(similar):
    found = similar(BASKETS)
    assert found["beer"][0] == {"id": "nappies", "distance": 0, "shared": 3}
    assert found["beer"][1] == {"id": "bread", "distance": pytest.approx(1 - 2 / 12**0.5), "shared": 2}
    assert found["tea"] == []
    pairs = [f"u{number},{item}" for number, line in enumerate(BASKETS.split()) for item in line.split(",")]
    table = "\n".join(["customer,product", *reversed(pairs), "u0,Milk ", "u1,", ",tea"])
    assert similar(table, "--items", "product", "--by", "customer") == found
    assert similar(BASKETS, "--to", "Beer") == {"beer": found["beer"]}


def test_suggestions_for_a_basket(similar):
    assert ids(similar(BASKETS, "--to", "milk", "--to", "beer")["beer + milk"]) == [
        "nappies",
        "bread",
        "cola",
        "eggs",
    ]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (BASKETS, ["--to", "mlik"], "the nearest spelling is 'milk'"),
        (BASKETS, ["-t", "file.csv"], "--to"),
        (CUSTOMERS, ["--items", "city"], "go together"),
        (CUSTOMERS, ["--items", "city", "--by", "city"], "cannot be both"),
        ("", ["--baskets"], "two different items"),
    ],
)
def test_refusals(similar, text, flags, message):
    assert message in similar(text, *flags)


def test_cosines_of_items_equal_the_plain_ones_in_any_blocks(monkeypatch):
    monkeypatch.setattr(similar_items, "_BLOCK_STEPS", 200)
    chosen = np.random.default_rng(0).random((30, 80)) < 0.2
    items = similar_items.SimilarItems(Baskets("", tuple(map(str, range(30))), *np.nonzero(chosen)))
    unit = chosen / np.linalg.norm(chosen, axis=1, keepdims=True)
    np.testing.assert_allclose(items.of_every_item(4)["distance"], np.sort(1 - unit @ unit.T)[:, 1:5].ravel())


def lines_of(data):
    baskets = read_baskets(data, "file")
    return [
        sorted(baskets.names[item] for item in baskets.items[baskets.choosers == each]) for each in range(6)
    ]


LINES = [line.split(",") for line in BASKETS.split()]


@pytest.mark.parametrize(
    "data",
    [
        BASKETS.replace(",", ";").replace("\n", "\r\n").encode("utf-16"),
        BASKETS.replace(",", ", ").replace("tea", '"tea"').encode(),
        BASKETS.replace(",", "、").encode(),
        (
            "Item 1,Item 2,Item 3,Item 4\n"
            + "".join(",".join([*line, "", "", ""][:4]) + "\n" for line in LINES)
        ).encode(),
        "".join(f"T{number},{','.join(line)}\n\n" for number, line in enumerate(LINES)).encode(),
        to_xlsx(
            pd.DataFrame(
                [[*line, "", "", ""][:4] for line in LINES], columns=["item1", "item2", "item3", "item4"]
            )
        ),
    ],
    ids=["semicolons", "spaces", "chinese", "padded", "numbered", "workbook"],
)
def test_baskets_as_people_save_them(data):
    assert holds_baskets(data, "file")
    assert lines_of(data) == list(map(sorted, LINES))


@pytest.mark.parametrize(
    "data",
    [
        *(built_in_table(key)[1] for key in ("dating", "messages", "four-points")),
        CUSTOMERS.encode(),
        b"name,a,b,c\nAnn,y,n,y\nBob,n,n\nCy,y\nDi,n,y,y\n",
        b"name,city,note\nAnn,Rome\nBob,Oslo,late\nCy,Rome\nDi,Oslo,new\n",
        b"Yes, it works\nNo\nWell, yes, it does\nFine, thanks\n",
    ],
    ids=range(7),
)
def test_tables_and_sentences_are_no_baskets(data):
    assert not holds_baskets(data, "file")


def test_the_groceries(similar, reference):
    found = similar((reference / "tables" / "groceries.csv").read_text(), "--to", "whole milk")["whole milk"]
    assert (found[0]["id"], found[0]["shared"]) == ("other vegetables", 736)
    assert found[0]["distance"] == pytest.approx(1 - 736 / (2513 * 1903) ** 0.5)
