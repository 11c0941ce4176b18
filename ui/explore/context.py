"""What every tab of the Explore page works from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from knn_core.dataset import Dataset
from knn_core.features import Scaling
from knn_core.model.pipeline import Model
from knn_core.model.views import MOST_DRAWN, telling_columns
from knn_core.settings import Settings
from knn_core.tables import Table
from ui.controls import LINKED, searched_ks
from ui.memo import remember
from ui.tables.current import current_source


@dataclass(frozen=True, eq=False)
class Context:
    table: Table
    settings: Settings
    k: int
    most_k: int

    @property
    def dataset(self) -> Dataset:
        return self.table.shown

    @property
    def ks(self) -> range:
        return searched_ks(self.k)

    @property
    def model(self) -> Model:
        """The model of all the table's rows."""

        def fit() -> Model:
            with st.spinner(
                "Preparing the search. The first one after installing also compiles it…", show_time=True
            ):
                return Model.fit(self.dataset, self.settings)

        return replace(remember("table.model", self.settings, fit), k=self.k)

    @property
    def space(self) -> Scaling:
        """For drawing: the plain scaling, in which each column stays itself even if the model is tuned."""
        scaling = self.settings.scaling
        return remember("table.space", scaling, lambda: Scaling.fit(self.dataset, Settings(scaling=scaling)))

    @property
    def drawn(self) -> np.ndarray:
        """The rows to draw: all, or an even sample."""
        return remember("table.drawn", None, lambda: self.model.knn.spread_rows(MOST_DRAWN))

    @property
    def telling(self) -> list[int]:
        return remember("table.telling", None, lambda: telling_columns(self.dataset.take(self.drawn)))

    def column_select(self, label: str, key: str, columns: list[int], default: int) -> int:
        """Only a built-in table's column names may go into the address."""
        names = self.dataset.columns
        options: dict[str, Any] = {"key": key, **LINKED}
        if not current_source().built_in:
            options = {"key": f"{key}.{hash((names, self.dataset.target_name))}", "persist_state": "session"}
        return names.index(
            st.selectbox(label, [names[c] for c in columns], index=columns.index(default), **options)
        )


def note_sample(drawn: int, rows: int) -> None:
    if drawn < rows:
        st.caption(
            f"Drawn from an even sample of {drawn:,} of the {rows:,} rows. Answers always use all of them."
        )
