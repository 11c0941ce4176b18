"""The confusion matrix, whose cells can be clicked."""

import numpy as np
import streamlit as st

from knn_core.evaluation.metrics import Results
from ui.colours import COLOURS, INK
from ui.plot import Click, Figure, plot
from ui.text import chart_texts, plain
from ui.workspace import Choices

RIGHT_AND_WRONG = [[0, COLOURS[5] + "B0"], [0.5, "#80808010"], [1, COLOURS[4] + "B0"]]


def _figure(names: list[str], counts: np.ndarray, chosen: list[int] | None) -> Figure:
    places = list(range(len(names)))
    # One scale for right and wrong answers. The root keeps a few mistakes visible beside many right ones.
    shade = np.sqrt(counts / max(counts.max(), 1)) * np.where(np.eye(len(names)), 1, -1)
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
    return {"data": [cells], "layout": layout, "toolbar": False}


def confusion_matrix(results: Results, key: str, within: Choices | None = None) -> tuple[int, int] | None:
    """Draw the matrix. Returns the (true, predicted) class codes of the cell that the visitor chose.

    The choice is kept `within` these choices, under `key`. Without them the cells cannot be clicked.
    """
    shown, counts = results.confusion()
    codes, texts = shown.tolist(), within.texts(key) if within else []
    places = [place for text in texts for place, code in enumerate(codes) if str(code) == text]
    cell = (codes[places[0]], codes[places[1]]) if len(places) == 2 else None

    def choose(click: Click) -> None:
        if within:
            within.set(key, (codes[round(click.y)], codes[round(click.x)]), cell)

    figure = _figure(chart_texts([results.classes[code] for code in codes], 18), counts, cell and places)
    height = min(620, max(250, 110 + 28 * len(codes)))
    plot(
        figure, key, "Confusion matrix: rows by true and predicted class", height, choose if within else None
    )
    if len(codes) < len(results.classes):
        st.caption(f"The {len(codes)} commonest of {len(results.classes):,} classes.")
    if cell:
        true, answer = (plain(results.classes[code]) for code in cell)
        st.caption(f"Showing true **{true}**, predicted **{answer}**. Click the cell again to show all.")
    elif within:
        st.caption("Click a cell to see what is in it.")
    return cell
