"""The tab that lists the table's values."""

from dataclasses import replace

import numpy as np
import streamlit as st

from knn_core.dataset import DATE, NUMBER
from knn_core.model.frames import decoded, feature_columns, row_names, side_by_side
from ui import widgets
from ui.explore.context import Context
from ui.rows import MOST_CELLS_LISTED, row_list
from ui.tables.controls import SCALING_NAMES


def show_values(context: Context) -> None:
    dataset = context.dataset
    rows = dataset.take(slice(MOST_CELLS_LISTED // len(dataset.columns)))
    forms = {"raw": "Raw", "scaled": "Scaled"}
    with st.container(horizontal=True, vertical_alignment="center"):
        if widgets.buttons("Values", forms, "values", label_visibility="collapsed") == "scaled":
            values = np.where(rows.nominal, rows.values, context.space.scaled(rows.values))
            rows = replace(rows, values=values, kinds=tuple(NUMBER if k == DATE else k for k in rows.kinds))
            scaling = SCALING_NAMES[context.in_use.settings.scaling].lower()
            st.caption(f"Scaling: {scaling}. Gaps hold their column's median.")
    target = {rows.target_name: decoded(rows.target, rows.classes)} if rows.target_name else {}
    frame = side_by_side(row_names(rows), feature_columns(rows), target)
    row_list(frame, "The table's rows", height=480 if len(rows) > 12 else "auto")
    if len(rows) < len(dataset):
        st.caption(f"The first {len(rows):,} of {len(dataset):,} rows.")
