"""What each column is for: the target and its task, a feature, or nothing."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knn_core.errors import InputError
from knn_core.tables.cells import Cells
from knn_core.tables.dates import holds_dates
from knn_core.tables.options import CLASS_NAMES, TARGET_NAMES, ReadOptions
from knn_core.tables.parsing import Parsed
from knn_core.wording import quote, quote_all

NUMERIC, NOMINAL, LEFT_OUT, TARGET = "numeric", "nominal", "left out", "target"
ROWS_TO_JUDGE_IDS = 20
ROWS_TO_JUDGE_TASK = 10
MOST_NUMBERED_CLASSES = 20
NEARLY_ALL = 0.9
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_](no|num|number|code)\.?|(row|sample|user|customer|passenger|patient)id"
    r"|idx|index|row ?(names?|number)|no\.|#|s\.? ?no\.?|serial[ _]no\.?|unnamed: 0(\.\d+)?)"
    r"|.*[a-z\u4e00-\u9fff](Id|ID)|.*(编号|序号|学号|工号|編號|序號)"
)


@dataclass(frozen=True)
class Role:
    name: str
    reason: str  # completes "numeric: ..." or "left out: ..."
    is_guessed_out: bool = False
    is_date: bool = False
    is_id: bool = False


def name_key(name: str) -> str:
    """What `Sepal Length`, `sepal_length` and `Sepal.Length` have in common."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^#|[\s_.\-]+", "", folded) or folded


def find_column(parsed: Parsed, wanted: str, aliases: Mapping[str, str]) -> int:
    """By exact name, else by number from 1, else by a name spelled a little differently."""
    wanted = str(wanted)
    if wanted in parsed.columns:
        return parsed.columns.index(wanted)
    for position in range(len(parsed.columns)):
        if wanted == str(position + 1):
            return position
    alike = [
        position
        for position, name in enumerate(parsed.columns)
        if name_key(wanted) in (name_key(name), name_key(aliases.get(name, name)))
    ]
    if len(alike) != 1:
        raise InputError(f"{parsed.name} has no column {quote(wanted)}; it has {quote_all(parsed.columns)}.")
    return alike[0]


@dataclass(frozen=True)
class Choices:
    """The columns named in the options, by position."""

    target: int | None
    drop: frozenset[int]
    keep: frozenset[int]
    nominal: frozenset[int]
    numeric: frozenset[int]


def resolve_choices(parsed: Parsed, options: ReadOptions, aliases: Mapping[str, str]) -> Choices:
    def find_all(names: Sequence[str]) -> frozenset[int]:
        return frozenset(find_column(parsed, name, aliases) for name in names)

    target = find_column(parsed, options.target, aliases) if options.target else None
    choices = Choices(target, *map(find_all, (options.drop, options.keep, options.nominal, options.numeric)))
    for clash, both in (
        (choices.nominal & choices.numeric, "nominal and numeric"),
        (choices.drop & choices.keep, "dropped and kept"),
        (choices.drop & {target}, "dropped and the target"),
    ):
        if clash:
            raise InputError(
                f"{parsed.name}: column {quote(parsed.columns[min(clash)])} cannot be both {both}."
            )
    return choices


def choose_target(parsed: Parsed, choices: Choices) -> tuple[int, str]:
    """The target's position, and why it is that column."""
    if choices.target is not None:
        return choices.target, "chosen"
    offered = [position for position in range(len(parsed.columns)) if position not in choices.drop]
    if not offered:
        raise InputError(f"{parsed.name}: every column was dropped.")
    named = [position for position in offered if name_key(parsed.columns[position]) in TARGET_NAMES]
    if named:
        return named[-1], "named like a target"
    last = next(
        (position for position in reversed(offered) if not parsed.cells[position].is_blank), offered[-1]
    )
    return last, "the last column"


def guess_task(name: str, cells: Cells) -> str:
    if not cells.is_numeric:
        return "classification"
    if not _are_all_whole(cells):
        return "regression"
    if name_key(name) in CLASS_NAMES:
        return "classification"
    rows = len(cells) - cells.gaps
    mostly_distinct = rows >= ROWS_TO_JUDGE_TASK and 2 * cells.distinct > rows
    return "regression" if mostly_distinct or cells.distinct > MOST_NUMBERED_CLASSES else "classification"


def is_named_like_id(name: str) -> bool:
    return len(name) < 100 and bool(_ID_NAME.fullmatch(name))


def differs_in_nearly_every_row(cells: Cells) -> bool:
    filled = len(cells) - cells.gaps
    return filled >= ROWS_TO_JUDGE_IDS and cells.distinct >= NEARLY_ALL * filled


def _are_all_whole(cells: Cells) -> bool:
    return (
        pa.types.is_integer(cells.raw.type) or not (np.abs(cells.numbers - np.rint(cells.numbers)) > 0).any()
    )


def looks_like_serial_numbers(cells: Cells, position: int) -> bool:
    """Whole numbers that nearly all differ and are consecutive, or are long and come first."""
    low, high = cells.span
    is_placed = high - low < len(cells) or (position == 0 and low >= 10_000)
    has_room = high - low + 1 >= NEARLY_ALL * (len(cells) - cells.gaps)
    return is_placed and has_room and _are_all_whole(cells) and differs_in_nearly_every_row(cells)


def _counts_rows(cells: Cells, skipped_rows: int) -> bool:
    """0..n-1 or 1..n in any order, but for the lines that could not be read."""
    low, high = cells.span
    is_placed = 0 <= low <= 1 + skipped_rows and len(cells) - 1 <= high - low < len(cells) + skipped_rows
    return is_placed and ROWS_TO_JUDGE_IDS <= cells.distinct == len(cells) and _are_all_whole(cells)


def _why_left_out(parsed: Parsed, position: int, is_date: bool) -> str | None:
    cells, name = parsed.cells[position], parsed.written_names[position]
    if is_date:
        return "dates or times"
    if is_named_like_id(name):
        return "named like an id"
    if position == 0 and parsed.header and not name:
        return "a first column without a name, like an index"
    if not cells.is_numeric:
        is_free_text = not cells.declared_nominal and differs_in_nearly_every_row(cells)
        return "text that differs in nearly every row" if is_free_text else None
    if position == 0 and _counts_rows(cells, parsed.skipped):
        return "only row numbers"
    return None


def _feature_role(parsed: Parsed, position: int, choices: Choices, answered: np.ndarray, keep: bool) -> Role:
    cells = parsed.cells[position]
    if position in choices.drop:
        return Role(LEFT_OUT, "chosen")
    if cells.gaps and cells.missing[answered].all():
        reason = "no values" if cells.gaps == len(cells) else "no values in rows with a target"
        return Role(LEFT_OUT, reason, is_guessed_out=True)
    if position in choices.nominal:
        return Role(NOMINAL, "chosen")
    is_date = holds_dates(cells)
    if position in choices.numeric:
        return Role(NUMERIC, "chosen", is_date=is_date)
    doubt = None if keep or position in choices.keep else _why_left_out(parsed, position, is_date)
    if doubt:
        return Role(LEFT_OUT, doubt, is_guessed_out=True, is_date=is_date, is_id=not is_date)
    if is_date:
        return Role(NUMERIC, "dates, counted in days", is_date=True)
    if cells.is_numeric:
        return Role(NUMERIC, "numbers")
    return Role(NOMINAL, "declared in the file" if cells.declared_nominal else "text")


def feature_roles(parsed: Parsed, target: int, choices: Choices, answered: np.ndarray) -> dict[int, Role]:
    """The role of every column but the target."""
    others = [position for position in range(len(parsed.columns)) if position != target]
    roles = {position: _feature_role(parsed, position, choices, answered, keep=False) for position in others}
    # The only feature is never left out. Of several doubtful ones, the last is least likely to be an index.
    for position in reversed(others):
        if any(role.name != LEFT_OUT for role in roles.values()):
            break
        roles[position] = _feature_role(parsed, position, choices, answered, keep=True)
    if all(role.name == LEFT_OUT for role in roles.values()):
        raise InputError(
            f"{parsed.name} has no column left to learn from besides the target, "
            f"{quote(parsed.columns[target])}."
        )
    return roles
