"""Rows among the data that are not data: empty ones, a repeated header, totals and footnotes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.tables.columns.cells import BLANKS, Cells
from knn_core.tables.columns.numerals import is_missing, looks_numeric
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.formats.dialect import COMMENT
from knn_core.wording import name_lines

MOST_FOOTER_ROWS = 10
ROWS_TO_TRUST_A_SUM = 8
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|合计|总计|总和|小计|合計|總計)\s*[:：]?")
_STATISTIC = re.compile(r"(?i)(average|avg|mean|median|std|stdev|sd|min|max|count|平均值?|均值)\s*[:：]?")
_FOOTNOTE = re.compile(r"(?i)(source|notes?|注|备注|来源|数据来源)\s*[:：]|[*©]|\(?[0-9]+ rows|\[[0-9]+ rows")
EMPTY = "there are no values"


def find_leftovers(columns: Sequence[Cells], names: list[str] | None) -> dict[str, np.ndarray]:
    """The numbers of the rows that are not data, by the reason."""
    found = {EMPTY: _rows_equal_to(columns, [""] * len(columns))}
    if names and all(cells.is_text for cells in columns):
        found["the header is repeated"] = _rows_equal_to(columns, names)
    others = np.ones(len(columns[0]), bool)
    for rows in found.values():
        others[rows] = False
    found["there is only a total, a remark or a name"] = np.array(
        _footer(columns, np.flatnonzero(others)), np.int64
    )
    return {reason: rows for reason, rows in found.items() if len(rows)}


def without_leftovers(parsed: Parsed, header: list[str] | None) -> Parsed:
    leftovers = find_leftovers(parsed.cells, header)
    if not leftovers:
        return parsed
    kept, notes = np.ones(len(parsed.lines), bool), list(parsed.notes)
    for reason, rows in leftovers.items():
        kept[rows] = False
        # An empty line needs no word, but read as numbers, a row of `NA`s looks like one.
        if reason != EMPTY or not any(cells.is_text and not cells.is_blank for cells in parsed.cells):
            notes.append(f"Passed over {name_lines(parsed.lines[rows])}, where {reason}.")
    columns = tuple(cells.take(kept) for cells in parsed.cells)
    return replace(parsed, cells=columns, lines=parsed.lines[kept], notes=tuple(notes))


def _rows_equal_to(columns: Sequence[Cells], texts: list[str]) -> np.ndarray:
    if any(not cells.is_text and not cells.raw.null_count for cells in columns):
        return np.zeros(0, np.int64)
    rows = np.arange(len(columns[0]))
    for cells, text in sorted(zip(columns, texts, strict=True), key=lambda pair: pair[0].is_text):
        raw = cells.raw if len(rows) == len(cells) else cells.raw.take(rows)
        equal = (
            pc.equal(pc.utf8_trim(raw.cast(pa.string()), BLANKS), text) if cells.is_text else raw.is_null()
        )
        rows = rows[equal.to_numpy()]
        if not len(rows):
            break
    return rows


def _footer(columns: Sequence[Cells], rows: np.ndarray) -> list[int]:
    """The last rows, from the first one that is surely not data."""
    start = len(rows)
    while start > max(2, len(rows) - MOST_FOOTER_ROWS) and _may_be_footer(columns, rows[start - 1]):
        start -= 1
    if len(rows) - start == MOST_FOOTER_ROWS and _may_be_footer(columns, rows[start - 1]):
        return []  # the data looks like this too
    for position in range(start, len(rows)):
        if _is_footer(columns, rows[position], rows[start]):
            return rows[position:].tolist()
    return []


def _words_in(columns: Sequence[Cells], row: int) -> list[tuple[Cells, str]]:
    texts = ((cells, cells.text(row)) for cells in columns if cells.is_text)
    return [(cells, text) for cells, text in texts if not is_missing(text) and not looks_numeric(text)]


def _filled(columns: Sequence[Cells], row: int) -> list[Cells]:
    return [cells for cells in columns if cells.text(row)]


def _may_be_footer(columns: Sequence[Cells], row: int) -> bool:
    words = _words_in(columns, row)
    if not words:
        # Sums without a label leave a column of words empty.
        return any(
            cells.is_text and not cells.text(row) and not cells.is_numeric and not cells.is_blank
            for cells in columns
        )
    word = words[0][1]
    is_summary = _TOTAL.fullmatch(word) or _STATISTIC.fullmatch(word)
    return len(words) == 1 < len(columns) and bool(is_summary or len(_filled(columns, row)) == 1)


def _is_footer(columns: Sequence[Cells], row: int, end_of_data: int) -> bool:
    words, filled = _words_in(columns, row), _filled(columns, row)
    if not words:
        agreeing = _summarizes(filled, row, end_of_data, np.nansum)
        return end_of_data >= ROWS_TO_TRUST_A_SUM and bool(agreeing) and all(agreeing)
    cells, word = words[0]
    if len(filled) == 1:
        below_numbers = cells is columns[0] and all(looks_numeric(cells.text(above)) for above in range(2))
        return bool(below_numbers or _FOOTNOTE.match(word) or COMMENT.match(word))
    # `total` and `average` may be categories like any other; then they have come before, or do not add up.
    if pc.any(pc.equal(pc.utf8_trim(cells.plain[:end_of_data], BLANKS), word)).as_py():
        return False
    # In a few typed rows, those of class `average` may well lie halfway between the others.
    in_front, are_many = cells is filled[0], end_of_data >= ROWS_TO_TRUST_A_SUM
    if not (in_front or are_many):
        return False
    if _TOTAL.fullmatch(word):
        return (in_front and are_many) or any(_summarizes(filled, row, end_of_data, np.nansum))
    agreeing = _summarizes(filled, row, end_of_data, np.nanmean)
    return 2 * sum(agreeing) > len(agreeing)


def _summarizes(
    columns: Sequence[Cells], row: int, end_of_data: int, summary: Callable[[np.ndarray], float]
) -> list[bool]:
    """For each number in the row, whether it is this summary of its column, as far as it was rounded."""
    pairs = ((numbers[row], numbers[:end_of_data]) for numbers in map(Cells.read_numbers, columns))
    return [
        bool(np.isclose(summary(above), number, rtol=1e-3, atol=0.005) and np.count_nonzero(above > 0) > 1)
        for number, above in pairs
        if not np.isnan(number) and not np.isnan(above).all()
    ]
