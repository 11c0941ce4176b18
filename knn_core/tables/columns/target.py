"""Guessing which column is the answer, and whether it is a class or a number."""

from collections.abc import Iterator

import numpy as np

from knn_core.dataset import CATEGORY, NUMBER
from knn_core.errors import InputError
from knn_core.tables.columns import names
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.choices import Choices
from knn_core.tables.columns.dates import holds_dates
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.columns.roles import DECLARED, looks_like_serial_numbers, why_an_id
from knn_core.tables.columns.texts import differs_in_nearly_every_row, is_free_text, names_its_rows
from knn_core.tables.schema import TARGET

ROWS_TO_JUDGE_TASK = 10
MOST_NUMBERED_CLASSES = 20
_DOUBTFUL = ("default", "class")
_FEW_CLASSES = 10
_ROWS_TO_A_CLASS = 3
_ROWS_TO_A_REMARK = 4
_ROWS_TO_A_COUNT = 10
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
    for position in _named_like_target(parsed, offered, first, last):
        if _could_be_target(parsed, position):
            return position, "named like a target"
    if first != last and _only_first_holds_classes(parsed, first, last):
        return first, "the likeliest column of classes"
    for position in reversed(filled):
        if _could_be_target(parsed, position) and not _holds_remarks(parsed, position):
            return position, "the last column" if position == last else "the last column that could be one"
    return last, "the last column"


def _named_like_target(parsed: Parsed, offered: list[int], first: int, last: int) -> Iterator[int]:
    """The likeliest first."""
    written = {position: parsed.written_names[position] for position in reversed(offered)}
    keys = {position: names.name_key(name) for position, name in written.items()}
    has_x = len(parsed.columns) > 2 and "x" in map(names.name_key, parsed.written_names)
    answers = [p for p, name in written.items() if name in names.ANSWERS and not (has_x and keys[p] == "y")]

    def ends_like_one(position: int) -> bool:
        lists = (names.TARGETS, names.ANSWERS, names.LIKELY_ANSWERS)
        return keys[position] != "y" and any(words.end(written[position]) for words in lists)

    yield from (position for position, name in written.items() if name in names.TARGETS)
    # A bank's customers have a `default` among their features, and passengers and pupils a `class`.
    yield from (position for position in answers if position == last or keys[position] not in _DOUBTFUL)
    if written[last] in names.LIKELY_ANSWERS and [keys[position] for position in answers] == ["default"]:
        yield last
    yield from sorted(answers, key=lambda position: keys[position] == "class")
    if ends_like_one(last):
        yield last
    if ends_like_one(first) and not _holds_classes(parsed, last):
        yield first


def _describes_rows(parsed: Parsed, position: int) -> bool:
    """An id, a date, a text or remarks."""
    cells = parsed.cells[position]
    return (
        bool(why_an_id(parsed, position))
        or (not parsed.header and cells.is_numeric and looks_like_serial_numbers(cells, position))
        or names_its_rows(cells)
        or not _could_be_target(parsed, position)
        or _holds_remarks(parsed, position)
    )


def _holds_remarks(parsed: Parsed, position: int) -> bool:
    """Words in a few rows only, which hardly repeat."""
    cells = parsed.cells[position]
    is_sparse = _ROWS_TO_A_REMARK * (len(cells) - cells.gaps) < len(cells)
    return is_sparse and not cells.is_numeric and not _repeats(cells)


def _could_be_target(parsed: Parsed, position: int) -> bool:
    cells, name = parsed.cells[position], parsed.written_names[position]
    if cells.is_numeric and not names.is_named_like_id(name):
        return True
    # Labels may be as long as sentences, but they repeat.
    is_text = (names.TEXTS.end(name) or 2 * cells.distinct > len(cells)) and is_free_text(name, cells)
    if is_text or differs_in_nearly_every_row(cells) or holds_dates(cells):
        return False
    # A tiny table may have one row to each class, unless other words repeat as classes do.
    is_id = names_its_rows(cells) or (cells.is_numeric and cells.distinct == len(cells))
    return not (is_id and any(not other.is_numeric and _repeats(other) for other in parsed.cells))


def _repeats(cells: Cells) -> bool:
    return 2 <= cells.distinct <= (len(cells) - cells.gaps) / 2


def _holds_classes(parsed: Parsed, position: int) -> bool:
    cells, name = parsed.cells[position], parsed.written_names[position]
    if not _could_be_target(parsed, position) or not _repeats(cells):
        return False
    if not cells.is_numeric or _holds_codes(name, cells):
        return True
    # Numbers on the scale of the columns before them are one more measurement.
    before = [other.span for other in parsed.cells[max(position - 2, 0) : position]]
    is_numbered = cells.is_whole and cells.distinct <= _FEW_CLASSES and cells.declared.kind != NUMBER
    return is_numbered and before != [cells.span] * 2


def _only_first_holds_classes(parsed: Parsed, first: int, last: int) -> bool:
    """Whether the first column holds classes, and neither the last one nor another of its sort does."""
    cells, final = parsed.cells[first], parsed.cells[last]
    if cells.is_numeric and not (cells.span[0] in (-1, 0, 1) and cells.span[1] <= _FEW_CLASSES):
        return False
    if not _holds_classes(parsed, first) or _holds_classes(parsed, last):
        return False
    if not final.is_numeric or not _could_be_target(parsed, last):
        return _describes_rows(parsed, last)
    if cells.is_numeric and (
        len(cells) < _ROWS_TO_A_CLASS * cells.distinct or guess_task("", final) != "regression"
    ):
        return False
    between = range(first + 1, last)
    # A count after nothing but measurements stands out as much as the classes do.
    is_count = final.is_whole and _ROWS_TO_A_COUNT * final.distinct <= len(final)
    if is_count and len(between) > 2 and not any(parsed.cells[p].is_whole for p in between):
        return False
    rivals = (p for p in between if cells.is_numeric or not parsed.cells[p].is_numeric)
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
