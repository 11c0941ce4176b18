"""The confusion matrix, whose cells can be clicked."""

import numpy as np
import streamlit as st

from knn_core.evaluation.metrics import Results as Scored
from ui.colours import COLOURS, INK
from ui.memo import remember
from ui.plot import Click, Figure, plot
from ui.text import chart_text, plain

RIGHT_AND_WRONG = [[0, COLOURS[5] + "B0"], [0.5, "#80808010"], [1, COLOURS[4] + "B0"]]


def _figure(names: list[str], counts: np.ndarray, chosen: list[int] | None) -> Figure:
    places = list(range(len(names)))
    # Mistakes are shaded on their own scale, or the diagonal would drown them.
    right = np.diag(np.diag(counts))
    shade = np.sqrt(right / max(right.max(), 1)) - np.sqrt((counts - right) / max((counts - right).max(), 4))
    small = len(names) <= 12
    cells = {
        "type": "heatmap",
        "z": shade.round(3).tolist(),
        "zmin": -1,
        "zmax": 1,
        "colorscale": RIGHT_AND_WRONG,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": [[str(count) if count or small else "" for count in row] for row in counts.tolist()],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 14 if small else 9},
        "hovertext": [
            [f"True {true}, answered {answer}: {count:,}" for answer, count in zip(names, row, strict=True)]
            for true, row in zip(names, counts.tolist(), strict=True)
        ],
        "hoverinfo": "text",
    }
    axis = {"tickvals": places, "ticktext": names, "showgrid": False, "zeroline": False, "fixedrange": True}
    axis["tickfont"] = {"size": 13 if small else 10}
    layout: Figure = {
        "xaxis": {**axis, "title": {"text": "Predicted"}},
        "yaxis": {**axis, "title": {"text": "True"}, "autorange": "reversed"},
    }
    if chosen:
        y, x = chosen
        frame = {
            "x0": x - 0.5,
            "x1": x + 0.5,
            "y0": y - 0.5,
            "y1": y + 0.5,
            "line": {"color": INK, "width": 3},
        }
        layout["shapes"] = [frame]
    return {"data": [cells], "layout": layout}


def confusion_matrix(scores: Scored, key: str, clickable: bool = True) -> tuple[int, int] | None:
    """Draw the matrix. Returns the (true, predicted) class codes of the cell that the visitor chose."""
    shown, counts = scores.confusion()
    codes = shown.tolist()
    chosen = remember(f"table.{key}.cell", scores.classes, list[tuple[int, int]])
    cell = chosen[0] if chosen and set(chosen[0]) <= set(codes) else None

    def choose(click: Click) -> None:
        clicked = (codes[round(click.y)], codes[round(click.x)])
        chosen[:] = [] if clicked == cell else [clicked]

    names = [chart_text(scores.classes[code], 18) for code in codes]
    figure = _figure(names, counts, [codes.index(code) for code in cell] if cell else None)
    height = min(620, max(280, 120 + 28 * len(codes)))
    plot(
        figure,
        key,
        "Confusion matrix: rows by true and predicted class",
        height,
        choose if clickable else None,
    )
    if len(codes) < len(scores.classes):
        st.caption(f"The {len(codes)} commonest of {len(scores.classes):,} classes.")
    if cell:
        true, answer = (plain(scores.classes[code]) for code in cell)
        st.caption(f"Showing true **{true}**, predicted **{answer}**. Click the cell again to show all.")
    elif clickable:
        st.caption("Click a cell to see what is in it.")
    return cell
