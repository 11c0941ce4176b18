"""A second file comes back row for row."""

import csv
import io
import random

import pytest

from knn_core.tables import read_queries, read_table
from tests.tables.samples import FRUIT_CSV, noted, queries, rows_of, table, xlsx

NAMES = ["id", "size", "colour", "weight", "class"]
TRAINING = table(
    "id,size,colour,weight,class\n"
    + "".join(f"p{n},{n}.5,{('red', 'blue')[n % 2]},{n + 9},{'AB'[n % 2]}\n" for n in range(9))
)


def odd_row(chance, names, number):
    """A row's cells, and its features as they should be read: None if it cannot be answered."""
    known = {
        "id": f"q{number}",
        "size": f"{number}.25",
        "colour": chance.choice(["red", "pink, pale", "a\nb"]),
    }
    known |= {"weight": str(number + 10), "class": chance.choice(["A", "B", "", "TBD"])}
    cells = [known[name] for name in names]
    kind = chance.choice(["whole", "whole", "short", "long", "gaps", "markers", "padded", "header"])
    if kind in ("long", "header"):
        return (names if kind == "header" else [*cells, "spare", "7"]), None
    cells = {
        "short": cells[: chance.randrange(1, len(cells))],
        "gaps": [""] * len(cells),
        "markers": [chance.choice(["NA", "?"])] * len(cells),
        "padded": [*cells, "", ""],
    }.get(kind, cells)
    read = {name: cell for name, cell in zip(names, cells, strict=False) if cell not in ("", "NA", "?")}
    size, weight = (float(read[name]) if name in read else None for name in ("size", "weight"))
    features = [size, read.get("colour", ""), weight]
    return cells, None if features == [None, "", None] else features


@pytest.mark.parametrize("seed", range(150))
def test_any_mix_of_odd_rows_comes_back_row_for_row(seed):
    chance = random.Random(seed)
    names = chance.sample(NAMES, len(NAMES))
    names = [name for name in names if name not in ("id", "class") or chance.random() < 0.5]
    rows, features = zip(
        *(odd_row(chance, names, number) for number in range(chance.randint(1, 25))), strict=True
    )
    text, end = io.StringIO(), chance.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=chance.choice(",;\t|"), lineterminator=end)
    for row in (names, *rows):
        writer.writerow(row)
        text.write(end * (chance.random() < 0.1))

    result = queries(text.getvalue(), TRAINING)
    assert result.unanswerable.tolist() == [expected is None for expected in features]
    assert [
        None if lost else row[:-1] for row, lost in zip(rows_of(result), result.unanswerable, strict=True)
    ] == list(features)
    assert result.cells.to_numpy()[:, :-1].tolist() == [(row + [""] * 5)[: len(names) - 1] for row in rows]
    assert result.dataset.classes == ("A", "B")
    assert noted(result, "No answer can be given") == (None in features)


def test_without_a_header_too():
    result = queries(",\n130\n,\n140,red\n1,red,apple,x\n150,green\n160,green\n", table(FRUIT_CSV))
    assert result.lines.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert result.unanswerable.tolist() == [True, False, True, False, True, False, False]
    assert result.cells.iloc[4].tolist() == ["1", "red,apple,x"]
    assert noted(result, "matched by position")


def test_an_empty_line_is_a_row_where_there_is_one_column():
    result = queries("x\n\n1\n\n2\n", table("x,class\n1,A\n2,B\n"))
    assert result.unanswerable.tolist() == [True, False, True, False]


def test_a_header_is_one_whatever_the_width_of_the_rows():
    result = queries("colour,weight,kind\nred,1\ngreen,2\nred,3\n", table(FRUIT_CSV))
    assert (rows_of(result), result.notes) == ([[1, "red", None], [2, "green", None], [3, "red", None]], ())


def test_totals_and_remarks_stay_without_an_answer():
    rows = [
        ["id", "size", "colour", "weight"],
        *([f"q{n}", 1, "red", 2] for n in range(9)),
        [],
        ["Total", 9, None, 18],
        ["Source: me"],
    ]
    result = queries(xlsx(s=rows), TRAINING)
    assert result.unanswerable.tolist() == [False] * 9 + [True] * 3
    assert result.cells["id"].tolist()[-3:] == ["", "Total", "Source: me"]


@pytest.mark.parametrize(
    "placeholder", ["NA", "TBD", "tbd", "-", "?", "n/a", "Unknown.", "(blank)", "to be decided", "待定"]
)
@pytest.mark.parametrize("answers", [("A", "B"), ("1", "2"), ("1.5", "2.5")])
def test_a_placeholder_is_no_answer(placeholder, answers):
    training = table("x,y\n1,{}\n2,{}\n".format(*answers))
    result = queries("x,y\n" + f"1,{placeholder}\n" * 3, training)
    assert (result.dataset.answered.any(), result.dataset.classes) == (False, training.dataset.classes)


def test_unless_training_has_it_as_a_class():
    assert rows_of(queries("x,y\n1,na\n2,-\n", table("x,y\n1,NA\n2,EU\n"))) == [[1, "NA"], [2, None]]


def test_the_training_rows_are_known_in_any_order():
    header, *rows = FRUIT_CSV.splitlines(keepends=True)
    same = queries("".join([header, *rows[::-1], "1,red,\n"]), table(FRUIT_CSV))
    assert same.is_training
    assert noted(same, "training rows")
    assert not queries(FRUIT_CSV.replace("120", "121"), table(FRUIT_CSV)).is_training


@pytest.mark.parametrize("row_names", [["1"], ["r7"], ["17", "4"], ["a", "b", "c"]])
def test_a_header_that_is_one_name_short_stands_above_row_names(row_names):
    result = queries("size,colour,weight\n" + "".join(f"{name},2.5,red,90\n" for name in row_names), TRAINING)
    assert rows_of(result) == [[2.5, "red", 90, None]] * len(row_names)
    assert noted(result, "one name short")


def test_many_long_rows_do_not_shift_the_others():
    result = queries("a,b\n1,2\n1,2,3\n2,3,4\n3,1,2\n", table("a,b,class\n0,0,A\n9,9,B\n"))
    assert (rows_of(result)[0], result.unanswerable.tolist()) == ([1, 2, None], [False, True, True, True])


def test_the_values_tell_a_spare_last_field_from_row_names():
    spare = queries("size,colour,weight\n1,red,10,x\n2,red,11,y\n3,red,12,z\n", TRAINING)
    assert rows_of(spare)[0] == [1, "red", 10, None]
    decimal_commas = queries("size,colour,weight\n" + "1,5,red,10\n" * 3, TRAINING)
    assert decimal_commas.unanswerable.all()


@pytest.mark.parametrize(("row", "is_lost"), [("-,-,-,-", True), ("q,-,TBD,-", True), ("# 2,1,red", False)])
@pytest.mark.parametrize("place", [0, 1])
def test_an_odd_row_is_the_same_right_below_the_header(row, is_lost, place):
    rows = ["p,1,red,10"]
    rows.insert(place, row)
    result = queries("\n".join(["id,size,colour,weight", *rows]), TRAINING)
    assert (len(result.lines), result.unanswerable[place]) == (2, is_lost)


def test_a_long_row_does_not_set_the_width_of_a_file_without_names():
    assert queries("1,red\n3\n5,red,7,8,9\n", table(FRUIT_CSV)).unanswerable.tolist() == [False, False, True]


def test_some_of_the_training_rows_are_known_too_unless_rows_often_repeat():
    for rows, is_known in ((range(20), True), ([1, 2, 3, 4] * 5, False)):
        lines = ["x,class\n", *(f"{x},{'AB'[x % 2]}\n" for x in rows)]
        assert queries("".join(lines[:9]), table("".join(lines))).is_training == is_known


@pytest.mark.parametrize("order", ["train codes new", "notes train new", "new train", "codes train new"])
def test_a_workbook_opens_on_the_sheet_of_new_rows(order):
    sheets = {
        "train": [["a", "b", "class"], *([n, n + 1, "AB"[n % 2]] for n in range(6))],
        "codes": [["code", "meaning"], [1, 2], [3, 4]],
        "notes": [[*"pqrs"], *[[1, 2, 3, 4]] * 3],
        "new": [["a", "b"], [7, 8]],
    }
    book = xlsx(**{name: sheets[name] for name in order.split()})
    assert queries(book, table(book, sheet="train")).parsed.sheet == "new"


def test_training_rows_are_known_at_the_end_of_a_long_table():
    header, rows = "a,b,label\n", [f"{row % 977},{row % 1009},{'xy'[row % 2]}\n" for row in range(40_000)]
    training = read_table((header + "".join(rows)).encode(), "training.csv")
    last = header + "".join(rows[-10:])
    assert read_queries(last.encode(), "last.csv", training).is_training
    assert not read_queries((last + "0.5,0.5,x\n").encode(), "more.csv", training).is_training
