"""A column as a preview shows it."""

import dataclasses
from dataclasses import dataclass

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT
from knn_core.tables.columns.cells import Cells
from knn_core.tables.schema import FEATURE, ID, LEFT_OUT, Field
from knn_core.wording import shorten

MOST_EXAMPLES = 3
_COMPARED_AS = {NUMBER: "numeric", DATE: "numeric", CATEGORY: "nominal", TEXT: "text"}


@dataclass(frozen=True)
class Column:
    field: Field
    reason: str  # for its role
    cells: Cells = dataclasses.field(repr=False)

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def role(self) -> str:
        """In the options' words: a feature is "numeric", "nominal" or "text", and an id is "left out"."""
        return {FEATURE: _COMPARED_AS[self.field.kind], ID: LEFT_OUT}.get(self.field.role, self.field.role)

    # These take a pass over the column, which only a preview needs.
    @property
    def gaps(self) -> int:
        is_numeric = self.field.is_feature and self.field.kind == NUMBER
        return self.cells.gaps + (len(self.cells.unreadable) if is_numeric else 0)

    @property
    def distinct(self) -> int:
        return self.cells.distinct

    @property
    def example(self) -> str:
        """The first few different values."""
        texts = dict.fromkeys(filter(None, map(self.cells.text, range(min(len(self.cells), 12)))))
        return ", ".join(map(shorten, list(texts)[:MOST_EXAMPLES]))
