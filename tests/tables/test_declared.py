"""What a file states about its columns is believed."""

import pytest

from tests.tables.samples import names_of, queries, roles_of, rows_of, table

TREES = "oak\t1\t2.5\tT1\t9\nelm\t2\t3.5\tT2\t8\noak\t1\t?\tT3\t7\nelm\t2\t4\tT4\t6\n"
NAMES = "tree\tzone\tsize\ttag\tw\n"


@pytest.mark.parametrize(
    "header",
    [
        NAMES + "d\td\tc\ts\tc\nclass\t\t\tmeta\tignore\n",
        NAMES + "oak elm\tdiscrete\tcontinuous\tstring\t\nc\t\t\tm\tweight\n",
        "cD#tree\tD#zone\tC#size\tmS#tag\ti#w\n",
    ],
)
def test_oranges_headers(header):
    result = table(header + TREES)
    assert names_of(result) == ["zone", "size", "tree"]
    assert rows_of(result) == [["1", 2.5, "oak"], ["2", 3.5, "elm"], ["1", None, "oak"], ["2", 4, "elm"]]
    assert (list(result.dataset.ids), result.target_guess) == (["tag"], None)
    assert rows_of(queries(header + TREES, result)) == rows_of(result)


@pytest.mark.parametrize("flags", ["\t\n", "\n", "\tclass\n"])
def test_oranges_row_of_flags_may_be_empty_or_short(flags):
    result = table(f"sky\tgo\nd\td\n{flags}sun\tyes\nrain\tno\nsun\tno\n")
    assert (names_of(result), len(result.dataset)) == (["sky", "go"], 3)


def test_letters_that_only_look_like_oranges_are_data():
    assert len(table("shape,class\nc,d\nc,c\ns,d\n").dataset) == 3
    assert names_of(table("C# skill,class\n1,A\n2,B\n")) == ["C# skill", "class"]


def arff(attributes, data):
    return "@relation r\n" + "".join(f"@attribute {line}\n" for line in attributes) + "@data\n" + data


def test_a_numeric_class_is_regression():
    assert table(arff(["x real", "class numeric"], "1,1\n2,2\n3,1\n")).dataset.task == "regression"


def test_declared_categories_stay_distinct():
    text = arff(
        ["v {NA,1.1,1.10,Yes,yes}", "class {1.0,1,NA}"], "NA,1\n1.1,1.0\n1.10,NA\nYes,1\nyes,1\n?,1\n"
    )
    result = table(text)
    assert [row[0] for row in rows_of(result)] == ["NA", "1.1", "1.10", "Yes", "yes", ""]
    assert result.dataset.classes == ("1", "1.0", "NA")
    assert rows_of(queries("v,class\n1.10,NA\nNA,1.0\n", result)) == [["1.10", "NA"], ["NA", "1.0"]]


@pytest.mark.parametrize(
    ("form", "day"),
    [
        ("'dd/MM/yyyy'", "03/01/1970"),
        ("yyyyMMdd", "19700103"),
        ("", "1970-01-03T00:00:00"),
        ("\"yy-MM-dd'T'HH\"", "70-01-03T00"),
    ],
)
def test_a_declared_date_format_is_used(form, day):
    text = arff([f"day date {form}", "x real", "c {A,B}"], f"{day},1,A\n?,2,B\n")
    assert roles_of(table(text))["day"] == "left out"
    result = table(text, keep=("day",))
    assert rows_of(result) == [[2, 1, "A"], [None, 2, "B"]]
    assert rows_of(queries(f"day,x\n{day},1\n1970-01-05,1\n", result)) == [[2, 1, None], [4, 1, None]]


def test_digits_declared_to_be_a_string_are_no_number():
    assert rows_of(table(arff(["s string", "c {A,B}"], "1,A\n2,B\n1,B\n")))[0] == ["1", "A"]


@pytest.mark.parametrize("rows", ["d\td\tc\ts\tc\nc\tm\tw\tm\ti\n", "oak elm\t1 2\tc\ts\tc\n\t\t\t\t\n"])
def test_oranges_letters_and_lists_are_known_by_the_numbers_below(rows):
    assert names_of(table(NAMES + rows + TREES, target="tree", keep=("size",)))[-1] == "tree"
    assert len(table(NAMES + rows + TREES, target="tree", keep=("size",)).dataset) == 4


def test_oranges_own_marks_for_a_gap():
    result = table("sky\tgo\nd\td\n\tclass\nsun\tyes\n~\tno\nsun\t~\n")
    assert rows_of(result) == [["sun", "yes"], ["", "no"]]
