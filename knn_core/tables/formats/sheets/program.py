"""Standard input: a line of JSON (the request), then the workbook.

Standard output: a line of JSON (the sheets, and the size of the chosen one), then the CSV if that size is
within the request's limits.
"""

import contextlib
import csv
import datetime
import io
import json
import sys
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from .markup import Markup, read_ods, read_xlsx
from .number_formats import gives_meaning, meant, show

ROWS_SAMPLED = 50


def cap_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        # An abort must not write the upload to disk as a core dump.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # A lower cap may already be in force, and macOS accepts none.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


def is_table(sheet: CalamineSheet) -> bool:
    """Whether it has a few rows of several cells, which a cover or a sheet of remarks does not."""
    if sheet.height < 3 or sheet.width < 2:
        return False
    rows = [[cell for cell in row if cell != ""] for row in sheet.to_python(nrows=ROWS_SAMPLED)]
    full = [row for row in rows if len(row) > 1]
    with_numbers = sum(any(isinstance(cell, int | float) for cell in row) for row in full)
    return len(full) > 9 or (len(full) > 2 and (with_numbers > 1 or sheet.width > 2))


def choose(book: CalamineWorkbook, names: list[str], wanted: str | None) -> CalamineSheet | None:
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        found = (by_number | {name.casefold(): name for name in names}).get(wanted.casefold())
        return None if found is None else book.get_sheet_by_name(found)
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    largest = None
    for name in [name for name in names if name not in hidden] or names:
        sheet = book.get_sheet_by_name(name)
        if is_table(sheet):
            return sheet
        if largest is None or sheet.height * sheet.width > largest.height * largest.width:
            largest = sheet
    return largest


def read_markup(data: bytes, sheet: CalamineSheet, all_formats: bool) -> Markup:
    markup = Markup()
    # The old binary formats have no XML. Calamine has read the values, so odd markup is no reason to refuse.
    with contextlib.suppress(zipfile.BadZipFile, KeyError, StopIteration, SyntaxError, ValueError):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "content.xml" in archive.namelist():
            return read_ods(archive, sheet.name, sheet.end or (0, 0), all_formats)
        markup = read_xlsx(archive, sheet.name, all_formats)
    with contextlib.suppress(MergedCellsNotSupported):
        markup.merged = sheet.merged_cell_ranges
    return markup


def first_row_of_data(sheet: CalamineSheet) -> int:
    """The first row that is mostly filled, or the next one if that holds only names."""
    for number, row in enumerate(islice(sheet.iter_rows(), ROWS_SAMPLED)):
        if 2 * row.count("") < len(row):
            return number + all(type(cell) is str for cell in row)
    return 0


def filled_rows(sheet: CalamineSheet, markup: Markup) -> Iterator[list[Any]]:
    """From the top of the sheet, so that a line's number is its row's. A merged cell fills all its rows."""
    (_, left), (last_row, _) = sheet.start or (0, 0), sheet.end or (0, 0)
    # A name that is merged over two rows of a header would make the second look like data.
    starting, first = defaultdict(list), first_row_of_data(sheet) if markup.merged else 0
    for (top, column), (bottom, _) in markup.merged:
        if bottom > top >= first and 0 <= column - left < sheet.width:
            starting[top].append((column - left, bottom))
    blanks = set(markup.uncalculated)
    held: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(islice(sheet.iter_rows(), last_row + 1)):
        if blanks:
            row[:] = ("" if (number, left + column) in blanks else cell for column, cell in enumerate(row))
        for column, bottom in starting.get(number, ()):
            held[column] = bottom, row[column]
        for column, (bottom, value) in held.items():
            if number <= bottom:
                row[column] = value
        yield row


def as_value(cell: Any) -> Any:
    """7.0 as 7, and a duration in hours.

    A line break becomes a vertical tab, which XML cannot hold, so that each row is one line.
    """
    if type(cell) is str:
        return cell.replace("\r\n", "\v").replace("\n", "\v").replace("\r", "\v")
    if type(cell) is datetime.timedelta:
        cell = cell.total_seconds() / 3600
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e16 else cell


def as_displayed(cell: Any, row: int, column: int, markup: Markup) -> str | None:
    """None where that is its value."""
    code = markup.number_formats[column].get(row)
    return markup.displayed[column].get(row) or (show(cell, code) if code else None)


def convert(request: dict[str, Any], data: bytes) -> tuple[dict[str, Any], str]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        return {"locked": True}, ""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheet = choose(book, names, request["sheet"])
    if sheet is None:
        return {"sheets": names}, ""
    answer = {"sheets": names, "sheet": sheet.name, "rows": sheet.height, "columns": sheet.width, "size": 0}
    if sheet.height - 1 > request["rows"] or sheet.width > request["columns"]:
        return answer, ""
    markup = read_markup(data, sheet, request["formatted"])
    answer["uncalculated"] = max(Counter(column for _, column in markup.uncalculated).values(), default=0)
    answer["first uncalculated"] = min((row for row, _ in markup.uncalculated), default=0)
    if not sheet.start:
        return answer, ""
    left = sheet.start[1]
    columns = {*markup.number_formats, *markup.displayed} & set(range(left, left + sheet.width))
    formatted: dict[int, list[str | None]] = {column - left: [] for column in columns}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(filled_rows(sheet, markup)):
        for position, texts in formatted.items():
            texts.append(as_displayed(row[position], number, left + position, markup))
            code = markup.number_formats[left + position].get(number, "")
            if gives_meaning(code):
                row[position] = meant(row[position], code)
        writer.writerow(map(as_value, row))
        if text.tell() > request["size"]:
            return answer | {"size": text.tell()}, ""
    return answer | {"formatted": formatted if request["formatted"] else {}}, text.getvalue()


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    cap_memory(request["memory"])
    answer, text = convert(request, sys.stdin.buffer.read())
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n" + text.encode())
