"""The choice of what to draw along each axis."""

import streamlit as st

from knn_core.model.views import ColumnView, PrincipalView, View
from ui.controls import linked_choice
from ui.explore.context import Context
from ui.memo import remember


def view_controls(context: Context) -> View:
    dataset, width = context.dataset, len(context.dataset.columns)
    if width <= 2:
        return ColumnView(dataset, context.space, range(width))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kinds = {"3D": "3D", "2D": "2D"} | ({"PCA": "PCA"} if width > 3 else {})
        hint = "The axes start on the most telling columns. PCA shows all columns, flattened to three."
        kind = linked_choice("View", kinds, "plot", help=hint if width > 3 else None)
        if kind != "PCA":
            letters = "xyz" if kind == "3D" else "xy"
            columns = [
                context.column_select(f"{letter} axis", letter, list(range(width)), default)
                for letter, default in zip(letters, context.telling, strict=False)
            ]
            return ColumnView(dataset, context.space, columns)
    with st.spinner("Finding the main directions…"):
        return remember(
            "table.pca", context.space, lambda: PrincipalView(dataset.take(context.drawn), context.space)
        )
