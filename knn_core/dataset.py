"""Typed columns with their answers: the point where tables and digits meet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

UNKNOWN_CLASS = -1
# What a column holds. A date is a number of days since 1970, and a text is coded like a category.
NUMBER, DATE, CATEGORY, TEXT = "number", "date", "category", "text"
# A 32x32 bitmap, eight pixels to a byte, is a dataset's only column. It is compared by shape, or by pixel.
BITMAP, PIXELS = "bitmap", "pixels"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of features, and the answer for each.

    A test set is coded like its training set: its `classes` and `categories` start with the training
    set's, and any that training never saw come after them.
    """

    # Tables: (rows, columns) float64, with NaN for a missing number and a code for a category or a text.
    # Bitmaps: (rows, 128) uint8.
    values: np.ndarray
    # (rows,). Classification: int32 codes into `classes`, or UNKNOWN_CLASS. Otherwise float64, or NaN.
    # A training set with a target knows every answer.
    target: np.ndarray
    # Labels in sort order, which is the last tie-break; None unless the task is classification.
    classes: tuple[str, ...] | None
    columns: tuple[str, ...]
    # For each column: None if numeric, else its categories or texts in sort order ("" is the missing one).
    categories: tuple[tuple[str, ...] | None, ...]
    target_name: str = "target"  # blank where there is nothing to predict
    kinds: tuple[str, ...] = ()  # for each column; by default NUMBER or CATEGORY

    # What else is known of each row. None of it is a feature.
    lines: np.ndarray | None = None  # in its file, from 1
    ids: Mapping[str, Any] = field(default_factory=dict)  # by column: an Arrow or NumPy array of texts
    groups: np.ndarray | None = None  # int32 codes in sort order: a split keeps each group on one side
    times: np.ndarray | None = None  # float64: a split tests only on later rows

    def __post_init__(self) -> None:
        if not self.kinds:
            kinds = tuple(NUMBER if categories is None else CATEGORY for categories in self.categories)
            object.__setattr__(self, "kinds", kinds)

    @classmethod
    def from_numbers(cls, values: np.ndarray, target: np.ndarray, classes: tuple[str, ...] | None) -> Self:
        """A dataset of unnamed numeric columns."""
        width = values.shape[1]
        return cls(values, target, classes, tuple(f"column {i + 1}" for i in range(width)), (None,) * width)

    def __len__(self) -> int:
        return self.values.shape[0]

    @property
    def nominal(self) -> np.ndarray:
        """(columns,) True for each column of codes: categories and texts."""
        return np.array([categories is not None for categories in self.categories], dtype=bool)

    def columns_of(self, kind: str) -> list[int]:
        return [column for column, its_kind in enumerate(self.kinds) if its_kind == kind]

    @property
    def holds_bitmaps(self) -> bool:
        return self.kinds[:1] in ((BITMAP,), (PIXELS,))

    @property
    def task(self) -> str:
        if not self.target_name:
            return "similarity"
        return "regression" if self.classes is None else "classification"

    @property
    def answered(self) -> np.ndarray:
        """(rows,) True where the true answer is known."""
        return ~np.isnan(self.target) if self.classes is None else self.target != UNKNOWN_CLASS

    def take(self, rows: np.ndarray | slice) -> Self:
        """By row numbers, or a slice."""

        def of(per_row: Any) -> Any:
            if per_row is None:
                return None
            is_numpy = isinstance(per_row, np.ndarray) or isinstance(rows, slice)
            return per_row[rows] if is_numpy else per_row.take(rows)

        return replace(
            self,
            values=self.values[rows],
            target=self.target[rows],
            lines=of(self.lines),
            ids={name: of(texts) for name, texts in self.ids.items()},
            groups=of(self.groups),
            times=of(self.times),
        )

    def take_columns(self, columns: list[int]) -> Self:
        return replace(
            self,
            values=self.values[:, columns],
            columns=tuple(self.columns[column] for column in columns),
            categories=tuple(self.categories[column] for column in columns),
            kinds=tuple(self.kinds[column] for column in columns),
        )

    def with_values(self, values: np.ndarray) -> Self:
        """Other rows in these columns and codes, of which nothing else is known."""
        unknown = np.full(values.shape[0], np.nan if self.classes is None else UNKNOWN_CLASS)
        target = unknown if self.classes is None else unknown.astype(np.int32)
        return replace(self, values=values, target=target, lines=None, ids={}, groups=None, times=None)
