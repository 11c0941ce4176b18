"""Columns by which an honest test might have to be split."""

from knn_core.dataset import CATEGORY, DATE, NUMBER
from knn_core.errors import InputError
from knn_core.tables.columns import names
from knn_core.tables.columns.dates import is_day_first
from knn_core.tables.columns.summary import Column
from knn_core.tables.schema import GROUP, ID, TARGET, TIME
from knn_core.tables.table import Table

MOST_CANDIDATES = 3
_FEWEST_PARTS = 5
_MANY_LEVELS = 10
_ROWS_TO_A_SUBJECT = 1.5


def split_candidates(table: Table) -> list[tuple[str, str]]:
    """A few pairs of "group" or "time" and a column's name, the likeliest first."""
    others = [column for column in table.columns if column.field.role != TARGET]
    named = [column for column in others if _is_named_subject(column) and _repeats(column, _FEWEST_PARTS)]
    levelled = [
        c for c in others if c.field.kind == CATEGORY and c.field.is_feature and _repeats(c, _MANY_LEVELS)
    ]
    dates = [column for column in others if column.field.kind == DATE and _has_known_order(column)]
    numbered = [column for column in others if column.field.kind == NUMBER and column.name in names.TIMES]
    times = [(TIME, column.name) for column in dates + numbered if column.distinct >= _FEWEST_PARTS]
    subjects, levels = ([(GROUP, column.name) for column in columns] for columns in (named, levelled))
    return list(dict.fromkeys(subjects[:1] + times[:1] + subjects + levels + times))[:MOST_CANDIDATES]


def _is_named_subject(column: Column) -> bool:
    is_named = column.field.role == ID or names.is_named_like_id(column.name) or column.name in names.SUBJECTS
    return is_named and column.cells.is_whole


def _repeats(column: Column, fewest: int) -> bool:
    return fewest <= column.distinct <= (len(column.cells) - column.cells.gaps) / _ROWS_TO_A_SUBJECT


def _has_known_order(column: Column) -> bool:
    try:
        is_day_first(column.cells, column.name)
    except InputError:
        return False
    return True
