import numpy as np
import pandas as pd
import pytest

from knn_core.tables import ReadOptions, frame_queries, interpret, parse_frame
from tests.tables.samples import FRUIT_CSV, names_of, queries, roles_of, rows_of, table

FRAME = pd.DataFrame(
    {
        "float": [0.1, np.nan, 2.0, np.inf],
        "single": np.array([0.1, 1.7, np.nan, 3], np.float32),
        "small": np.array([1, 2, 3, 4], np.uint8),
        "nullable": pd.array([1, None, 3, 4], "Int64"),
        "nullable float": pd.array([1.5, None, 3, 4], "Float64"),
        "arrow": pd.array([1, None, 3, 4], "int32[pyarrow]"),
        "flag": [True, False, True, True],
        "maybe": pd.array([True, None, False, True], "boolean"),
        "day": pd.to_datetime(["2024-01-02", None, "2024-03-04", "2024-03-05"]),
        "colour": pd.Categorical(["red", None, "blue", "red"]),
        "mixed": [1, "two", None, 2.5],
        "numerals": ["1", " 2", "NA", "4"],
        "empty": [None] * 4,
        7: ["a", "b", None, "a"],
        "class": ["x", "y", "x", "y"],
    },
    index=[9, 9, 3, 1],
)


def test_a_frame_reads_like_its_csv():
    text = FRAME.to_csv(index=False)
    ours, saved = interpret(parse_frame(FRAME), ReadOptions(keep=("day",))), table(text, keep=("day",))
    assert (names_of(ours), roles_of(ours), rows_of(ours)) == (
        names_of(saved),
        roles_of(saved),
        rows_of(saved),
    )
    assert rows_of(frame_queries(FRAME, saved)) == rows_of(queries(text, ours)) == rows_of(saved)
    assert [rows_of(frame_queries(FRAME.iloc[[row]], ours))[0] for row in range(4)] == rows_of(saved)


def test_a_categorical_is_a_declaration():
    frame = pd.DataFrame({"zone": pd.Categorical([1, 2, 1]), "y": pd.Categorical([0.5, 1.5, 0.5])})
    assert rows_of(interpret(parse_frame(frame))) == [["1", "0.5"], ["2", "1.5"], ["1", "0.5"]]


@pytest.mark.parametrize("rows", [[], [[None, None]], [[1, "red"], [None, None], ["weight", "colour"]]])
def test_every_row_is_a_query(rows):
    frame = pd.DataFrame(rows, columns=["weight", "colour"])
    assert len(frame_queries(frame, table(FRUIT_CSV)).dataset) == len(rows)


def test_a_frame_without_names_goes_by_position():
    assert rows_of(frame_queries(pd.DataFrame([[900, "pink"]]), table(FRUIT_CSV))) == [[900, "pink", None]]


def test_narrow_floats_are_the_numbers_that_they_print_as():
    chance = np.random.default_rng(0)
    numbers = (chance.normal(size=5_000) * 10.0 ** chance.integers(-8, 6, 5_000)).astype(np.float32)
    numbers[:1000] = numbers[:1000].round(2)
    read = parse_frame(pd.DataFrame({"x": numbers})).cells[0].numbers
    assert np.mean(read == numbers.astype(str).astype(float)) > 0.999  # a last digit may be a tie
    assert np.array_equal(read.astype(np.float32), numbers)


def test_durations_are_hours():
    frame = pd.DataFrame({"wait": pd.to_timedelta(["1 days", "90 min", None]), "class": [*"ABA"]})
    training = interpret(parse_frame(frame))
    assert (
        rows_of(training) == rows_of(table(frame.to_csv(index=False))) == [[24, "A"], [1.5, "B"], [None, "A"]]
    )
    assert rows_of(frame_queries(frame[:1], training)) == [[24, "A"]]
