"""Plotly charts in a component of our own.

`st.plotly_chart` reports no clicks in 3D and resets the camera whenever the figure changes. Figures are
plain dictionaries, since plotly's classes take longer to validate a figure than the browser does to draw it.
"""

import base64
import json
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from streamlit.components.v1 import declare_component

Figure = dict[str, Any]  # {"data": [trace, ...], "layout": {...}} as in plotly.js, and "toolbar"
Trace = dict[str, Any]

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_LIBRARY_FOLDER = str(files("plotly") / "package_data")


class Click(NamedTuple):
    id: Any  # the point's `customdata`, or None
    x: Any
    y: Any


def _encode(value: np.ndarray | np.generic) -> object:
    if isinstance(value, np.generic) or value.dtype.kind not in "fiu" or value.size == 0:
        return value.tolist()
    kind = "f8" if value.dtype.kind == "f" else "i4"
    packed = base64.b64encode(value.astype(f"<{kind}").tobytes()).decode()
    return {"dtype": kind, "bdata": packed, "shape": ",".join(map(str, value.shape))}


def plot(
    figure: Figure, key: str, alt: str, height: int = 420, on_click: Callable[[Click], object] | None = None
) -> None:
    """Draw a figure in the page's theme. `on_click` runs before the next rerun, like any widget's callback.

    Users' text in the figure must have been through `ui.text.chart_text`; NaN belongs in arrays only.
    """

    def clicked() -> None:
        point = st.session_state[key].get("click")
        if on_click and point:
            on_click(Click(point.get("id"), point.get("x"), point.get("y")))

    # Declaring a folder has the server serve it. So the browser fetches and caches plotly.js as a file,
    # where code inside the component would travel again with every redraw.
    library = declare_component("plotly", path=_LIBRARY_FOLDER)
    component = st.components.v2.component(
        "knn_plot", html='<div class="knn-plot" role="figure"></div>', js=_SCRIPT, isolate_styles=False
    )
    data = {
        "library": f"component/{library.name}/plotly.min.js",
        "figure": json.dumps(figure, default=_encode, separators=(",", ":"), allow_nan=False),
        "name": key,
        "alt": alt,
        "height": height,
        "clickable": on_click is not None,
    }
    component(key=key, data=data, height=height, on_click_change=clicked)
