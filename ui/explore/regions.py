"""The tab that colours a plane by the answer at each spot."""

import numpy as np
import streamlit as st

from knn_core.model.views import ColumnView, Regions, decision_regions
from ui.colours import COLOURS
from ui.explore import scatter
from ui.explore.context import Context, note_sample
from ui.ks import searched_ks
from ui.memo import remember
from ui.plot import Trace, plot
from ui.progress import progress_bar
from ui.text import chart_texts, plain

CLASS_STEPS = [
    [(number + edge) / len(COLOURS), colour] for number, colour in enumerate(COLOURS) for edge in (0, 1)
]


def _ground(context: Context, regions: Regions, k: int) -> Trace:
    answers = regions.answers[searched_ks(k).index(k)]
    ground = {"type": "heatmap", "x": regions.xs, "y": regions.ys, "showscale": False, "hoverinfo": "skip"}
    if context.dataset.classes is None:
        return ground | {"z": answers, "coloraxis": "coloraxis", "opacity": 0.45}
    if len(context.dataset.classes) > len(COLOURS):  # colours repeat, so pointing at a spot names its answer
        names = np.array(chart_texts(context.dataset.classes, 20))
        ground |= {"text": names[answers], "hoverinfo": "text"}
    scale = {"colorscale": CLASS_STEPS, "zmin": -0.5, "zmax": len(COLOURS) - 0.5}
    return ground | scale | {"z": answers % len(COLOURS), "opacity": 0.28}


def show_regions(context: Context) -> None:
    dataset, settings, k = context.dataset, context.in_use.settings, context.in_use.k
    numeric = np.flatnonzero(~dataset.nominal).tolist()
    if len(numeric) < 2:
        st.info("Decision regions need two numeric columns, and this table has fewer.")
        return
    first, second, *_ = (column for column in context.telling if column in numeric)
    chart = st.container()
    with st.container(horizontal=True):
        pair = (
            context.column_select("Across", "across", numeric, first),
            context.column_select("Up", "up", numeric, second),
        )

    def compute() -> Regions:
        with chart, progress_bar("Answering every spot of the plane…") as progress:
            return decision_regions(dataset, pair, settings, searched_ks(k), progress)

    regions = remember("table.regions", (pair, settings, searched_ks(k)), compute)
    names = " and ".join(f"**{plain(dataset.columns[column])}**" for column in pair)
    others = (
        " The other tabs use every column, so their answers can differ." if len(dataset.columns) > 2 else ""
    )
    view = ColumnView(dataset, context.space, pair)
    figure = scatter.figure(
        view,
        dataset,
        [_ground(context, regions, k), *scatter.points(view, dataset, context.drawn, dataset.target)],
    )
    for axis, ticks in (("xaxis", regions.xs), ("yaxis", regions.ys)):
        figure["layout"][axis] |= {"range": [ticks[0], ticks[-1]], "showgrid": False, "zeroline": False}
    with chart:
        plot(figure, "regions", "Decision regions over two columns", 440)
    voted = " It shows the vote, with no threshold." * bool(context.in_use.decision)
    st.caption(f"The background is the answer at k = {k} of a model that knows only {names}.{others}{voted}")
    note_sample(len(context.drawn), len(dataset))
