"""The rows of a delimited text, read by Arrow, each with the line that it came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.errors import InputError
from knn_core.limits import CELLS, COLUMNS, ROWS
from knn_core.tables.columns.cells import BLANKS, FLOAT_DIGITS
from knn_core.tables.columns.numerals import is_missing
from knn_core.tables.formats.dialect import COMMENT, Row, is_well_quoted, split_line
from knn_core.tables.formats.records import Records, Shape, TooIrregularError, count_lines, read_records

_MOST_RECORDS_CHECKED = 1_000
_SPACES_IN_A_TEXT = 3
_MOST_BAD_LINES = 200_000
_PLAIN = {
    # Not `007`, whose zeros may matter, nor more digits than a float holds.
    mark: re.compile(rf"-?(0|[1-9][0-9]{{0,14}})([{mark}][0-9]{{0,20}})?([eE][+-]?[0-9]+)?|-?[{mark}][0-9]+")
    for mark in ".,"
}


@dataclass(frozen=True, eq=False)
class Body:
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    skipped: list[int] = field(default_factory=list)  # lines with the wrong number of fields
    overlong: list[int] = field(default_factory=list)  # lines whose last cell holds their spare fields too


def is_plain_column(sample: Sequence[str], decimal: str) -> bool:
    """Whether reading it straight as numbers, which is much faster, would lose nothing that was written."""
    cells = {cell for cell in sample if not is_missing(cell)}
    if not cells or not all(map(_PLAIN[decimal].fullmatch, cells)):
        return False
    is_long = max(map(len, cells)) > FLOAT_DIGITS
    return not is_long or len({float(cell.replace(",", ".")) for cell in cells}) == len(cells)


def ends_in_text(rows: list[Row]) -> bool:
    """Whether the last column, and no other, holds sentences."""
    columns = zip(*(row.cells for row in rows[:50]), strict=True)
    wordy = [sum(cell.count(" ") for cell in column) >= _SPACES_IN_A_TEXT * len(column) for column in columns]
    return wordy[-1:] == [True] and not any(wordy[:-1])


def check_size(rows: int, width: int, name: str) -> None:
    COLUMNS.check(width, name)
    ROWS.check(rows, name)
    CELLS.check(rows * width, name)


def read_body(text: bytes, name: str, shape: Shape) -> Body:
    """Everything from `shape.first_line` on. Empty lines are rows of empty cells, unless every row counts."""
    body = _from_line(text, shape.first_line)
    if not body:
        return Body([pa.chunked_array([], pa.string())] * shape.width, np.zeros(0, np.int64))
    records, starts = _read(body, name, replace(shape, quoted=shape.quoted and b'"' in text))
    if (broken := _first_broken_quote(body, starts, shape.delimiter)) is not None:
        if shape.delimiter != "\t":
            raise InputError(f"{name}, line {shape.first_line + broken}: a quotation mark is never closed.")
        # Programs that write tabs often treat a quote as a letter like any other.
        return read_body(text, name, replace(shape, quoted=False))

    fields = {place: _fields(record, shape) for place, record in records.bad.items()}
    overlong = [int(starts[place]) + shape.first_line for place in fields if len(fields[place]) > shape.width]
    if mended := {place: _mend(cells, shape) for place, cells in fields.items() if _is_row(cells, shape)}:
        del records
        body = _with_records(body, starts, mended)
        records, starts = _read(body, name, shape)
    columns, starts = records.table.columns, starts[:-1]
    skipped = (starts[list(records.bad)] + shape.first_line).tolist()
    starts = np.delete(starts, list(records.bad))
    # A line with nothing on it is a row only where there is one column.
    if shape.every_row and shape.width > 1 and pc.any(pc.equal(columns[0], "")).as_py():
        is_row = ~np.isin(np.frombuffer(body, np.uint8)[_line_offsets(body)[starts]], list(b"\r\n"))
        columns, starts = [column.filter(is_row) for column in columns], starts[is_row]
    return Body(columns, starts + shape.first_line, skipped, overlong if shape.width > 1 else [])


def _read(body: memoryview, name: str, shape: Shape) -> tuple[Records, np.ndarray]:
    """The records, and the line from 0 on which each starts, and then the number of lines."""
    line_count = count_lines(body)
    check_size(line_count, shape.width, name)
    try:
        records = read_records(body, line_count, shape, line_count if shape.every_row else _MOST_BAD_LINES)
    except TooIrregularError as error:
        raise InputError(
            f"{name} is not a regular table: too many lines from line {shape.first_line + error.args[0]} "
            f"on do not have the {shape.width} fields that the first lines have."
        ) from error
    starts = np.arange(len(records) + 1)
    if shape.quoted and len(records) != line_count:  # quoted cells hold line breaks
        breaks, bad = np.zeros(len(records), np.int64), list(records.bad)
        texts = [column for column in records.table.columns if pa.types.is_string(column.type)]
        good = np.delete(starts[:-1], bad)
        breaks[good] = sum(pc.count_substring(column, "\n").to_numpy() for column in texts)
        breaks[bad] = [record.count("\n") for record in records.bad.values()]
        starts[1:] += np.cumsum(breaks)
    starts[-1] = line_count
    return records, starts


def _fields(record: str, shape: Shape) -> list[str]:
    """Of a record of another width, less spare separators at its end. A remark or a blank line has none."""
    # Quotation marks within a bare sentence are part of it.
    is_bare = shape.ends_in_text and not any(
        cell.startswith('"') for cell in record.split(shape.delimiter, shape.width - 1)
    )
    fields = split_line(record, shape.delimiter, shape.quoted and not is_bare)
    is_blank = not record.strip(BLANKS + shape.delimiter)
    if (len(fields) == 1 and (is_blank or COMMENT.match(record))) if shape.every_row else is_blank:
        return []
    while len(fields) > shape.width and not fields[-1].strip(BLANKS):
        fields.pop()
    return fields


def _is_row(fields: list[str], shape: Shape) -> bool:
    """In training, only if it differs in separators at its end, or in those of a text."""
    if shape.every_row or not fields:
        return True
    if len(fields) <= shape.width:
        return len(fields) >= shape.used_width
    # Without a space near it, the spare separator may belong to an earlier cell, as in `1,5`.
    return shape.ends_in_text and " " in fields[shape.width - 1] + fields[shape.width][:1]


def _mend(fields: list[str], shape: Shape) -> str:
    """A record of the right width: short ones end in gaps, and the last cell takes the spare fields."""
    if not fields:
        return ""
    cells = fields + [""] * (shape.width - len(fields))
    cells[shape.width - 1 :] = [(shape.delimiter if shape.quoted else " ").join(cells[shape.width - 1 :])]
    if shape.quoted:
        cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return shape.delimiter.join(cells)


def _with_records(body: memoryview, starts: np.ndarray, mended: dict[int, str]) -> memoryview:
    offsets, done = _line_offsets(body)[starts], 0
    parts: list[bytes | memoryview] = []
    for place, record in mended.items():
        parts += [body[done : offsets[place]], record.encode() + b"\n"]
        done = offsets[place + 1]
    return memoryview(b"".join([*parts, body[done:]]))


def _line_offsets(body: memoryview) -> np.ndarray:
    """Where each line starts, and then the end."""
    ends = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n"))
    return np.concatenate([[0], ends + 1, np.full(2, len(body))])


def _from_line(text: bytes, line: int) -> memoryview:
    start = 0
    for _ in range(line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    end = len(text.rstrip(b"\r\n")) if text.endswith((b"\n\n", b"\n\r\n")) else len(text)
    return memoryview(text)[start:end]


def _first_broken_quote(body: memoryview, starts: np.ndarray, delimiter: str) -> int | None:
    """A stray quote swallows the rows below it. A strict reader tells that from a cell of several lines."""
    heights = np.diff(starts)
    tall = np.flatnonzero(heights > 1)
    if not len(tall):
        return None
    offsets = _line_offsets(body)
    for record in np.sort(tall[np.argsort(-heights[tall], kind="stable")[:_MOST_RECORDS_CHECKED]]):
        text = str(body[offsets[starts[record]] : offsets[starts[record + 1]]], "utf-8")
        if not is_well_quoted(text, delimiter):
            return int(starts[record])
    return None
