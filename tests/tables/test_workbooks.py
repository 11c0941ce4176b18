import datetime
import io

import openpyxl
import pytest
import xlsxwriter

from knn_core.errors import InputError
from knn_core.tables import to_csv
from knn_core.tables.formats.sheets.number_formats import show
from tests.tables.samples import (
    FRUIT,
    FRUIT_CSV,
    FRUIT_NAMES,
    FRUIT_XLS,
    names_of,
    noted,
    ods,
    queries,
    roles_of,
    rows_of,
    table,
    xlsx,
    zipped,
)

SHEET = [FRUIT_NAMES, *FRUIT]
# LibreOffice fills a formatted sheet up to its last row like this.
EMPTY_ROWS = (
    '<table:table-row table:number-rows-repeated="1048571">'
    '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
)


@pytest.mark.parametrize(
    "data",
    [xlsx(fruit=SHEET), FRUIT_XLS, ods(SHEET), ods(SHEET, EMPTY_ROWS)],
    ids=["xlsx", "xls", "ods", "padded"],
)
def test_each_kind_of_workbook_is_known_by_its_content(data):
    result = table(data)
    assert (names_of(result), rows_of(result)) == (FRUIT_NAMES, FRUIT)
    assert (result.parsed.sheet, result.parsed.encoding, result.parsed.separator) == ("fruit", None, None)


def test_the_first_sheet_with_a_table_is_read_unless_another_is_chosen():
    data = xlsx(cover=[["Fruit"], ["by", "me"]], fruit=SHEET, other=[[1, "A"], [2, "B"]])
    result = table(data)
    assert (result.parsed.sheets, result.parsed.sheet) == (("cover", "fruit", "other"), "fruit")
    assert noted(result, "sheet 'fruit'")
    assert rows_of(table(data, sheet="other")) == rows_of(table(data, sheet="3")) == [[1, "A"], [2, "B"]]
    with pytest.raises(InputError, match="no sheet 'x'; it has 'cover', 'fruit' and 'other'"):
        table(data, sheet="x")


def test_lines_are_the_rows_of_the_sheet():
    rows = [
        [],
        [None, "Fruit"],
        [None, "weight\nin g", "colour", "kind"],
        [None, 1, "dark\nred", "A"],
        [],
        [None, 2, "b", "B"],
    ]
    result = table(xlsx(s=rows))
    assert result.lines.tolist() == [4, 6]
    assert names_of(result) == ["weight in g", "colour", "kind"]
    assert rows_of(result)[0] == [1, "dark\nred", "A"]


def test_cells_keep_their_meaning():
    day = datetime.datetime(2024, 5, 1)
    rows = [
        ["code", "day", "text", "ok", "class"],
        ["007", day, "1,5", True, 1],
        ["008", day, "2,25", False, 2],
    ]
    result = table(xlsx(s=rows))
    assert roles_of(result)["day"] == "left out"
    assert rows_of(result) == [[7, 1.5, "True", "1"], [8, 2.25, "False", "2"]]
    assert queries(xlsx(s=rows), result).cells[["code", "class"]].to_numpy().tolist() == [
        ["007", "1"],
        ["008", "2"],
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xlsx(s=[]), "sheet 's' is empty"),
        (xlsx(s=SHEET)[:900], "cut short"),
        (FRUIT_XLS[:900], "damaged"),
        (zipped({"fruit.csv": FRUIT_CSV}), "not a workbook"),
        (zipped({"xl/workbook.xml": "<"}), "damaged"),
    ],
    ids=["empty", "cut xlsx", "cut xls", "zip", "bad xml"],
)
def test_a_bad_workbook_gets_a_sentence(data, cause):
    with pytest.raises(InputError, match=cause):
        table(data)


def edited(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(s=rows)))
    edit(book.active)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def test_a_merged_cell_holds_for_all_its_rows():
    def merge(sheet):
        for cells in ("B1:C1", "C3:C5", "C6:C7"):
            sheet.merge_cells(cells)

    rows = [["Trees"], ["x", "class"], [1, "oak"], [2], [3], [4, "elm"], [5]]
    result = table(edited([[None, *row] for row in rows], merge))
    assert rows_of(result) == [[1, "oak"], [2, "oak"], [3, "oak"], [4, "elm"], [5, "elm"]]


def test_merged_and_formatted_cells_of_an_opendocument_sheet():
    def row(share, more):
        return (
            f'<table:table-row><table:table-cell office:value-type="percentage" office:value="{share}">'
            f"<text:p>{share:.0%}</text:p></table:table-cell>{more}</table:table-row>"
        )

    merged = '<table:table-cell table:number-rows-spanned="2" office:value-type="string"><text:p>B</text:p>'
    data = ods(
        [["x", "class"], [0.1, "A"]],
        row(0.2, merged + "</table:table-cell>") + row(0.3, "<table:covered-table-cell/>"),
    )
    assert rows_of(table(data)) == [[0.1, "A"], [0.2, "B"], [0.3, "B"]]
    assert queries(data, table(data)).cells["x"].tolist() == ["0.1", "20%", "30%"]


def test_durations_are_hours_and_come_back_as_shown():
    data = xlsx(
        s=[["lap", "class"], [datetime.timedelta(hours=36), "A"], [datetime.timedelta(minutes=90), "B"]]
    )
    training = table(data)
    cells = queries(data, training).cells
    assert cells["lap"].tolist() == ["36:00:00", "1:30:00"]
    assert rows_of(training) == rows_of(table(to_csv(cells))) == [[36, "A"], [1.5, "B"]]
    assert rows_of(queries("lap\n1:30:00\n", training)) == [[1.5, None]]


def test_formulas_with_no_saved_result_get_a_sentence():
    rows = [["x", "y", "sum"], *([row, row % 2, f"=A{row}+B{row}"] for row in range(2, 9))]
    dummies = io.BytesIO()
    with xlsxwriter.Workbook(dummies, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for data in (xlsx(s=rows), dummies.getvalue()):
        with pytest.raises(InputError, match="formulas with no saved result, from row 2 on"):
            table(data)
    result = table(xlsx(s=[*SHEET, ["=SUM(A2:A5)"]]))
    assert rows_of(result) == FRUIT
    assert noted(result, "no saved result", "row 6")


def test_cells_come_back_as_they_were_shown_and_are_read_as_they_are_stored():
    def dress(sheet):
        for cell, code in {"B3": "00000", "C3": "0%", "D3": "dd/mm/yyyy"}.items():
            sheet[cell].number_format = code

    rows = [
        [],
        ["id", "share", "day", "class"],
        [1234, 0.454, datetime.date(2024, 5, 1), "A"],
        [7, 0.5, None, "B"],
    ]
    data = edited([[None, *row] for row in rows], dress)
    training = table(data)
    second = queries(data, training)
    assert second.cells.to_numpy().tolist() == [["01234", "45%", "01/05/2024", "A"], ["7", "0.5", "", "B"]]
    assert rows_of(second) == [[0.454, "A"], [0.5, "B"]]
    assert training.dataset.ids["id"].to_pylist() == second.dataset.ids["id"].to_pylist() == ["01234", "7"]


@pytest.mark.parametrize(
    ("cell", "code", "shown"),
    [
        (1234.5, "#,##0.00", "1,234.50"),
        (2.5, "0", "3"),
        (0.4567, "0.0%", "45.7%"),
        (-1234.0, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($1,234)"),
        (-3.0, "0.0\\ [$€-407]", "-3.0 €"),
        (1.5, "0.0##", "1.5"),
        (12345.0, "0.00E+00", "1.23E+04"),
        (12345678.0, "000\\-00\\-0000", "012-34-5678"),
        (0.5, "# ?/?", None),
        (datetime.datetime(2024, 5, 1, 14, 5), "d-mmm-yy h:mm AM/PM", "1-May-24 2:05 PM"),
        (datetime.date(2024, 5, 1), 'yyyy"年"m"月"d"日";@', "2024年5月1日"),
        (datetime.time(0, 12, 30), "mm:ss", "12:30"),
        ("word", "0.00", None),
    ],
)
def test_number_formats(cell, code, shown):
    assert show(cell, code) == shown


def test_the_training_workbook_opens_on_its_other_sheet():
    data = xlsx(fruit=SHEET, remarks=[["by", "me"]], new=[FRUIT_NAMES[:2], [1, "red"]])
    training = table(data)
    second = queries(data, training)
    assert (second.parsed.sheet, second.is_training, rows_of(second)) == ("new", False, [[1, "red", None]])
    assert noted(second, "Read sheet 'new'")
    assert queries(data, training, sheet="fruit").is_training


def test_a_name_merged_over_two_rows_of_a_header_is_no_data():
    def merge(sheet):
        for cells in ("A1:B1", "C1:C2"):
            sheet.merge_cells(cells)

    rows = [["size", None, "class"], ["length", "width"], *([n, n + 0.5, "AB"[n % 2]] for n in range(4))]
    data = edited(rows, merge)
    training = table(data)
    assert names_of(training) == ["length", "width", "class"]
    assert rows_of(training) == rows_of(queries(data, training)) == rows[2:]


def test_minutes_and_seconds_are_a_duration():
    def as_minutes(sheet):
        sheet["A2"].number_format = sheet["A3"].number_format = "mm:ss"

    data = edited([["lap", "class"], [datetime.time(0, 30), "A"], [datetime.time(0, 7, 30), "B"]], as_minutes)
    assert rows_of(table(data)) == [[0.5, "A"], [0.125, "B"]]
    assert queries(data, table(data)).cells["lap"].tolist() == ["30:00", "07:30"]
