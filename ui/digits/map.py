"""The training set in 3D, with one digit and its neighbours placed in it."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from knn_core.dataset import PIXELS, Dataset
from knn_core.digits.sets import bitmaps_of
from knn_core.digits.shapes import shape_features
from knn_core.model.pipeline import Model
from knn_core.model.views import principal_directions
from ui.colours import INK, class_marker
from ui.digits.context import Context
from ui.memo import remember
from ui.plot import Trace, plot
from ui.text import chart_text

MOST_CLASSES = 72
MOST_POINTS = 1_500


class DigitMap(NamedTuple):
    centre: np.ndarray
    directions: np.ndarray  # (features, 3)
    points: np.ndarray  # (sampled examples, 3)
    target: np.ndarray

    def place(self, digits: Dataset) -> np.ndarray:
        return (_points(digits) - self.centre) @ self.directions


def _points(digits: Dataset) -> np.ndarray:
    bitmaps = bitmaps_of(digits)
    return bitmaps.reshape(len(digits), -1) if PIXELS in digits.kinds else shape_features(bitmaps)


def digit_map(model: Model) -> DigitMap:
    sample = model.training.take(model.knn.spread_rows(MOST_POINTS))
    points = _points(sample)
    centre = points.mean(axis=0, dtype=np.float32)
    found, _ = principal_directions(points - centre)
    directions = np.pad(found, ((0, 0), (0, 3 - found.shape[1])))  # two examples span fewer than three
    return DigitMap(centre, directions, (points - centre) @ directions, sample.target)


def _trace(points: np.ndarray, name: str, **style: object) -> Trace:
    x, y, z = points.T
    return {
        "type": "scatter3d",
        "mode": "markers",
        "x": x,
        "y": y,
        "z": z,
        "name": name,
        "hoverinfo": "name",
        **style,
    }


def show_map(context: Context, digit: Dataset, key: str) -> None:
    section = st.expander("Where it lies among the examples, in 3D", key=f"{key}_map_open", on_change="rerun")
    if not section.open:
        return
    with section:
        with st.spinner("Drawing the map…"):
            layout = remember("digits.map", context.fitted, lambda: digit_map(context.fitted))
        traces = []
        for code in np.unique(layout.target)[:MOST_CLASSES].tolist():
            label = (context.model.training.classes or ())[code]
            marker = {"size": 3, "opacity": 0.6, "color": context.colour(label), "symbol": class_marker(code)}
            traces.append(_trace(layout.points[layout.target == code], chart_text(label), marker=marker))
        why = context.explain(digit)
        query, voters = layout.place(why.row), layout.place(why.training.take(why.listed))
        spokes = np.stack([np.broadcast_to(query, voters.shape), voters], axis=1).reshape(-1, 3)
        traces.append(_trace(spokes, "To its neighbours", mode="lines", line={"color": INK, "width": 4}))
        traces.append(_trace(query, "This digit", marker={"size": 9, "color": INK, "symbol": "diamond"}))
        axis = {"showticklabels": False, "title": {"text": ""}}
        scene = {"xaxis": axis, "yaxis": axis, "zaxis": axis, "camera": {"eye": dict.fromkeys("xyz", 1.0)}}
        plot({"data": traces, "layout": {"scene": scene}}, "digit_map", "The training digits in 3D", 520)
        st.caption(
            "The three directions in which the examples differ most. The real distance uses all of them."
        )
