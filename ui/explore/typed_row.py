"""The row being asked about: typed in, or taken from a clicked point."""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import numpy as np
import streamlit as st

from knn_core.model.frames import MISSING_CATEGORY
from ui.explore.context import Context
from ui.memo import remember
from ui.text import plain, shortened

INPUTS_IN_VIEW = 4
MOST_INPUTS = 12
MOST_CATEGORIES_OFFERED = 1_000


@dataclass(frozen=True, eq=False)
class Question:
    values: np.ndarray
    own_row: int | None = None
    # New for each clicked point, which makes the inputs start again from its values.
    token: str = field(default_factory=lambda: uuid4().hex)


def _step_power(context: Context, column: int) -> int:
    """The power of ten that divides the column's range into 10 to 100 steps."""
    span = context.space.high[column] - context.space.low[column]
    return int(np.floor(np.log10(span))) - 1 if 0 < span < np.inf else 0


def _holder(context: Context) -> list[Question]:
    def typical() -> list[Question]:
        values = np.array(
            [
                round(median, 2 - _step_power(context, column))
                for column, median in enumerate(context.space.medians)
            ]
        )
        for column in np.flatnonzero(context.dataset.nominal):
            values[column] = np.bincount(context.dataset.values[:, column].astype(int)).argmax()
        return [Question(values)]

    return remember("table.question", None, typical)


def current_question(context: Context) -> Question:
    return _holder(context)[0]


def ask_about_row(context: Context, row: int) -> None:
    _holder(context)[0] = Question(context.dataset.values[row], row)


def _input(context: Context, column: int) -> None:
    holder = _holder(context)
    value, categories = holder[0].values[column], context.dataset.categories[column]
    key, label = f"typed.{holder[0].token}.{column}", plain(shortened(context.dataset.columns[column]))
    names = [name or MISSING_CATEGORY for name in categories or ()]

    def edited() -> None:
        typed: Any = st.session_state[key]
        values = holder[0].values.copy()
        if categories is None:
            values[column] = np.nan if typed is None else typed
        else:
            values[column] = names.index(typed) if typed in names else len(names)
        holder[0] = replace(holder[0], values=values, own_row=None)

    if categories is None:
        st.session_state.setdefault(key, None if np.isnan(value) else float(value))
        # Without a default value the box can be emptied, which makes the number missing.
        st.number_input(
            label,
            value=None,
            step=10.0 ** _step_power(context, column),
            format="%.10g",
            placeholder="missing",
            key=key,
            on_change=edited,
        )
    else:
        current = names[int(value)] if value < len(names) else "(a new category)"
        offered = list(dict.fromkeys([*names[:MOST_CATEGORIES_OFFERED], current]))
        st.selectbox(
            label, offered, offered.index(current), accept_new_options=True, key=key, on_change=edited
        )


def row_inputs(context: Context) -> None:
    """The most telling columns are in view, and the rest are folded away."""
    first, rest = context.telling[:INPUTS_IN_VIEW], sorted(context.telling[INPUTS_IN_VIEW:])
    for column in first:
        _input(context, column)
    if not rest:
        return
    more = st.expander(f"{len(rest):,} more", key="more_inputs", on_change="rerun", type="compact")
    if more.open:
        with more:
            if len(rest) > MOST_INPUTS:
                rest = [
                    st.selectbox("Column to change", rest, format_func=context.dataset.columns.__getitem__)
                ]
            for column in rest:
                _input(context, column)
