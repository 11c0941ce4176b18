"""What each column but the target holds, and what it is for."""

from functools import partial

import numpy as np

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT
from knn_core.errors import InputError
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.choices import Choices
from knn_core.tables.columns.dates import holds_dates
from knn_core.tables.columns.names import is_named_like_id
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.columns.summary import Column
from knn_core.tables.columns.texts import (
    NEARLY_ALL,
    ROWS_TO_JUDGE_IDS,
    differs_in_nearly_every_row,
    is_free_text,
    names_its_rows,
)
from knn_core.tables.schema import FEATURE, GROUP, ID, LEFT_OUT, TIME, Field
from knn_core.wording import quote, quote_all

CHOSEN, DECLARED = "chosen", "declared in the file"
_REASONS = {NUMBER: "numbers", DATE: "dates, counted in days", CATEGORY: "text", TEXT: "free text"}


def looks_like_serial_numbers(cells: Cells, position: int) -> bool:
    """Whole numbers that nearly all differ and are consecutive, or are long and come first."""
    low, high = cells.span
    is_placed = high - low < len(cells) or (position == 0 and low >= 10_000)
    has_room = high - low + 1 >= NEARLY_ALL * (len(cells) - cells.gaps)
    return is_placed and has_room and cells.is_whole and differs_in_nearly_every_row(cells)


def _counts_rows(cells: Cells, skipped_rows: int) -> bool:
    """0..n-1 or 1..n in any order, but for the lines that could not be read."""
    low, high = cells.span
    is_placed = 0 <= low <= 1 + skipped_rows and len(cells) - 1 <= high - low < len(cells) + skipped_rows
    return is_placed and ROWS_TO_JUDGE_IDS <= cells.distinct == len(cells) and cells.is_whole


def why_an_id(parsed: Parsed, position: int) -> str | None:
    """By its name or its place."""
    cells, name = parsed.cells[position], parsed.written_names[position]
    if is_named_like_id(name):
        return "named like an id"
    if position == 0 and parsed.header and not name:
        return "a first column without a name, like an index"
    if position == 0 and cells.is_numeric and _counts_rows(cells, parsed.skipped):
        return "only row numbers"
    return None


def _kind(parsed: Parsed, position: int, choices: Choices) -> str:
    cells = parsed.cells[position]
    if position in choices.nominal + choices.text:
        return TEXT if position in choices.text else CATEGORY
    if holds_dates(cells):
        return DATE
    if cells.is_numeric or position in choices.numeric:
        return NUMBER
    return TEXT if is_free_text(parsed.written_names[position], cells) else CATEGORY


def column_as(parsed: Parsed, position: int, role: str, kind: str, reason: str, kept: bool = False) -> Column:
    field = Field(parsed.columns[position], kind, role, parsed.written_names[position], kept=kept)
    return Column(field, reason, parsed.cells[position])


def _column(parsed: Parsed, position: int, choices: Choices, answered: np.ndarray, needed: bool) -> Column:
    """One that is `needed` is a feature unless it is empty, or was chosen not to be."""
    cells, kind = parsed.cells[position], _kind(parsed, position, choices)
    used_as = partial(column_as, parsed, position)
    is_empty = bool(cells.gaps) and cells.missing[answered].all()
    if position in choices.group + choices.time:
        role = GROUP if position in choices.group else TIME
        if is_empty:
            raise InputError(f"{parsed.name}: the {role}, {quote(parsed.columns[position])}, has no values.")
        return used_as(role, kind, CHOSEN, position in choices.keep or (needed and role == TIME))
    if position in choices.id and position not in choices.keep:
        return used_as(ID, CATEGORY, CHOSEN)
    if position in choices.drop:
        return used_as(LEFT_OUT, kind, CHOSEN)
    if is_empty:
        reason = "no values" if cells.gaps == len(cells) else "no values in rows with a target"
        return used_as(LEFT_OUT, kind, reason)
    if position in choices.nominal + choices.numeric + choices.text:
        return used_as(FEATURE, kind, CHOSEN)
    feature = used_as(FEATURE, kind, DECLARED if cells.declared.kind == CATEGORY else _REASONS[kind])
    if position in choices.keep:
        return feature
    id_reason = why_an_id(parsed, position)
    if needed:
        # As categories, names that all differ would be all alike. As texts, they share letters.
        is_names = kind == CATEGORY and not id_reason and differs_in_nearly_every_row(cells)
        return used_as(FEATURE, TEXT, _REASONS[TEXT]) if is_names and not cells.numeric_share else feature
    if kind == CATEGORY and not id_reason and names_its_rows(cells):
        id_reason = "text that differs in nearly every row"
    if cells.declared.role:
        return used_as(ID if id_reason else LEFT_OUT, kind, f"{DECLARED} to be no feature")
    if kind == DATE:
        return used_as(LEFT_OUT, DATE, "dates or times")
    return used_as(ID, kind, id_reason) if id_reason else feature


def choose_roles(
    parsed: Parsed, target: int | None, choices: Choices, answered: np.ndarray
) -> dict[int, Column]:
    """By position, for every column but the target."""
    others = [position for position in range(len(parsed.columns)) if position != target]
    columns = {position: _column(parsed, position, choices, answered, needed=False) for position in others}
    if any(column.field.is_feature for column in columns.values()):
        return columns
    # The only feature is never left out.
    for position in sorted(others, key=lambda position: columns[position].field.kind != TEXT):
        if (kept := _column(parsed, position, choices, answered, needed=True)).field.is_feature:
            return columns | {position: kept}
    besides = "" if target is None else f" besides the target, {quote(parsed.columns[target])}"
    raise InputError(f"{parsed.name} has no column left to learn from{besides}.")


def notes_on(columns: dict[int, Column]) -> list[str]:
    """On the guesses that a user may want to change."""
    left_out: dict[str, list[str]] = {}
    hints = []
    for position, column in columns.items():
        cells, name, kind, is_feature = column.cells, column.name, column.field.kind, column.field.is_feature
        if column.reason == CHOSEN:
            continue
        if not is_feature:
            left_out.setdefault(column.reason, []).append(name)
        if kind == TEXT and is_feature:
            hints.append(
                f"{quote(name)} was guessed to be free text; make it nominal or drop it if it is not."
            )
        elif kind == NUMBER and is_feature and looks_like_serial_numbers(cells, position):
            hints.append(f"{quote(name)} looks like an id but is used as a feature; drop it if it is one.")
        elif kind == CATEGORY and not cells.declared.kind and cells.numeric_share > 0.5:
            hints += _why_not_numeric(name, cells)
    return [*(f"Left out {quote_all(names)}: {reason}." for reason, names in left_out.items()), *hints]


def _why_not_numeric(name: str, cells: Cells) -> list[str]:
    if cells.outgrows_floats:
        return [f"The numbers in {quote(name)} are too long to calculate with, so they are read as codes."]
    if cells.distinct <= 10 and cells.word_count > 1:
        return []
    return [
        f"{quote(name)} is not numeric, because {1 - cells.numeric_share:.0%} of its cells are text "
        f"such as {quote(cells.text(cells.unreadable[0]))}; make it numeric to treat those as gaps."
    ]
