"""Tables to download: CSV and workbooks that a spreadsheet opens as they are, and runs nothing from."""

import codecs
import io
import math
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from knn_core.errors import InputError
from knn_core.limits import CELLS
from knn_core.tables.columns.cells import FORMULA_START
from knn_core.tables.columns.numerals import matches
from knn_core.wording import quote

if TYPE_CHECKING:
    import pandas as pd

# A signed number, or a sign alone, which no spreadsheet takes for a formula.
_HARMLESS = r"^ *[+-]([$€£¥]?[.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?)? *$"
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_LETTERS = 1_048_576, 16_384, 32_767
_CELLS_TO_A_WORKBOOK_CELL = 20  # in memory
_WIDEST_COLUMN = 50
_MOST_DECIMALS = 9
# A column of nothing else is written as numbers, which Excel shows just as they were written.
_NUMERAL = (
    rf"^(-?(0|[1-9][0-9]{{0,5}})\.[0-9]{{1,{_MOST_DECIMALS}}}|-?[1-9][0-9]{{0,10}}(\.[0-9]{{1,4}})?|0)?$"
)
_LONG_NUMBER = {int: 1e11, float: math.inf}  # from here on, Excel shows an exponent or nothing


def to_csv(frame: "pd.DataFrame") -> bytes:
    """Without the index. The byte-order mark is what makes Excel read UTF-8."""
    names = _guard(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    columns = [_guard(_as_arrow(column)) for _, column in frame.items()]
    sink = pa.BufferOutputStream()
    sink.write(codecs.BOM_UTF8)
    arrow_csv.write_csv(pa.table(columns, names=names), sink, arrow_csv.WriteOptions(batch_size=16_384))
    return sink.getvalue().to_pybytes()


def _as_arrow(column: "pd.Series") -> pa.Array:
    return pa.array(column if column.dtype.kind in "iufb" else column.astype("str"), from_pandas=True)


def _guard(texts: pa.Array) -> pa.Array:
    """An apostrophe before each text that starts like a formula."""
    if texts.type not in (pa.string(), pa.large_string()):
        return texts
    risky = pc.match_substring_regex(texts, f"^{FORMULA_START}")
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def too_large_for_xlsx(rows: int, columns: int) -> str | None:
    """The sentence that says so, if a table of this size cannot be written as a workbook."""
    most_cells = CELLS.value // _CELLS_TO_A_WORKBOOK_CELL
    if rows >= EXCEL_ROWS:
        return f"An Excel sheet holds {EXCEL_ROWS - 1:,} rows below its header, not {rows:,}; take the CSV."
    if rows * columns > most_cells or columns > EXCEL_COLUMNS:
        return f"A workbook of {rows:,} rows and {columns:,} columns is too large to write; take the CSV."
    return None


def to_xlsx(frame: "pd.DataFrame") -> bytes:
    """Without the index. Each cell has its type, so Excel neither runs a text nor takes `00123` for 123."""
    import xlsxwriter

    if refusal := too_large_for_xlsx(*frame.shape):
        raise InputError(refusal)
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        places = [book.add_format({"num_format": f"0.{'0' * count}"}) for count in range(_MOST_DECIMALS + 1)]
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for position, (name, column) in enumerate(frame.items()):
            sheet.write_string(0, position, str(name))
            _write_column(sheet, position, column, places)
    return data.getvalue()


def _write_column(sheet: Any, position: int, column: "pd.Series", places: list[Any]) -> None:
    """`places` are the formats for each number of decimals."""
    cells = _as_arrow(column)
    texts = cells.cast(pa.string()).fill_null("")
    longest = pc.max(pc.utf8_length(texts)).as_py() or 0
    if longest > EXCEL_LETTERS:
        raise InputError(f"A text in {quote(str(column.name))} is too long for an Excel cell; take the CSV.")
    sheet.set_column(position, position, min(max(longest, len(str(column.name))), _WIDEST_COLUMN) + 2)
    are_numerals = column.dtype.kind not in "iufb" and matches(texts, _NUMERAL).all()
    for row, cell in enumerate(cells.to_pylist(), 1):
        if cell is None or cell == "":
            continue
        if are_numerals:
            style = places[len(cell.partition(".")[2])] if "." in cell else None
            sheet.write_number(row, position, float(cell), style)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, position, cell)
        elif isinstance(cell, str) or not abs(cell) < _LONG_NUMBER[type(cell)]:
            sheet.write_string(row, position, str(cell))
        else:
            sheet.write_number(row, position, cell)
