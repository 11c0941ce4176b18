import csv
import io

import openpyxl
import pandas as pd
import pytest

from knn_core.errors import InputError
from knn_core.tables import to_csv, to_xlsx, too_large_for_xlsx
from tests.tables.samples import names_of, queries, rows_of, table


def written(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "\r=1", " =1", "＝1", "'=1", "-1\n=2"]
)
@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_what_starts_like_a_formula_stays_text(text, dtype):
    assert written(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text], ["'" + text]]


def test_numbers_stay_numbers():
    frame = pd.DataFrame({"n": [-1.5, None, 0.1 + 0.2], "t": ["-3", "+1e5", None], "o": [-2, "-", "-4,5%"]})
    assert written(frame)[1:] == [
        ["-1.5", "-3", "-2"],
        ["", "+1e5", "-"],
        ["0.30000000000000004", "", "-4,5%"],
    ]


def test_excel_is_told_that_it_is_utf8():
    assert to_csv(pd.DataFrame({"类别": ["甲"]})).startswith('\ufeff"类别"'.encode())


def test_no_rows_and_repeated_names():
    assert written(pd.DataFrame([], columns=["a", "a", 3])) == [["a", "a", "3"]]


def test_a_download_uploads_again_to_the_same_table():
    rows = [[-1.5, "=cmd", "-a"], [2.0, 'say "hi",\nthen go', "类别"], [1e-7, "'=x", "-a"]]
    frame = pd.DataFrame(rows, columns=["=x", "@note", "class"])
    result = table(to_csv(frame))
    assert (names_of(result), rows_of(result)) == (list(frame.columns), rows)
    assert written(queries(to_csv(frame), result).cells) == written(frame)


def test_in_a_workbook_text_stays_text_and_numbers_look_as_written():
    frame = pd.DataFrame(
        {
            "=id": ["00123", "7", None],
            "long": ["110101199003070011", "1", "2"],
            "note": ["=1+1", "http://a.b", "<r><t>x</r>"],
            "price": ["1.50", "", "-3"],
            "share": [0.25, None, float("inf")],
            "count": [1, 2, 10**17],
            "flag": [True, False, True],
        }
    )
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(frame))).active
    assert list(sheet.values) == [
        tuple(frame.columns),
        ("00123", "110101199003070011", "=1+1", 1.5, 0.25, 1, True),
        ("7", "1", "http://a.b", None, None, 2, False),
        (None, "2", "<r><t>x</r>", -3, "inf", str(10**17), True),
    ]
    assert [sheet["A1"].data_type, sheet["C2"].data_type, sheet["D2"].number_format] == ["s", "s", "0.00"]


def test_what_excel_cannot_hold_is_refused():
    assert too_large_for_xlsx(1_048_575, 1) is None
    with pytest.raises(InputError, match="holds 1,048,575 rows"):
        to_xlsx(pd.DataFrame({"x": range(1_048_576)}))
    with pytest.raises(InputError, match="too long for an Excel cell"):
        to_xlsx(pd.DataFrame({"x": ["a" * 40_000]}))
