"""Guessing which column is the answer, and whether it is a class or a number."""

import numpy as np

from knn_core.dataset import CATEGORY, NUMBER
from knn_core.errors import InputError
from knn_core.tables.columns import names
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.choices import Choices
from knn_core.tables.columns.dates import holds_dates
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.columns.roles import why_an_id
from knn_core.tables.columns.texts import differs_in_nearly_every_row, is_free_text, names_its_rows
from knn_core.tables.schema import TARGET

DECLARED = "declared in the file"
ROWS_TO_JUDGE_TASK = 10
MOST_NUMBERED_CLASSES = 20
_FEW_CLASSES = 10
_ROWS_TO_A_CLASS = 3
_LONG_CODE = 1_000_000


def guess_target(parsed: Parsed, choices: Choices) -> tuple[int, str]:
    """The target's position, and why it is that column."""
    taken = {*choices.drop, *choices.id, *choices.text, *choices.group, *choices.time}
    offered = [position for position in range(len(parsed.columns)) if position not in taken]
    if not offered:
        raise InputError(f"{parsed.name} has no column left to predict.")
    for position in offered:
        if parsed.cells[position].declared.role == TARGET:
            return position, DECLARED
    filled = [p for p in offered if not parsed.cells[p].is_blank and not parsed.cells[p].declared.role]
    filled = filled or offered
    last = filled[-1]
    first = next((position for position in filled if not _describes_rows(parsed, position)), last)
    named = _named_like_target(parsed, offered, first, last)
    if named is not None:
        return named, "named like a target"
    if first != last and _only_first_holds_classes(parsed, first, last):
        return first, "the likeliest column of classes"
    usable = next((position for position in reversed(filled) if _could_be_target(parsed, position)), last)
    return usable, "the last column" if usable == last else "the last column that could be one"


def _named_like_target(parsed: Parsed, offered: list[int], first: int, last: int) -> int | None:
    written = parsed.written_names
    has_x = len(written) > 2 and "x" in map(names.name_key, written)

    def is_answer(name: str) -> bool:
        return name in names.ANSWERS and not (has_x and names.name_key(name) == "y")

    # Of several, `class` comes last, as it is also a passenger's or a pupil's.
    likeliest_first = (
        *(p for p in reversed(offered) if written[p] in names.TARGETS),
        *(p for p in (last,) if is_answer(written[p])),
        *sorted(
            (p for p in reversed(offered) if is_answer(written[p])),
            key=lambda p: names.name_key(written[p]) == "class",
        ),
        *(
            p
            for p in (last, first)
            if any(words.end(written[p]) for words in (names.TARGETS, names.ANSWERS, names.LIKELY_ANSWERS))
            and names.name_key(written[p]) != "y"
            and (p == last or not _holds_classes(parsed, last))
        ),
    )
    return next((position for position in likeliest_first if _could_be_target(parsed, position)), None)


def _describes_rows(parsed: Parsed, position: int) -> bool:
    """An id, a date or a text."""
    cells = parsed.cells[position]
    return (
        bool(why_an_id(parsed, position)) or not _could_be_target(parsed, position) or names_its_rows(cells)
    )


def _could_be_target(parsed: Parsed, position: int) -> bool:
    cells, name = parsed.cells[position], parsed.written_names[position]
    if names.is_named_like_id(name) or not cells.is_numeric:
        return not (differs_in_nearly_every_row(cells) or holds_dates(cells) or _is_text(name, cells))
    return True


def _is_text(name: str, cells: Cells) -> bool:
    """Labels may be as long as sentences, but they repeat."""
    return (names.TEXTS.end(name) or 2 * cells.distinct > len(cells)) and is_free_text(name, cells)


def _holds_classes(parsed: Parsed, position: int) -> bool:
    cells, name = parsed.cells[position], parsed.written_names[position]
    if not _could_be_target(parsed, position) or not 2 <= cells.distinct <= (len(cells) - cells.gaps) / 2:
        return False
    if not cells.is_numeric or _holds_codes(name, cells):
        return True
    # Numbers on the scale of the columns before them are one more measurement.
    before = [other.span for other in parsed.cells[max(position - 2, 0) : position]]
    is_numbered = cells.is_whole and cells.distinct <= _FEW_CLASSES and cells.declared.kind != NUMBER
    return is_numbered and before != [cells.span] * 2


def _only_first_holds_classes(parsed: Parsed, first: int, last: int) -> bool:
    """Whether the first column holds classes, and neither the last one nor another of its sort does."""
    cells = parsed.cells[first]
    if cells.is_numeric and not (cells.span[0] in (-1, 0, 1) and cells.span[1] <= _FEW_CLASSES):
        return False
    if not _holds_classes(parsed, first) or _holds_classes(parsed, last):
        return False
    if not _could_be_target(parsed, last) or not parsed.cells[last].is_numeric:
        return _describes_rows(parsed, last)
    if cells.is_numeric and (
        len(cells) < _ROWS_TO_A_CLASS * cells.distinct or guess_task("", parsed.cells[last]) != "regression"
    ):
        return False
    rivals = (p for p in range(first + 1, last) if cells.is_numeric or not parsed.cells[p].is_numeric)
    return not any(_holds_classes(parsed, position) for position in rivals)


def _holds_codes(name: str, cells: Cells) -> bool:
    """Whole numbers that stand for things: by the column's name, or as long numbers that keep coming back."""
    if cells.declared.kind == NUMBER or not cells.is_whole:
        return False
    if names.CLASSES.end(name) or names.is_named_like_id(name):
        return True
    low, high = cells.span
    if not _LONG_CODE <= low < high < 10 * low or _ROWS_TO_A_CLASS * cells.distinct > len(cells):
        return False
    return bool(np.mean(cells.read_numbers() % 10 == 0) < 0.5)  # prices that come back are round


def guess_task(name: str, cells: Cells) -> str:
    if cells.declared.kind in (NUMBER, CATEGORY):
        return "regression" if cells.declared.kind == NUMBER else "classification"
    if not cells.is_numeric or _holds_codes(name, cells):
        return "classification"
    rows = len(cells) - cells.gaps
    if not cells.is_whole or cells.distinct > MOST_NUMBERED_CLASSES:
        return "regression"
    return "regression" if rows >= ROWS_TO_JUDGE_TASK and 2 * cells.distinct > rows else "classification"
