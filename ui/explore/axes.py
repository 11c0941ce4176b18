"""The choice of what to draw along each axis."""

import streamlit as st

from knn_core.dataset import TEXT, Dataset
from knn_core.model.text_view import TextView
from knn_core.model.views import ColumnView, PrincipalView, View
from ui import widgets
from ui.explore.context import Context
from ui.memo import remember


def _text_view(context: Context, rows: Dataset) -> View:
    fit, drawn = context.fit, context.drawn
    with st.spinner("Finding the texts' main themes…"):
        view = remember("table.themes", fit, lambda: TextView(fit.features, fit.training, drawn))
    return view.including(rows)


def view_controls(context: Context, rows: Dataset) -> View:
    """Call it in a horizontal container. `rows` are to be drawn besides the table's own."""
    dataset, width = context.dataset, len(context.dataset.columns)
    if TEXT in dataset.kinds:
        return _text_view(context, rows)
    if width <= 2:
        return ColumnView(dataset, context.space, range(width))
    kinds = {"3D": "3D", "2D": "2D"} | ({"PCA": "PCA"} if width > 3 else {})
    default = "PCA" if "PCA" in kinds and not dataset.target_name else "3D"  # no column is more telling
    kind = widgets.buttons("View", kinds, "plot", default, label_visibility="collapsed")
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
