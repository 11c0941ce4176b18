"""The tab that lists the table's values."""

from dataclasses import replace

import numpy as np
import streamlit as st

from knn_core.model.frames import decoded, feature_columns, side_by_side
from ui.controls import SCALING_NAMES, linked_choice
from ui.explore.context import Context

MOST_CELLS_LISTED = 200_000


def show_values(context: Context) -> None:
    dataset = context.dataset
    rows = dataset.take(slice(MOST_CELLS_LISTED // len(dataset.columns)))
    if (
        linked_choice("Values", {"raw": "Raw", "scaled": "Scaled"}, "values", label_visibility="collapsed")
        == "scaled"
    ):
        rows = replace(rows, values=np.where(rows.nominal, rows.values, context.space.scaled(rows.values)))
        st.caption(
            f"Scaling: {SCALING_NAMES[context.settings.scaling].lower()}. Gaps hold their column's median."
        )
    lines, target = context.table.lines[: len(rows)], decoded(rows.target, rows.classes)
    frame = side_by_side({"line": lines}, feature_columns(rows), {rows.target_name: target})
    st.dataframe(
        frame,
        hide_index=True,
        height=480 if len(rows) > 12 else "auto",
        placeholder="",
        alt="The table's rows",
    )
    if len(rows) < len(dataset):
        st.caption(f"The first {len(rows):,} of {len(dataset):,} rows.")
