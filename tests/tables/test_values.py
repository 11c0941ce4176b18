import math

import pytest

from knn_core.errors import InputError
from knn_core.tables import read_value, show_values
from tests.tables.samples import table

TRAINING = table(
    "size;ok;day;cost;at;class\n1,5;yes;14/01/1970;3 €;06:00;A\n1.200;no;02/01/1970;;12:30;B\n",
    keep=("day", "at"),
    missing=("-1",),
)


@pytest.mark.parametrize(
    ("column", "typed", "value"),
    [
        (0, "8,3", 8.3),
        (0, "8.3", 8.3),
        (0, "1.234", 1234),
        (0, " １２ ", 12),
        (1, "YES", "yes"),
        (1, "maybe", "maybe"),
        (1, "NA", ""),
        (2, "03/02/1970", 33),
        (2, "1970-02-03", 33),
        (3, "4,5 €", 4.5),
    ],
)
def test_a_typed_value_follows_the_files_rules(column, typed, value):
    assert read_value(TRAINING, column, typed) == value


def test_a_decimal_comma_is_one_in_a_file_of_points_too():
    training = table("x,class\n1.5,A\n2,B\n")
    assert [read_value(training, 0, typed) for typed in ("8,3", "1,234")] == [8.3, 1234]


@pytest.mark.parametrize("typed", ["", "?", "-1"])
def test_a_typed_gap(typed):
    assert math.isnan(read_value(TRAINING, 0, typed))


@pytest.mark.parametrize(
    ("column", "typed"), [(0, "tall"), (0, "inf"), (2, "soon"), (2, "31/02/1970"), (3, "$4")]
)
def test_what_is_no_value_gets_a_sentence(column, typed):
    with pytest.raises(InputError, match=r"is no (number|date) for"):
        read_value(TRAINING, column, typed)


def test_values_are_shown_as_written_and_read_back():
    values = TRAINING.dataset.values
    shown = [show_values(TRAINING, column, values[:, column]) for column in range(5)]
    assert shown == [
        ["1,5", "1200"],
        ["yes", "no"],
        ["1970-01-14", "1970-01-02"],
        ["3 €", ""],
        ["06:00:00", "12:30:00"],
    ]
    assert [read_value(TRAINING, column, shown[column][0]) for column in (0, 2, 3, 4)] == [1.5, 13, 3, 0.25]
