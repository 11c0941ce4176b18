"""The first half of reading: from bytes to named columns of cells, whatever the format."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.errors import InputError
from knn_core.limits import COLUMNS, MEGABYTE, UPLOAD_MB
from knn_core.tables.arff import is_arff, read_arff
from knn_core.tables.cells import Cells, tidy
from knn_core.tables.decoding import decode
from knn_core.tables.delimited import Body, Shape, plain_columns, read_body
from knn_core.tables.dialect import (
    Row,
    guess_separator,
    named_separator,
    sample_rows,
    standardize,
    usual_width,
)
from knn_core.tables.header import find_layout
from knn_core.tables.leftovers import find_data_rows
from knn_core.tables.numerals import guess_decimal, is_plain
from knn_core.tables.options import ReadOptions
from knn_core.tables.workbook import LINE_BREAK, is_workbook, read_sheet
from knn_core.wording import count_of, name_lines, quote, quote_all

GUESS_ALL = ReadOptions()
_EXCEL_SEPARATOR = re.compile(rb'"?sep=([\t;,| ])"?[;,\t]*(?=\r?\n)', re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Parsed:
    """A file's columns, and the format that they were read in: None where a choice does not apply."""

    name: str
    columns: tuple[str, ...]  # distinct, and never blank
    written_names: tuple[str, ...]  # as the header has them; blank without one
    cells: tuple[Cells, ...]
    lines: np.ndarray  # each row's line in the file, or row in the sheet, from 1
    notes: tuple[str, ...]
    skipped: int  # lines with the wrong number of fields
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    decimal_is_known: bool = True  # False if nothing says whether `1,234` is above a thousand

    @property
    def has_local_encoding(self) -> bool:
        return is_local_encoding(self.encoding)


def is_local_encoding(encoding: str | None) -> bool:
    """Such as GBK, which unlike Unicode cannot be told for sure from a few words."""
    return encoding is not None and not encoding.upper().startswith("UTF")


def parse(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Parsed:
    """Uses the options on format only."""
    return without_margins(parse_with_margins(data, name, options, as_text=False))


def parse_with_margins(data: bytes, name: str, options: ReadOptions, as_text: bool) -> Parsed:
    """`as_text` keeps how each number was written, and is slower."""
    UPLOAD_MB.check(len(data) / MEGABYTE, name)
    if is_workbook(data):
        return _parse_workbook(data, name, options, as_text)
    text, encoding = decode(data, name, options.encoding)
    parsed = _parse_arff(text, name, as_text) if is_arff(text) else _parse_text(text, name, options, as_text)
    parsed = replace(parsed, encoding=encoding)
    if options.encoding or not parsed.has_local_encoding:
        return parsed
    note = f"The encoding was guessed as {encoding}; change it if letters look wrong."
    return replace(parsed, notes=(note, *parsed.notes))


def without_margins(parsed: Parsed) -> Parsed:
    """Without the nameless, empty columns to the left and right of the table."""
    used = [i for i, cells in enumerate(parsed.cells) if parsed.written_names[i] or not cells.is_blank]
    if not used:
        raise InputError(f"{parsed.name} has no rows of data.")
    table = slice(used[0], used[-1] + 1)
    written = parsed.written_names[table]
    return replace(parsed, columns=_distinct_names(written), written_names=written, cells=parsed.cells[table])


def _parse_workbook(data: bytes, name: str, options: ReadOptions, as_text: bool) -> Parsed:
    sheet = read_sheet(data, name, options.sheet)
    # Real numbers arrive with a point. A column of numbers stored as text may still show a decimal comma.
    parsed = _parse_delimited(sheet.text, ",", name, replace(options, decimal="."), as_text)
    notes, columns = parsed.notes, parsed.cells
    if LINE_BREAK.encode() in sheet.text:
        columns = tuple(
            Cells(pc.replace_substring(cells.raw, LINE_BREAK, "\n")) if cells.is_text else cells
            for cells in columns
        )
    if len(sheet.all_names) > 1 and options.sheet is None:
        notes = (f"Read sheet {quote(sheet.name)}, of {quote_all(sheet.all_names)}.", *notes)
    return replace(parsed, cells=columns, sheets=sheet.all_names, sheet=sheet.name, decimal=None, notes=notes)


def _parse_arff(text: bytes, name: str, as_text: bool) -> Parsed:
    arff = read_arff(text, name)
    width = len(arff.names)
    numeric = frozenset(() if as_text else (i for i in range(width) if not arff.nominal[i]))
    body = read_body(arff.text, name, Shape(",", width, arff.first_line, width, plain_columns=numeric))
    columns = [
        Cells(_text_or_numbers(raw), ".", nominal)
        for raw, nominal in zip(body.columns, arff.nominal, strict=True)
    ]
    return assemble(name, arff.names, columns, body, [])


def _parse_text(text: bytes, name: str, options: ReadOptions, as_text: bool) -> Parsed:
    declared = _EXCEL_SEPARATOR.match(text)
    if declared:
        text = text[declared.end() :]
    if options.separator:
        separator = named_separator(options.separator)
    else:
        separator = declared[1].decode() if declared else guess_separator(text)
    parsed = _parse_delimited(*standardize(text, separator), name, options, as_text)
    return replace(parsed, separator=separator)


def _parse_delimited(text: bytes, delimiter: str, name: str, options: ReadOptions, as_text: bool) -> Parsed:
    rows = sample_rows(text, delimiter)
    if all(row.is_comment for row in rows):
        raise InputError(f"{name} holds only comments." if rows else f"{name} is empty.")
    COLUMNS.check(usual_width(rows), name)
    layout = find_layout(rows, options.header)
    decimal = options.decimal or guess_decimal(cell for row in layout.rows[:50] for cell in row.cells)
    if decimal is None and delimiter == ";":
        _refuse_doubtful_points(layout.rows, name)
    sample = [layout.names or [], *(row.cells for row in layout.rows)]
    used_width = max((i + 1 for cells in sample for i, cell in enumerate(cells) if cell), default=1)
    plain = frozenset() if as_text else plain_columns(layout.rows, decimal or ".")
    shape = Shape(delimiter, layout.width, layout.first_line, used_width, decimal or ".", plain)
    body = read_body(text, name, shape)
    columns = [Cells(_text_or_numbers(raw), shape.decimal) for raw in body.columns]
    return replace(
        assemble(name, layout.names, columns, body, layout.notes),
        decimal=shape.decimal,
        header=layout.names is not None,
        # Where commas separate the cells, nobody writes decimal commas without some cell showing it.
        decimal_is_known=decimal is not None or delimiter == ",",
    )


def _refuse_doubtful_points(rows: list[Row], name: str) -> None:
    """Semicolons come from countries that write 1.234 for a number above a thousand, here among 987s."""
    if guess_decimal(cell for row in rows for cell in row.cells):
        return
    for column in zip(*(row.cells for row in rows), strict=True):
        pointed = [position for position, cell in enumerate(column) if "." in cell and is_plain(cell)]
        if pointed and any(cell.isdecimal() and len(cell) > 1 for cell in column):
            raise InputError(
                f"{name}, line {rows[pointed[0]].line}: the point in {quote(column[pointed[0]])} "
                "could mark decimals or thousands; choose the decimal mark."
            )


def _text_or_numbers(raw: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow may infer other types, such as null for an empty column."""
    return raw if raw.type in (pa.string(), pa.int64(), pa.float64()) else raw.cast(pa.string()).fill_null("")


def assemble(
    name: str,
    header: list[str] | None,
    columns: list[Cells],
    body: Body,
    notes: list[str],
    every_row: bool = False,
) -> Parsed:
    """Keep the rows and columns that hold data, and name the columns."""
    if body.skipped:
        fields = count_of(len(columns), "field")
        if len(body.skipped) > len(body.lines):
            raise InputError(
                f"{name} is not a regular table: {name_lines(body.skipped)} "
                f"did not have the {fields} that others have."
            )
        notes = [*notes, f"Skipped {name_lines(body.skipped)}, which did not have {fields}."]
    everything = np.ones(len(body.lines), bool), list[str]()
    kept, row_notes = everything if every_row else find_data_rows(columns, header, body.lines)
    lines = body.lines
    if not kept.all():
        columns, lines = [cells.take(kept) for cells in columns], lines[kept]
    names = tidy(pa.array(header, pa.string())).to_pylist() if header else [""] * len(columns)
    written = tuple(" ".join(name.split()) for name in names)
    distinct = _distinct_names(written)
    renamed = [new for old, new in zip(written, distinct, strict=True) if old and old != new]
    notes = [*notes, *row_notes]
    if renamed:
        notes.append(f"Columns that share a name were numbered: {quote_all(renamed)}.")
    return Parsed(name, distinct, written, tuple(columns), lines, tuple(notes), len(body.skipped))


def _distinct_names(written: Iterable[str]) -> tuple[str, ...]:
    wanted = [name or f"column {number}" for number, name in enumerate(written, 1)]
    taken = set(wanted)
    copies: Counter[str] = Counter()
    names = []
    for name in wanted:
        copies[name] += 1
        while copies[name] > 1 and f"{name} ({copies[name]})" in taken:
            copies[name] += 1
        names.append(name if copies[name] == 1 else f"{name} ({copies[name]})")
    return tuple(names)
