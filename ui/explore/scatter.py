"""Figures of rows as points, in two or three dimensions."""

import numpy as np

from knn_core.dataset import Dataset
from knn_core.model.explanations import Explanation
from knn_core.model.frames import MISSING_CATEGORY
from knn_core.model.views import Axis, View
from ui.colours import COLOURS, GREY, INK, NUMBER_SCALE, PAPER, class_colour, class_marker
from ui.plot import Figure, Trace
from ui.text import chart_text

MOST_CLASSES_DRAWN = 40
MOST_TICKS = 25
MOST_BOLD_RINGS = 100  # more would hide the points
CAMERA = {"eye": {"x": 0.7, "y": -1.55, "z": 1.25}, "center": {"x": 0, "y": 0, "z": -0.2}}


def _trace(places: np.ndarray, **style: object) -> Trace:
    kind = "scatter3d" if places.shape[1] == 3 else "scatter" if len(places) < 1500 else "scattergl"
    return {"type": kind, "mode": "markers", **dict(zip("xyz", places.T, strict=False)), **style}


def _size(view: View, flat: float) -> float:
    """Plotly draws a marker about twice as large in 3D."""
    return flat / 2 if len(view.axes) == 3 else flat


def _hover(view: View, name: str) -> str:
    numeric = [
        (letter, axis) for letter, axis in zip("xyz", view.axes, strict=False) if axis.categories is None
    ]
    values = (f"{chart_text(axis.title)}: %{{{letter}:,.5~g}}" for letter, axis in numeric)
    return "<br>".join([f"<b>{name}</b>", *values]) + "<extra></extra>"


def points(
    view: View, dataset: Dataset, rows: np.ndarray, target: np.ndarray, faint: bool = False
) -> list[Trace]:
    """The rows, coloured by `target` (one per dataset row). A click reports the row's number."""
    target = target[rows]
    places = view.place(dataset.values[rows], target)
    size = _size(view, 8 if len(rows) < 300 else 6 if len(rows) < 2000 else 5)
    opacity = 0.12 if faint else 0.55 if len(rows) > 300 else 0.85
    if dataset.classes is None:
        title = chart_text(dataset.target_name, 20)
        marker = {"color": target, "coloraxis": "coloraxis", "size": size, "opacity": opacity}
        hover = _hover(view, f"{title}: %{{marker.color:,.5~g}}")
        return [_trace(places, marker=marker, customdata=rows, hovertemplate=hover, showlegend=False)]

    codes, counts = np.unique(target, return_counts=True)
    drawn = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CLASSES_DRAWN]]).tolist()
    groups = [
        (target == code, chart_text(dataset.classes[code]), class_colour(code), class_marker(code))
        for code in drawn
    ]
    if len(codes) > len(drawn):
        groups.append((~np.isin(target, drawn), "other classes", GREY, "circle"))
    return [
        _trace(
            places[chosen],
            name=name,
            customdata=rows[chosen],
            # In 3D the x is drawn far larger than the other markers.
            marker={
                "color": colour,
                "symbol": symbol,
                "size": size / (2 if symbol == "x" else 1),
                "opacity": opacity,
            },
            hovertemplate=_hover(view, name),
            showlegend=True,
        )
        for chosen, name, colour, symbol in groups
    ]


def rings(view: View, dataset: Dataset, rows: np.ndarray, target: np.ndarray, name: str) -> Trace:
    """A ring around each of these rows."""
    places = view.place(dataset.values[rows], target[rows])
    marker = {"symbol": "circle-open", "size": _size(view, 14), "color": INK}
    if len(rows) > MOST_BOLD_RINGS:
        marker |= {"size": _size(view, 9), "opacity": 0.35}
    return _trace(places, name=name, marker=marker, customdata=rows, hovertemplate=_hover(view, name))


def neighbourhood(view: View, training: Dataset, why: Explanation) -> list[Trace]:
    """The explained row, with a line to each of its voters."""
    centre = view.place(why.row.values, np.array([why.predicted]))
    voters = view.place(training.values[why.listed], training.target[why.listed])
    gaps = np.full_like(voters, np.nan)
    spokes = np.stack([np.broadcast_to(centre, voters.shape), voters, gaps], axis=1).reshape(
        -1, len(view.axes)
    )
    ends: Trace = {"size": _size(view, 9)}
    if training.classes is None:
        ends |= {"color": training.target[why.listed], "coloraxis": "coloraxis"}
    else:
        codes = training.target[why.listed].tolist()
        ends |= {"color": list(map(class_colour, codes)), "symbol": list(map(class_marker, codes))}
    marker = {"symbol": "circle", "size": _size(view, 9), "color": INK}
    line = {"color": INK, "width": 3 if len(view.axes) == 3 else 1}
    has_room = len(training.classes or ()) <= len(COLOURS)  # a legend's cells are as wide as its longest name
    return [
        _trace(
            spokes, mode="lines", line=line, name="lines to the voters", showlegend=has_room, hoverinfo="skip"
        ),
        _trace(voters, marker=ends | {"opacity": 1}, showlegend=False, hoverinfo="skip"),
        _trace(centre, marker=marker, showlegend=False, hoverinfo="skip"),
    ]


def _axis(axis: Axis) -> Figure:
    layout: Figure = {"title": {"text": chart_text(axis.title, 32)}}
    if axis.categories is not None:
        codes = list(range(0, len(axis.categories), -(-len(axis.categories) // MOST_TICKS)))
        layout |= {
            "tickvals": codes,
            "ticktext": [chart_text(axis.categories[c] or MISSING_CATEGORY, 16) for c in codes],
        }
    return layout


def _number_scale(dataset: Dataset) -> Figure:
    title = {"text": chart_text(dataset.target_name, 20), "side": "right"}
    return {
        "colorscale": NUMBER_SCALE,
        "cmin": dataset.target.min(),
        "cmax": dataset.target.max(),
        "colorbar": {"title": title, "thickness": 12, "len": 0.7, "outlinewidth": 0},
    }


def figure(view: View, dataset: Dataset, traces: list[Trace], why: Explanation | None = None) -> Figure:
    """`dataset` is the whole table, so that a number has one colour in every picture of it.

    `why` gets a label, which no point can hide.
    """
    axes = {f"{letter}axis": _axis(axis) for letter, axis in zip("xyz", view.axes, strict=False)}
    space: Figure = {**axes, "annotations": []}
    if why:
        place = dict(zip("xyz", view.place(why.row.values, np.array([why.predicted]))[0], strict=False))
        arrow = {"ax": -45, "ay": -55, "arrowcolor": INK, "arrowwidth": 1, "arrowhead": 0, "standoff": 4}
        space["annotations"] = [{"text": "this row", "bgcolor": PAPER, "bordercolor": INK, **place, **arrow}]
    layout = {"scene": {**space, "aspectmode": "cube", "camera": CAMERA}} if len(axes) == 3 else space
    if dataset.classes is None:
        layout["coloraxis"] = _number_scale(dataset)
    # While this stays the same, plotly keeps the visitor's zoom and the classes they have hidden.
    return {"data": traces, "layout": {**layout, "uirevision": str([axis.title for axis in view.axes])}}
