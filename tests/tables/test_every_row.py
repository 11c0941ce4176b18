"""A second file comes back row for row."""

import csv
import io
import random

import pytest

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


@pytest.mark.parametrize("placeholder", ["NA", "TBD", "tbd", "-", "?", "n/a", "unknown", "待定"])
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
