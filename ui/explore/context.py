"""What every tab of the Explore page works from."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from knn_core.dataset import Dataset
from knn_core.features import Scaling
from knn_core.model.pipeline import Model
from knn_core.model.views import MOST_DRAWN, telling_columns
from knn_core.settings import Settings
from knn_core.wording import shorten
from ui import widgets
from ui.memo import remember
from ui.tables.controls import slider_end
from ui.tables.in_use import InUse
from ui.workspace import Choices


@dataclass(frozen=True, eq=False)
class Context:
    in_use: InUse
    fit: Model  # of all the rows; `in_use.model` has the chosen k and decision too

    @property
    def dataset(self) -> Dataset:
        """Under the names to display."""
        return self.in_use.contents.shown

    @property
    def choices(self) -> Choices:
        return self.in_use.choices

    @property
    def most_k(self) -> int:
        return slider_end(self.in_use)

    @property
    def space(self) -> Scaling:
        """For drawing: the plain scaling, in which each column stays itself even if the model is tuned."""
        scaling = self.in_use.settings.scaling
        return remember("table.space", scaling, lambda: Scaling.fit(self.dataset, Settings(scaling=scaling)))

    @property
    def drawn(self) -> np.ndarray:
        """The rows to draw: all, or an even sample."""
        return remember("table.drawn", self.fit, lambda: self.fit.knn.spread_rows(MOST_DRAWN))

    @property
    def telling(self) -> list[int]:
        return remember("table.telling", self.fit, lambda: telling_columns(self.dataset.take(self.drawn)))

    def column_select(self, label: str, key: str, columns: list[int], default: int) -> int:
        names = self.dataset.columns
        offered = {names[column]: names[column] for column in columns}
        return names.index(widgets.select(label, offered, key, names[default], self.choices))


def row_at(rows: Dataset, choices: Choices, key: str) -> int | None:
    """The row whose line the choice names. A line outlasts a change of split or of columns."""
    line = choices.number(key, 1, np.iinfo(np.int64).max, None)
    if line is None or rows.lines is None:
        return None
    return next(iter(np.flatnonzero(rows.lines == line).tolist()), None)


def line_of(rows: Dataset, row: int) -> int:
    return row + 1 if rows.lines is None else int(rows.lines[row])


def row_title(rows: Dataset, row: int) -> str:
    """Such as "Line 12 (C-0012)"."""
    ids = [str(texts[row]) for texts in rows.ids.values()]
    return f"Line {line_of(rows, row):,}" + "".join(f" ({shorten(name)})" for name in ids[:1] if name)


def note_sample(drawn: int, rows: int) -> None:
    if drawn < rows:
        st.caption(
            f"Drawn from an even sample of {drawn:,} of the {rows:,} rows. Answers always use all of them."
        )
