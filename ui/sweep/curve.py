"""The score against k."""

import numpy as np

from knn_core.evaluation import Study
from knn_core.export.chart import AS_GOOD_COLOUR, CURVE_COLOUR, Chart
from ui.colours import GREY, INK
from ui.plot import Click, Figure, Trace, plot
from ui.sweep.one_k import look_at

HEIGHT = 350


def _traces(chart: Chart) -> list[Trace]:
    curve, errors, tested = chart.study.curve, chart.study.sweep.errors, chart.study.sweep.tested
    ks, text = curve.ks, curve.scorer.text
    band = {
        "x": ks + ks[::-1],
        "y": np.concatenate([curve.low, curve.high[::-1]]),
        "name": "95% band",
        "mode": "lines",
        "fill": "toself",
        "fillcolor": CURVE_COLOUR + "33",
        "line": {"width": 0 if len(ks) > 1 else 8, "color": CURVE_COLOUR + "33"},
        "hoverinfo": "skip",
        "legendrank": 2,
    }
    lines: list[Trace] = [
        {
            "x": ks,
            "y": line.values,
            "name": line.name,
            "mode": "lines" if len(ks) > 1 else "markers",
            "line": {"color": line.colour, "dash": line.dash, "width": 2},
            "hovertext": [text(value) for value in line.values],
            "hoverinfo": "text+name",
        }
        for line in chart.lines
    ]
    lines[0] |= {"mode": "lines+markers", "marker": {"size": 7 if len(ks) <= 50 else 3}, "legendrank": 1}
    if errors is not None:
        counted = zip(curve.values, errors, strict=True)
        lines[0]["hovertext"] = [f"{text(value)} ({count:,} of {tested:,} wrong)" for value, count in counted]
    best = {
        "x": [chart.study.k],
        "y": [curve.at(chart.study.k)],
        "name": f"{'chosen' if chart.study.verdict else 'best'}: k = {chart.study.k}",
        "mode": "markers",
        "marker": {"symbol": "star", "size": 18, "color": AS_GOOD_COLOUR, "line": {"color": INK, "width": 1}},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    return [band, *lines, best]


def _shapes(chart: Chart, k: int) -> list[Figure]:
    upright = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    shade = {"name": "as good as the best", "fillcolor": AS_GOOD_COLOUR + "16", "line": {"width": 0}}
    shapes: list[Figure] = [
        {**upright, **shade, "x0": first, "x1": last, "showlegend": number == 0}
        for number, (first, last) in enumerate(chart.as_good)
    ]
    shapes.append({**upright, "type": "line", "x0": k, "x1": k, "line": {"color": GREY, "width": 1}})
    height = chart.baseline[0]
    if height == chart.study.curve.baseline:
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height}
        shapes.append({**across, "line": {"color": INK, "width": 1, "dash": "dash"}})
    return shapes


def show_curve(study: Study, k: int) -> None:
    """`k` is the one being looked at."""
    chart, curve = Chart(study), study.curve
    height, label = chart.baseline
    side = "top" if height > np.mean(chart.score_range) else "bottom"
    note = {"text": label, "xref": "paper", "x": 1, "y": height, "yanchor": side, "showarrow": False}
    layout = {
        "xaxis": {
            "title": {"text": "Neighbours (k)"},
            "range": [curve.ks[0] - 0.5, curve.ks[-1] + 0.5],
            "showgrid": False,
            "fixedrange": True,
            "unifiedhovertitle": {"text": "k = %{x}"},
            **({"dtick": 1} if curve.ks[-1] - curve.ks[0] < 10 else {}),
        },
        "yaxis": {
            "title": {"text": curve.scorer.title},
            "range": chart.score_range,
            "tickformat": ".2~%" if curve.scorer.is_share else "",
            "fixedrange": True,
        },
        "shapes": _shapes(chart, k),
        "annotations": [note],
        "hovermode": "x unified",
        "hoverlabel": {"namelength": -1},
    }

    def clicked(click: Click) -> None:
        look_at(study, round(click.x))

    plot(
        {"data": _traces(chart), "layout": layout},
        "curve",
        f"{curve.scorer.title} against k",
        HEIGHT,
        clicked,
    )
