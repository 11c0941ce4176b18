"""The first half of reading: from bytes to named columns of cells, whatever the format."""

import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.dataset import NUMBER
from knn_core.errors import InputError
from knn_core.limits import COLUMNS, MEGABYTE, UPLOAD_MB
from knn_core.tables.columns.cells import Cells, Declared
from knn_core.tables.columns.names import is_named_like_id
from knn_core.tables.columns.numerals import guess_decimal, is_plain
from knn_core.tables.columns.parsed import OVERLONG, Parsed, named_columns, without_margins
from knn_core.tables.formats.arff import is_arff, read_arff
from knn_core.tables.formats.decoding import decode
from knn_core.tables.formats.delimited import ends_in_text, is_plain_column, read_body
from knn_core.tables.formats.dialect import (
    Row,
    head_of,
    named_separator,
    rank_separators,
    sample_rows,
    standardize,
    usual_width,
)
from knn_core.tables.formats.layout import MOST_TITLE_ROWS, Expected, Layout, find_layout, naming_row
from knn_core.tables.formats.leftovers import EMPTY, find_leftovers, without_leftovers
from knn_core.tables.formats.records import Shape
from knn_core.tables.formats.workbook import LINE_BREAK, is_workbook, read_sheet
from knn_core.tables.options import GUESS_ALL, SEPARATORS, ReadOptions
from knn_core.wording import count_of, name_lines, quote

_EXCEL_SEPARATOR = re.compile(rb'"?sep=([\t;,| ])"?[;,\t]*(?=\r?\n)', re.IGNORECASE)


def is_local_encoding(encoding: str | None) -> bool:
    """Such as GBK, which unlike Unicode cannot be told for sure from a few words."""
    return encoding is not None and not encoding.upper().startswith("UTF")


def parse(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Parsed:
    """Uses the options on format only."""
    return without_margins(parse_with_margins(data, name, options, None))


def parse_with_margins(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Parsed:
    """A second file, of which something is `expected`, keeps every row and how each cell was written."""
    UPLOAD_MB.check(len(data) / MEGABYTE, name)
    if is_workbook(data):
        return _parse_workbook(data, name, options, expected)
    text, encoding = decode(data, name, options.encoding)
    parsed = (
        _parse_arff(text, name, bool(expected))
        if is_arff(text)
        else _parse_text(text, name, options, expected)
    )
    parsed = replace(parsed, encoding=encoding)
    if options.encoding or not is_local_encoding(encoding):
        return parsed
    note = f"The encoding was guessed as {encoding}; change it if letters look wrong."
    return replace(parsed, notes=(note, *parsed.notes))


def _parse_workbook(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Parsed:
    sheet = read_sheet(data, name, options.sheet, formatted=bool(expected))
    # Real numbers arrive with a point. A column of numbers stored as text may still show a decimal comma.
    parsed = _parse_delimited(sheet.text, ",", name, replace(options, decimal="."), expected)
    columns = list(parsed.cells)
    if LINE_BREAK.encode() in sheet.text:
        columns = [
            replace(cells, raw=pc.replace_substring(cells.plain, LINE_BREAK, "\n"))
            if cells.is_text
            else cells
            for cells in columns
        ]
    for position, texts in sheet.formatted.items():
        displayed = pa.array(texts, pa.string()).take(parsed.lines - 1)
        columns[position] = replace(
            columns[position], formatted=pc.coalesce(displayed, columns[position].as_seen)
        )
    notes = (*sheet.notes, *parsed.notes)
    return replace(
        parsed, cells=tuple(columns), sheets=sheet.all_names, sheet=sheet.name, decimal=None, notes=notes
    )


def _parse_arff(text: bytes, name: str, every_row: bool) -> Parsed:
    arff = read_arff(text, name)
    width = len(arff.names)
    numeric = frozenset(() if every_row else (i for i in range(width) if arff.declared[i].kind == NUMBER))
    shape = Shape(",", width, arff.first_line, width, plain_columns=numeric, every_row=every_row)
    return _read_columns(arff.text, name, shape, arff.names, arff.declared, keeps_odd_rows=every_row)


def _parse_text(text: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Parsed:
    declared = _EXCEL_SEPARATOR.match(text)
    if declared:
        text = text[declared.end() :]
    if options.separator:
        separator = named_separator(options.separator)
    elif declared:
        separator = declared[1].decode()
    else:
        separator = _guess_separator(text, expected)
    parsed = _parse_delimited(*standardize(text, separator), name, options, expected)
    return replace(parsed, separator=separator)


def _guess_separator(text: bytes, expected: Expected | None) -> str:
    """The header of a second file shows its separator, however ragged the rows."""
    ranked = rank_separators(text)
    if expected is None:
        return ranked[0]
    named: dict[str, tuple[int, bool]] = {}
    for separator in sorted(set(ranked), key=list(SEPARATORS.values()).index):
        rows = sample_rows(*standardize(head_of(text), separator), MOST_TITLE_ROWS)
        table = [row for row in rows if not row.is_comment]
        if (place := naming_row(table, expected)) is not None:
            header = table[place].cells
            is_regular = separator == ranked[0] and all(
                len(row.cells) == len(header) for row in table[place:]
            )
            # Below a lone name each line is one cell, and a tab is the least likely to be in it.
            mark = separator if len(header) > 1 else "\t"
            named[mark] = max(named.get(mark, (0, False)), (expected.count_names(header), is_regular))
    return max(named, key=named.__getitem__, default=ranked[0])


def _parse_delimited(
    text: bytes, delimiter: str, name: str, options: ReadOptions, expected: Expected | None
) -> Parsed:
    rows = sample_rows(text, delimiter)
    if all(row.is_comment for row in rows):
        raise InputError(f"{name} holds only comments." if rows else f"{name} is empty.")
    COLUMNS.check(usual_width(rows), name)
    layout = find_layout(rows, options.header, expected)
    decimal = options.decimal or guess_decimal(cell for row in layout.rows[:50] for cell in row.cells)
    if decimal is None and delimiter == ";":
        _refuse_doubtful_points(layout.rows, name)
    sample = [layout.names or [], *(row.cells for row in layout.rows)]
    used_width = max((i + 1 for cells in sample for i, cell in enumerate(cells) if cell), default=1)
    shape = Shape(delimiter, layout.width, layout.first_line, used_width, decimal or ".")
    if expected:
        shape = replace(
            shape, every_row=True, first_line=_with_rows_of_gaps(text, delimiter, layout.first_line)
        )
    elif layout.width == 1:
        shape = replace(shape, every_row=True)  # each line is one cell, whatever it holds
    else:
        ends_so = delimiter != "\t" and ends_in_text(layout.rows)
        shape = replace(
            shape, plain_columns=_plain_columns(text, layout, shape.decimal), ends_in_text=ends_so
        )
    parsed = _read_columns(text, name, shape, layout.names, layout.declared, keeps_odd_rows=bool(expected))
    return replace(
        parsed,
        notes=(*layout.notes, *parsed.notes),
        decimal=shape.decimal,
        header=layout.names is not None,
        # Where commas separate the cells, nobody writes decimal commas without some cell showing it.
        decimal_is_known=decimal is not None or delimiter == ",",
    )


def _plain_columns(text: bytes, layout: Layout, decimal: str) -> frozenset[int]:
    def is_worded(position: int, sample: tuple[str, ...]) -> bool:
        if layout.declared and layout.declared[position].kind not in (None, NUMBER):
            return True
        # Ids of one length may start with a zero further down.
        is_code = len(set(map(len, sample))) == 1 and len(sample[0]) > 3
        is_id = is_code and layout.names is not None and is_named_like_id(layout.names[position])
        return is_id and (position > 0 or b"\n0" in text)

    samples = enumerate(zip(*(row.cells for row in layout.rows[:50]), strict=True))
    return frozenset(i for i, cells in samples if is_plain_column(cells, decimal) and not is_worded(i, cells))


def _with_rows_of_gaps(text: bytes, delimiter: str, first_line: int) -> int:
    """The first line of data, counting the rows of gaps right above the first one with a value."""
    above = head_of(text).split(b"\n", first_line)[: first_line - 1]
    while above and not above[-1].strip(delimiter.encode() + b' \r"-') and b"--" not in above[-1]:
        above.pop()
    return len(above) + 1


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
    is_narrowed = pa.types.is_integer(raw.type) or pa.types.is_dictionary(raw.type)
    is_usual = is_narrowed or raw.type in (pa.string(), pa.float64())
    return raw if is_usual else raw.cast(pa.string()).fill_null("")


def _read_columns(
    text: bytes,
    name: str,
    shape: Shape,
    header: list[str] | None,
    declared: list[Declared],
    keeps_odd_rows: bool,
) -> Parsed:
    body = read_body(text, name, shape)
    stated = zip_longest(body.columns, declared, fillvalue=Declared())
    parsed = named_columns(
        name, header, [Cells(_text_or_numbers(raw), shape.decimal, its) for raw, its in stated], body.lines
    )
    if keeps_odd_rows:
        odd_rows = {
            OVERLONG: np.searchsorted(body.lines, body.overlong),
            **find_leftovers(parsed.cells, header),
        }
        odd_rows.pop(EMPTY, None)  # whether a row has values depends on which columns are features
        return replace(parsed, odd_rows=odd_rows)
    if body.skipped:
        fields = count_of(shape.width, "field")
        if len(body.skipped) > len(body.lines):
            raise InputError(
                f"{name} is not a regular table: {name_lines(body.skipped)} "
                f"did not have the {fields} that others have."
            )
        note = f"Skipped {name_lines(body.skipped)}, which did not have {fields}."
        parsed = replace(parsed, notes=(note, *parsed.notes), skipped=len(body.skipped))
    return without_leftovers(parsed, header)
