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
from knn_core.tables.columns.names import is_named_like_id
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


def is_plain_column(name: str, sample: Sequence[str], decimal: str) -> bool:
    """Whether reading it straight as numbers, which is much faster, would lose nothing that was written."""
    cells = {cell for cell in sample if not is_missing(cell)}
    if not cells or not all(map(_PLAIN[decimal].fullmatch, cells)):
        return False
    lengths = set(map(len, cells))
    # Codes of one length may start with a zero further down.
    is_code = len(lengths) == 1 and max(lengths) > 3 and is_named_like_id(name)
    merges = max(lengths) > FLOAT_DIGITS and len({float(cell.replace(",", ".")) for cell in cells}) < len(
        cells
    )
    return not (is_code or merges)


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
    line_count = count_lines(body)
    check_size(line_count, shape.width, name)
    shape = replace(shape, quoted=shape.quoted and b'"' in text)
    try:
        records = read_records(body, line_count, shape, line_count if shape.every_row else _MOST_BAD_LINES)
    except TooIrregularError as error:
        raise InputError(
            f"{name} is not a regular table: too many lines from line {shape.first_line + error.args[0]} "
            f"on do not have the {shape.width} fields that the first lines have."
        ) from error
    good = np.ones(len(records), bool)
    good[list(records.bad)] = False
    starts = np.arange(len(good))
    if shape.quoted and len(good) != line_count:
        starts = _record_starts(records.table, records.bad, good)
        broken = _first_broken_quote(body, np.append(starts, line_count), shape.delimiter)
        if broken is not None and shape.delimiter == "\t":
            # Programs that write tabs often treat a quote as a letter like any other.
            return read_body(text, name, replace(shape, quoted=False))
        if broken is not None:
            raise InputError(f"{name}, line {shape.first_line + broken}: a quotation mark is never closed.")
    if shape.every_row:
        return _with_every_row(records, body, starts, good, shape)
    mended = {int(starts[record]): _mend(line, shape) for record, line in records.bad.items()}
    if any(line is not None for line in mended.values()):
        del records
        shape = replace(shape, used_width=shape.width + 1, quoted=shape.quoted or shape.ends_in_text)
        return read_body(_with_lines(body, mended, shape), name, shape)
    starts += shape.first_line
    return Body(records.table.columns, starts[good] if records.bad else starts, starts[~good].tolist())


def _line_offsets(body: memoryview) -> np.ndarray:
    """Where each line starts, and then the end."""
    ends = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n"))
    return np.concatenate([[0], ends + 1, np.full(2, len(body))])


def _with_lines(body: memoryview, mended: dict[int, str | None], shape: Shape) -> bytes:
    offsets, done = _line_offsets(body), 0
    parts: list[bytes | memoryview] = [b"\n" * (shape.first_line - 1)]
    for position, line in mended.items():
        if line is not None:
            parts += [body[done : offsets[position]], line.encode() + b"\n"]
            done = offsets[position + 1]
    return b"".join([*parts, body[done:]])


def _with_every_row(
    records: Records, body: memoryview, starts: np.ndarray, good: np.ndarray, shape: Shape
) -> Body:
    """A short record ends in gaps. A line with nothing on it is a row only where there is one column."""
    columns, is_row, overlong = records.table.columns, np.ones(len(good), bool), []
    if shape.width > 1 and pc.any(pc.equal(columns[0], "")).as_py():
        offsets, letters = _line_offsets(body), np.frombuffer(body, np.uint8)
        is_row = ~np.isin(letters[offsets[starts]], list(b"\r\n"))
    odd = []
    for place, record in records.bad.items():
        fields = split_line(record, shape.delimiter, shape.quoted)
        is_row[place] = len(fields) > 1 or not (COMMENT.match(record) or not record.strip(BLANKS))
        while len(fields) > shape.width and not fields[-1].strip(BLANKS):
            fields.pop()
        if len(fields) > shape.width:
            fields[shape.width - 1 :] = [shape.delimiter.join(fields[shape.width - 1 :])]
            overlong.append(int(starts[place]) + shape.first_line)
        odd.append(fields + [""] * (shape.width - len(fields)))
    if odd:
        more = (pa.array(cells, pa.string()) for cells in zip(*odd, strict=True))
        columns = [
            pa.chunked_array([*column.chunks, rest]) for column, rest in zip(columns, more, strict=True)
        ]
    if odd or not is_row.all():
        order = np.argsort(np.argsort(~good, kind="stable"))[is_row]
        columns = [column.take(order) for column in columns]
    return Body(columns, starts[is_row] + shape.first_line, overlong=overlong if shape.width > 1 else [])


def _from_line(text: bytes, line: int) -> memoryview:
    start = 0
    for _ in range(line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    end = len(text.rstrip(b"\r\n")) if text.endswith((b"\n\n", b"\n\r\n")) else len(text)
    return memoryview(text)[start:end]


def _record_starts(table: pa.Table, bad: dict[int, str], good: np.ndarray) -> np.ndarray:
    """The line, from 0, on which each record starts, when quoted cells hold line breaks."""
    heights = np.ones(len(good), np.int64)
    texts = [column for column in table.columns if pa.types.is_string(column.type)]
    heights[good] += sum(pc.count_substring(column, "\n").to_numpy() for column in texts)
    heights[list(bad)] += np.array([text.count("\n") for text in bad.values()], np.int64)
    return np.cumsum(heights) - heights


def _first_broken_quote(body: memoryview, starts: np.ndarray, delimiter: str) -> int | None:
    """A stray quote swallows the rows below it. A strict reader tells that from a cell of several lines."""
    offsets, heights = _line_offsets(body), np.diff(starts)
    tall = np.flatnonzero(heights > 1)
    for record in np.sort(tall[np.argsort(-heights[tall], kind="stable")[:_MOST_RECORDS_CHECKED]]):
        text = str(body[offsets[starts[record]] : offsets[starts[record + 1]]], "utf-8")
        if not is_well_quoted(text, delimiter):
            return int(starts[record])
    return None


def _mend(line: str, shape: Shape) -> str | None:
    """The line at the right width, if it is blank or differs only in separators at its end or in text."""
    if shape.used_width > shape.width or "\n" in line:
        return None
    bare = line.rstrip(shape.delimiter + " \0\x1a")
    if not bare.strip():
        return ""
    fields = [re.sub(r'"[^"]*"', "", part).count(shape.delimiter) + 1 for part in (bare, line)]
    if fields[0] > shape.width and shape.ends_in_text:
        *others, text = line.split(shape.delimiter, shape.width - 1)
        before, _, after = text.partition(shape.delimiter)
        # Without a space near it, the spare separator may belong to an earlier cell, as in `1,5`.
        if " " in before + after[:1] and not any('"' in cell for cell in [*others, text[:1]]):
            return shape.delimiter.join([*others, '"' + text.replace('"', '""') + '"'])
    if fields[0] > shape.width or fields[1] < shape.used_width:
        return None
    return bare + shape.delimiter * (shape.width - fields[0])
