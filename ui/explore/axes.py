"""The choice of what to draw along each axis."""

import streamlit as st

from knn_core.model.views import ColumnView, PrincipalView, View
from ui import widgets
from ui.explore.context import Context
from ui.memo import remember


def view_controls(context: Context) -> View:
    """Call it in a horizontal container."""
    dataset, width = context.dataset, len(context.dataset.columns)
    if width <= 2:
        return ColumnView(dataset, context.space, range(width))
    kinds = {"3D": "3D", "2D": "2D"} | ({"PCA": "PCA"} if width > 3 else {})
    kind = widgets.buttons("View", kinds, "plot", label_visibility="collapsed")
    if kind == "PCA":
        with st.spinner("Finding the main directions…"):
            return remember(
                "table.pca", context.space, lambda: PrincipalView(dataset.take(context.drawn), context.space)
            )
    with st.popover("Axes", size="small"):
        columns = [
            context.column_select(f"{letter} axis", letter, list(range(width)), default)
            for letter, default in zip("xyz" if kind == "3D" else "xy", context.telling, strict=False)
        ]
        if width > 3:
            st.caption("They start on the most telling columns. PCA shows all, flattened to three.")
    return ColumnView(dataset, context.space, columns)


def close_up_control() -> bool:
    return widgets.checkbox("Close-up of the voters", "close")
