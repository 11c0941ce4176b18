"""Columns of cells -> the numbers that a search runs on, for training and query files alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from knn_core.errors import InputError
from knn_core.tables.columns.categories import Coded, code_categories, code_labels
from knn_core.tables.columns.cells import Cells, spell
from knn_core.tables.columns.dates import days_since_1970, holds_durations, in_hours, is_day_first
from knn_core.tables.columns.names import DURATIONS
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.options import ReadOptions
from knn_core.wording import count_of, name_lines, quote

Values = tuple[np.ndarray, tuple[str, ...] | None]  # values or codes, and the categories that codes stand for
_BLOCK_ROWS = 4096
_COLUMNS_AT_ONCE = 4  # fewer would take longer, and more would raise the peak of memory


class Encoder:
    """Converts the columns of one file, and collects notes on whatever it changes."""

    def __init__(self, parsed: Parsed, options: ReadOptions) -> None:
        self.parsed = parsed  # with the changes made so far
        self.match_case = options.match_case
        self.notes: list[str] = []
        for position, cells in enumerate(parsed.cells):
            if spellings := (*options.missing, *cells.declared.missing):
                self.blank(position, cells.holds(spellings))

    def _name(self, position: int) -> str:
        return quote(self.parsed.columns[position])

    def _change(self, position: int, cells: Cells) -> None:
        columns = self.parsed.cells
        self.parsed = replace(self.parsed, cells=(*columns[:position], cells, *columns[position + 1 :]))

    def read_durations(self, position: int, expected: bool = False) -> None:
        """Make numbers of a column of durations. Where they are `expected` or named, `1:30` is one too."""
        expected = expected or DURATIONS.end(self.parsed.columns[position])
        if holds_durations(self.parsed.cells[position], expected):
            self._change(position, in_hours(self.parsed.cells[position]))
            self.notes.append(f"The durations in {self._name(position)} are counted in hours.")

    def blank(self, position: int, rows: np.ndarray) -> None:
        self._change(position, self.parsed.cells[position].blanked(rows))

    def blank_codes(self, position: int, codes: Sequence[float], advice: str = "") -> None:
        """Make gaps of these numbers."""
        numbers = self.parsed.cells[position].read_numbers()
        for code in codes:
            if (rows := numbers == code).any():
                self.blank(position, rows)
                self.notes.append(
                    f"In {self._name(position)}, {spell(code)} is far from all other values, "
                    f"and counts as missing: {name_lines(self.parsed.lines[rows])}{advice}."
                )

    def numbers(self, position: int) -> np.ndarray:
        cells, name = self.parsed.cells[position], self._name(position)
        row = cells.two_way_row
        if row is not None and not self.parsed.decimal_is_known:
            raise InputError(
                f"{self.parsed.name}, line {self.parsed.lines[row]}: the comma in {quote(cells.text(row))} "
                "could mark decimals or thousands; choose the decimal mark."
            )
        if cells.unit:
            self.notes.append(f"The numbers in {name} are read without their {quote(cells.unit)}.")
        if cells.outgrows_floats:
            self.notes.append(f"The numbers in {name} are so long that different ones are read as the same.")
        self._note_unreadable(position, cells.unreadable, "number")
        return cells.read_numbers()

    def is_day_first(self, position: int, usual: bool | None = None) -> bool | None:
        subject = f"{self.parsed.name}: column {self._name(position)}"
        return is_day_first(self.parsed.cells[position], subject, usual)

    def days(self, position: int, day_first: bool | None, date_format: str | None) -> np.ndarray:
        cells = self.parsed.cells[position]
        values = days_since_1970(cells, bool(day_first), date_format)
        self._note_unreadable(position, np.flatnonzero(np.isnan(values) & ~cells.missing), "date")
        return values

    def categories(self, position: int, known: tuple[str, ...] = (), rows: np.ndarray | None = None) -> Coded:
        """Of `rows` only, so that a category in a row without a target does not count as seen in training."""
        cells = self.parsed.cells[position]
        cells = cells if rows is None else cells.take(rows)
        return self._noted(position, code_categories(cells, self.match_case, known))

    def labels(self, position: int, known: tuple[str, ...] = ()) -> Coded:
        return self._noted(position, code_labels(self.parsed.cells[position], self.match_case, known))

    def _note_unreadable(self, position: int, rows: np.ndarray, kind: str) -> None:
        if len(rows):
            example = quote(self.parsed.cells[position].text(rows[0]))
            self.notes.append(
                f"{self._name(position)} has {count_of(len(rows), 'cell')} with no usable {kind}, such as "
                f"{example}, counted as missing: {name_lines(self.parsed.lines[rows])}."
            )

    def _noted(self, position: int, coded: Coded) -> Coded:
        if coded.merged:
            spelling, name = coded.merged[0]
            others = len(coded.merged) - 1
            self.notes.append(
                f"In {self._name(position)}, {quote(spelling)} counts as {quote(name)}"
                + (f", and {count_of(others, 'other spelling')} likewise." if others else ".")
            )
        return coded


def side_by_side(
    columns: Iterable[Values], rows: int, width: int
) -> tuple[np.ndarray, tuple[tuple[str, ...] | None, ...]]:
    """(rows, width) float64, and the categories. Only a few columns are made and held at a time."""
    values = np.empty((rows, width))
    categories: list[tuple[str, ...] | None] = []
    remaining = iter(columns)
    while batch := list(islice(remaining, _COLUMNS_AT_ONCE)):
        for start in range(0, rows, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            for position in range(len(batch)):
                values[block, len(categories) + position] = batch[position][0][block]
        categories += [names for _, names in batch]
        batch.clear()
    return values, tuple(categories)
