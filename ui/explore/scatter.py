"""Figures of rows as points, in two or three dimensions."""

from typing import Any, Protocol

import numpy as np

from knn_core.dataset import Dataset
from knn_core.model.frames import MISSING_CATEGORY
from knn_core.model.views import Axis, View
from knn_core.tables import show_dates
from ui.colours import GREY, INK, NUMBER_SCALE, PAPER, class_colour, class_marker
from ui.plot import Figure, Trace
from ui.text import chart_text, chart_texts

MOST_CLASSES_DRAWN = 40
MOST_TICKS = 25
MOST_BOLD_RINGS = 100  # more would hide the points
DATE_TICKS = 5
# How much of their usual strength the other points keep.
BEHIND_VOTERS, BEHIND_CHOSEN = 0.4, 0.2
CLOSE_UP_MARGIN = 0.25  # of the voters' own extent
CAMERA = {"eye": {"x": 0.7, "y": -1.55, "z": 1.25}, "center": {"x": 0, "y": 0, "z": -0.2}}


class Neighbourhood(Protocol):
    """A row, its answer and its nearest training rows, as an `Explanation` has them."""

    @property
    def training(self) -> Dataset: ...
    @property
    def row(self) -> Dataset: ...
    @property
    def listed(self) -> np.ndarray: ...
    @property
    def predicted(self) -> Any: ...


def _trace(places: np.ndarray, **style: object) -> Trace:
    kind = "scatter3d" if places.shape[1] == 3 else "scatter" if len(places) < 1500 else "scattergl"
    return {"type": kind, "mode": "markers", **dict(zip("xyz", places.T, strict=False)), **style}


def _size(view: View, flat: float) -> float:
    """Plotly draws a marker about twice as large in 3D."""
    return flat / 2 if len(view.axes) == 3 else flat


def _hover(view: View, places: np.ndarray, name: str) -> Trace:
    lines, dates = [f"<b>{name}</b>"], []
    for letter, axis, title, along in zip("xyz", view.axes, _titles(view), places.T, strict=False):
        if axis.days:
            dates.append([f"{title}: {date}" for date in show_dates(along)])
        elif axis.categories is None:
            lines.append(f"{title}: %{{{letter}:,.5~g}}")
    texts = {"text": ["<br>".join(parts) for parts in zip(*dates, strict=True)]} if dates else {}
    return {"hovertemplate": "<br>".join(lines + ["%{text}"] * bool(dates)) + "<extra></extra>", **texts}


def _titles(view: View) -> list[str]:
    return chart_texts([axis.title for axis in view.axes], 32)


def points(
    view: View, dataset: Dataset, rows: np.ndarray, target: np.ndarray, fading: float = 1
) -> list[Trace]:
    """The rows, coloured by `target` (one per dataset row). A click reports the row's number."""
    target = target[rows]
    places = view.place(dataset.values[rows], target)
    size = _size(view, 8 if len(rows) < 300 else 6 if len(rows) < 2000 else 5)
    opacity = fading * (0.55 if len(rows) > 300 else 0.85)
    if dataset.classes is None:
        title = chart_text(dataset.target_name, 20)
        marker = {"color": target, "coloraxis": "coloraxis", "size": size, "opacity": opacity}
        hover = _hover(view, places, f"{title}: %{{marker.color:,.5~g}}")
        return [_trace(places, marker=marker, customdata=rows, showlegend=False, **hover)]

    codes, counts = np.unique(target, return_counts=True)
    drawn = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CLASSES_DRAWN]]).tolist()
    groups = [
        (target == code, name, class_colour(code), class_marker(code))
        for code, name in zip(drawn, chart_texts([dataset.classes[code] for code in drawn], 28), strict=True)
    ]
    if len(codes) > len(drawn):
        groups.append((~np.isin(target, drawn), "other classes", GREY, "circle"))
    # The legend has points of its own, which do not fade.
    keys = [
        _trace(
            np.full((1, len(view.axes)), np.nan),
            name=name,
            legendgroup=name,
            marker={"color": colour, "symbol": symbol},
            showlegend=True,
        )
        for _, name, colour, symbol in groups
    ]
    return keys + [
        _trace(
            places[chosen],
            legendgroup=name,
            customdata=rows[chosen],
            # In 3D the x is drawn far larger than the other markers.
            marker={
                "color": colour,
                "symbol": symbol,
                "size": size / (2 if symbol == "x" else 1),
                "opacity": opacity,
            },
            showlegend=False,
            **_hover(view, places[chosen], name),
        )
        for chosen, name, colour, symbol in groups
    ]


def rings(view: View, dataset: Dataset, rows: np.ndarray, target: np.ndarray, name: str) -> Trace:
    """A ring around each of these rows."""
    places = view.place(dataset.values[rows], target[rows])
    marker = {"symbol": "circle-open", "size": _size(view, 14), "color": INK}
    if len(rows) > MOST_BOLD_RINGS:
        marker |= {"size": _size(view, 9), "opacity": 0.35}
    return _trace(places, name=name, marker=marker, customdata=rows, **_hover(view, places, name))


def _places(view: View, why: Neighbourhood) -> tuple[np.ndarray, np.ndarray]:
    """Of the explained row (1, axes), and of its voters."""
    centre = view.place(why.row.values, np.array([why.predicted]))
    return centre, view.place(why.training.values[why.listed], why.training.target[why.listed])


def neighbourhood(view: View, why: Neighbourhood, clickable: bool = False) -> list[Trace]:
    """The explained row, with a line to each of its voters. A click reports the voter's training row."""
    training, (centre, voters) = why.training, _places(view, why)
    gaps = np.full_like(voters, np.nan)
    spokes = np.stack([np.broadcast_to(centre, voters.shape), voters, gaps], axis=1).reshape(
        -1, len(view.axes)
    )
    ends: Trace = {"size": _size(view, 11), "opacity": 1, "line": {"color": INK, "width": 1}}
    if training.classes is None:
        ends |= {"color": training.target[why.listed], "coloraxis": "coloraxis"}
    else:
        codes = training.target[why.listed].tolist()
        ends |= {"color": list(map(class_colour, codes)), "symbol": list(map(class_marker, codes))}
    marker = {"symbol": "circle", "size": _size(view, 11), "color": INK}
    line = {"color": INK, "width": 3 if len(view.axes) == 3 else 1}
    pointing = (
        {"customdata": why.listed, **_hover(view, voters, "neighbour")}
        if clickable
        else {"hoverinfo": "skip"}
    )
    return [
        _trace(spokes, mode="lines", line=line, showlegend=False, hoverinfo="skip"),
        _trace(voters, marker=ends, name="voters", showlegend=False, **pointing),
        _trace(centre, marker=marker, showlegend=False, hoverinfo="skip"),
    ]


def _close_ranges(view: View, why: Neighbourhood) -> list[list[float]]:
    places = np.concatenate(_places(view, why))
    low, high = places.min(axis=0), places.max(axis=0)
    margin = np.where(high > low, CLOSE_UP_MARGIN * (high - low), np.abs(high) / 10 + (high == 0))
    margin = np.where([axis.categories is None for axis in view.axes], margin, 0.5)
    return np.column_stack([low - margin, high + margin]).tolist()


def _axis(axis: Axis, title: str, ends: list[float] | None) -> Figure:
    layout: Figure = {"title": {"text": title}} | ({"range": ends} if ends else {})
    if axis.categories is not None:
        codes = list(range(0, len(axis.categories), -(-len(axis.categories) // MOST_TICKS)))
        names = chart_texts([axis.categories[code] or MISSING_CATEGORY for code in codes], 16)
        layout |= {"tickvals": codes, "ticktext": names}
    elif axis.days:
        first, last = ends or axis.days
        days = np.linspace(first, last, DATE_TICKS)
        days = days.round() if last - first >= DATE_TICKS else days
        layout |= {"tickvals": days.tolist(), "ticktext": show_dates(days)}
    return layout


def _number_scale(dataset: Dataset) -> Figure:
    title = {"text": chart_text(dataset.target_name, 20), "side": "right"}
    return {
        "colorscale": NUMBER_SCALE,
        "cmin": dataset.target.min(),
        "cmax": dataset.target.max(),
        "colorbar": {"title": title, "thickness": 12, "len": 0.7, "outlinewidth": 0},
    }


def figure(
    view: View,
    dataset: Dataset,
    traces: list[Trace],
    why: Neighbourhood | None = None,
    close_up: bool = False,
) -> Figure:
    """`dataset` is the whole table, so that a number has one colour in every picture of it.

    `why` gets a label, which no point can hide. A close-up shows no more than its voters need.
    """
    ranges = _close_ranges(view, why) if why and close_up else [None] * len(view.axes)
    axes = dict(zip(("xaxis", "yaxis", "zaxis"), map(_axis, view.axes, _titles(view), ranges), strict=False))
    space: Figure = {**axes, "annotations": []}
    if why:
        place = dict(zip("xyz", _places(view, why)[0][0], strict=False))
        arrow = {"ax": -45, "ay": -55, "arrowcolor": INK, "arrowwidth": 1, "arrowhead": 0, "standoff": 4}
        space["annotations"] = [{"text": "this row", "bgcolor": PAPER, "bordercolor": INK, **place, **arrow}]
    layout = {"scene": {**space, "aspectmode": "cube", "camera": CAMERA}} if len(axes) == 3 else space
    if dataset.classes is None:
        layout["coloraxis"] = _number_scale(dataset)
    # While this stays the same, plotly keeps the visitor's zoom and the classes they have hidden.
    return {"data": traces, "layout": {**layout, "uirevision": str([_titles(view), ranges])}}
