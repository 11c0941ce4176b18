"""Delimited text -> Arrow columns, with the records of another width set aside."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from knn_core.tables.columns.numerals import MISSING

_BLOCK_BYTES = 1 << 20
# Arrow spends some 13 bytes on a cell, which may have been two in the file.
_CELLS_AT_ONCE = 8_000_000
_SLABS_IN_ITS_PLACE = 4  # since the allocator keeps what the largest read took
_FEW_TEXTS = pa.dictionary(pa.int8(), pa.string())
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper())} | {"NaN"})
_NEWLINE = re.compile(rb"\n")


@dataclass(frozen=True)
class Shape:
    """What the first lines showed."""

    delimiter: str
    width: int
    first_line: int
    used_width: int  # later columns are only trailing separators
    decimal: str = "."
    plain_columns: frozenset[int] = frozenset()  # worth trying as numbers, which is much faster than text
    quoted: bool = True
    ends_in_text: bool = False  # whose own delimiters may lack the quotes around them
    every_row: bool = False  # a record of another width is a row too


class TooIrregularError(Exception):
    """Its argument is the place of the first record of another width."""


@dataclass(frozen=True, eq=False)
class Records:
    table: pa.Table  # those of the right width
    bad: dict[int, str]  # the text of each other one, by its place among all records

    def __len__(self) -> int:
        return self.table.num_rows + len(self.bad)


def count_bytes(body: memoryview, byte: bytes) -> int:
    letters = np.frombuffer(body, np.uint8)
    blocks = range(0, len(letters), _BLOCK_BYTES)
    return sum(int(np.count_nonzero(letters[start : start + _BLOCK_BYTES] == ord(byte))) for start in blocks)


def count_lines(body: memoryview) -> int:
    return 1 + count_bytes(body[:-1], b"\n")


def read_records(body: memoryview, line_count: int, shape: Shape, most_bad: int) -> Records:
    slab_count = line_count * shape.width // _CELLS_AT_ONCE * _SLABS_IN_ITS_PLACE
    in_slabs = slab_count and _read_in_slabs(list(_slabs(body, slab_count)), shape, most_bad)
    return in_slabs or _read_at_once(body, line_count, shape, most_bad)


def _slabs(body: memoryview, count: int) -> Iterator[memoryview]:
    start = 0
    while start < len(body):
        line_end = _NEWLINE.search(body, start + len(body) // count)
        end = line_end.end() if line_end else len(body)
        yield body[start:end]
        start = end


def _read_in_slabs(slabs: list[memoryview], shape: Shape, most_bad: int) -> Records | None:
    """Each slab is narrowed before the next is read. None unless each line is a record."""
    parts, bad, done = [], dict[int, str](), 0
    for slab in slabs:
        line_count = count_lines(slab)
        if shape.quoted and count_bytes(slab, b'"') % 2:
            return None
        try:
            records = _read_at_once(slab, line_count, shape, most_bad - len(bad))
        except TooIrregularError as error:
            raise TooIrregularError(min(bad, default=done + error.args[0])) from error
        if len(records) != line_count:
            return None
        columns = records.table.columns
        parts.append(columns if shape.every_row else list(map(_narrowed, columns)))
        bad |= {done + place: text for place, text in records.bad.items()}
        done += line_count
    # A column with a word in any slab is text in all.
    worded = {i for i in shape.plain_columns if not all(_are_numbers(part[i]) for part in parts)}
    if worded:
        parts.clear()
        return _read_in_slabs(slabs, replace(shape, plain_columns=shape.plain_columns - worded), most_bad)
    try:
        return Records(
            pa.table(list(map(_joined, zip(*parts, strict=True))), records.table.column_names), bad
        )
    except pa.ArrowInvalid:  # whole numbers too long to join fractions
        return None
    finally:
        pa.default_memory_pool().release_unused()


def _are_numbers(column: pa.ChunkedArray) -> bool:
    return pa.types.is_signed_integer(column.type) or column.type in (pa.float64(), pa.null())


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """In a byte to a cell where it can be: small whole numbers, and a few different texts."""
    if column.type == pa.string():
        coded = column.combine_chunks().dictionary_encode()
        return pa.chunked_array([coded.cast(_FEW_TEXTS)]) if len(coded.dictionary) < 128 else column
    for narrow in (pa.int8(), pa.int16(), pa.int32()) if column.type == pa.int64() else ():
        with suppress(pa.ArrowInvalid):
            return column.cast(narrow)
    return column


def _joined(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """In the narrowest type that holds them all."""
    types = [pa.null(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float64(), _FEW_TEXTS, pa.string()]
    widest = max((part.type for part in parts), key=types.index)
    return pa.chunked_array([chunk for part in parts for chunk in part.cast(widest).chunks], widest)


def _read_at_once(body: memoryview, line_count: int, shape: Shape, most_bad: int) -> Records:
    with suppress(pa.ArrowInvalid):
        table = _read_with_arrow(body, shape, _BLOCK_BYTES, None)
        if table.num_rows == line_count:
            return Records(table, {})

    bad: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        bad[row.number - 1] = row.text
        return "skip" if len(bad) <= most_bad else "error"

    # No record may be longer than a block.
    for block_bytes in (_BLOCK_BYTES, len(body) + 1):
        bad.clear()
        with suppress(pa.ArrowInvalid):
            return Records(_read_with_arrow(body, shape, block_bytes, set_aside), bad)
    raise TooIrregularError(min(bad, default=0))


def _read_with_arrow(
    body: memoryview, shape: Shape, block_bytes: int, on_bad_record: Callable[..., str] | None
) -> pa.Table:
    """Without `on_bad_record`, on all cores, for files with one good record on each line."""
    names = [str(position) for position in range(shape.width)]
    reading = arrow_csv.ReadOptions(
        column_names=names,
        use_threads=on_bad_record is None,  # Arrow numbers the records only on one thread
        block_size=max(block_bytes, shape.width << 13),
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=shape.delimiter,
        quote_char='"' if shape.quoted else False,
        newlines_in_values=shape.quoted and on_bad_record is not None,
        ignore_empty_lines=False,
        invalid_row_handler=on_bad_record,
    )
    converting = arrow_csv.ConvertOptions(
        column_types={names[i]: pa.string() for i in range(shape.width) if i not in shape.plain_columns},
        null_values=_NULLS,
        true_values=[],
        false_values=[],
        decimal_point=shape.decimal,
        check_utf8=False,
    )
    # Arrow's threads may let go of their input late. Were it Python's, that could abort an exiting process.
    copy = pa.allocate_buffer(len(body))
    memoryview(copy).cast("B")[:] = body
    return arrow_csv.read_csv(copy, reading, parsing, converting)
