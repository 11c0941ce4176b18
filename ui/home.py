"""The home page."""

import inspect
from math import dist

import streamlit as st

from knn_core import primer
from ui import widgets
from ui.colours import INK, class_colour, class_marker
from ui.plot import Click, Figure, Trace, plot
from ui.shell import HOME, PAGES
from ui.workspace import workspace

CLASSES = sorted(set(primer.EXAMPLES.values()))
SIDE = 10
CLICK_STEP = 0.1

STEPS = """
1. **Measure** the distance from the new case to every example.
2. **Sort** the examples, nearest first.
3. **Keep** the first k.
4. **Count** how many belong to each class.
5. **Answer** with the class that has the most.
"""
GOOD_AT = """
- No training, and nothing assumed about the data's shape
- Any number of classes, and numbers as answers too
- Every answer comes with the examples behind it
"""
BAD_AT = """
- Columns on different scales, unless they are scaled first
- Many irrelevant columns, which make all rows look equally far
- Rare classes, which get outvoted
- Size: it must keep and search every example
"""


def _picture(query: primer.Point, nearest: list[primer.Point], answer: str) -> Figure:
    (x, y), radius = query, dist(query, nearest[-1])
    cells = round(SIDE / CLICK_STEP) + 1
    clickable_ground = {
        "type": "heatmap", "z": [[0] * cells] * cells, "dx": CLICK_STEP, "dy": CLICK_STEP,
        "opacity": 0, "showscale": False, "hoverinfo": "none",
    }  # fmt: skip
    spokes: Trace = {
        "x": [value for point in nearest for value in (x, point[0], None)],
        "y": [value for point in nearest for value in (y, point[1], None)],
        "mode": "lines",
        "line": {"color": INK, "width": 1},
        "showlegend": False,
    }
    examples: list[Trace] = [
        {
            "name": f"Class {label}",
            "x": [point[0] for point, its_label in primer.EXAMPLES.items() if its_label == label],
            "y": [point[1] for point, its_label in primer.EXAMPLES.items() if its_label == label],
            "mode": "markers",
            "marker": {"color": class_colour(code), "symbol": class_marker(code), "size": 15},
        }
        for code, label in enumerate(CLASSES)
    ]
    colour = class_colour(CLASSES.index(answer))
    star = {"symbol": "star", "size": 22, "color": colour, "line": {"color": INK, "width": 1.5}}
    new_case: Trace = {"name": "New case", "x": [x], "y": [y], "mode": "markers", "marker": star}
    circle = {
        "type": "circle", "x0": x - radius, "x1": x + radius, "y0": y - radius, "y1": y + radius,
        "fillcolor": colour + "22", "line": {"color": colour, "dash": "dot"}, "layer": "below",
    }  # fmt: skip
    axis = {"range": [0, SIDE], "fixedrange": True, "showticklabels": False, "constrain": "domain"}
    return {
        "data": [
            clickable_ground,
            *({**trace, "hoverinfo": "skip"} for trace in (spokes, *examples, new_case)),
        ],
        "layout": {
            "xaxis": axis,
            "yaxis": {**axis, "scaleanchor": "x"},
            "shapes": [circle],
            "legend": {"x": 0.5, "xanchor": "center"},
        },
    }


def _move_query(click: Click) -> None:
    for key, place in (("star_x", click.x), ("star_y", click.y)):
        workspace().choices.set(key, round(float(place), 1))


def _query() -> primer.Point:
    choices, (x, y) = workspace().choices, primer.QUERY
    return choices.number("star_x", 0.0, SIDE, x), choices.number("star_y", 0.0, SIDE, y)


def show_home() -> None:
    words, picture = st.columns(2, gap="medium", vertical_alignment="center")
    with words:
        st.markdown(
            "To classify something new, find the **k** known examples that are most like it, and "
            "let them vote. That is all there is to *k-nearest neighbours*, and the choice of k "
            "can change the answer."
        )
        k = widgets.buttons("How many neighbours vote?", {k: f"k = {k}" for k in (1, 3, 5, 7)}, "voters", 3)
        query = _query()
        answer, nearest, votes = primer.classify(query, primer.EXAMPLES, k)
        st.metric("The star is", f"Class {answer}")
        tally = " and ".join(f"{votes[label]} for {label}" for label in CLASSES)
        st.caption(f"Votes: {tally}. Switch between k = 3 and k = 5, or click the picture to move the star.")
    with picture:
        plot(
            _picture(query, nearest, answer),
            "primer",
            f"The {k} nearest examples vote {tally}",
            400,
            _move_query,
        )

    others = [each for each in PAGES if each is not HOME]
    for column, each in zip(st.columns(len(others), border=True), others, strict=True):
        column.page_link(each.path, label=f"**{each.title}**", icon=each.icon)
        column.caption(each.purpose)

    steps, distances = st.columns(2, gap="large")
    steps.subheader("The five steps", anchor=False)
    steps.markdown(STEPS)
    steps.expander("The code behind the picture").code(inspect.getsource(primer.classify))
    distances.subheader("Two ways to measure", anchor=False)
    distances.markdown("**Euclidean** distance is the straight line:")
    distances.latex(r"d(x, y) = \sqrt{\textstyle\sum_i (x_i - y_i)^2}")
    distances.markdown("**Manhattan** distance walks along the grid:")
    distances.latex(r"d(x, y) = \textstyle\sum_i |x_i - y_i|")

    for column, title, points in zip(
        st.columns(2, gap="large"), ("Good at", "Bad at"), (GOOD_AT, BAD_AT), strict=True
    ):
        column.subheader(title, anchor=False)
        column.markdown(points)
