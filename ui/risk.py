"""How good a class's probability is as a risk score, and what the threshold makes of it."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from knn_core.evaluation.metrics import Results
from knn_core.evaluation.risk import RiskCurve, calibration, risk_curve
from knn_core.evaluation.wording import describe_decision
from ui.colours import COLOURS, GREY, INK
from ui.plot import Trace, plot
from ui.text import plain

HEIGHT, WIDTH = 230, 205
DIAGONAL: Trace = {
    "x": [0, 1],
    "y": [0, 1],
    "mode": "lines",
    "line": {"color": GREY, "dash": "dot"},
    "hoverinfo": "skip",
}


def priced(results: Results, costs: tuple[float, float] | None) -> Results:
    """With the visitor's costs, which a threshold that was moved by hand no longer carries."""
    return replace(results, decision=results.decision and replace(results.decision, costs=costs))


def show_catch(results: Results) -> None:
    """The figures that change as the threshold moves."""
    assert results.decision
    metrics: list[tuple[str, str, str | None]] = []
    metrics += [("Caught", f"{results.caught_rows:,} of {np.count_nonzero(results.is_positive):,}", None)]
    metrics.append(("False alarms", f"{results.false_alarms:,}", None))
    if results.decision.costs:
        blind = f"Giving every row the same answer would cost {results.text('cost', blind=True)}."
        metrics.append(("Cost per row", results.text("cost"), blind))
    if results.auc is not None:
        metrics.append(
            (
                "AUC",
                f"{results.auc:.3f}",
                "How often a row to catch has a higher probability than another row.",
            )
        )
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        for label, value, hint in metrics:
            st.metric(label, value, help=hint, width="content")


def _chart(key: str, title: str, axes: tuple[str, str], traces: list[Trace], **y_axis: Any) -> None:
    share = {"range": [-0.03, 1.03], "tickformat": ".0%", "fixedrange": True, "dtick": 0.5}
    layout = {
        "xaxis": share | {"title": {"text": axes[0]}},
        "yaxis": (y_axis or share) | {"title": {"text": axes[1]}},
        "showlegend": False,
        "margin": {"r": 18},
    }
    with st.container(width=WIDTH, gap=None):
        st.markdown(f"**{title}**")
        plot({"data": traces, "layout": layout}, key, f"{axes[1]} against {axes[0].lower()}", HEIGHT)


def _along(curve: RiskCurve, x: np.ndarray, y: np.ndarray, **line: str) -> Trace:
    hover = [f"threshold {threshold:.0%}" for threshold in curve.thresholds]
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "line": {"color": COLOURS[0], **line},
        "hovertext": hover,
        "hoverinfo": "text",
    }


def _now(x: float, y: float) -> Trace:
    return {"x": [x], "y": [y], "mode": "markers", "marker": {"color": INK, "size": 10}, "hoverinfo": "skip"}


def show_risk(results: Results, key: str, chosen_from_costs: bool) -> None:
    assert results.decision and results.risk is not None
    if results.auc is None:
        st.caption("The curves need tested rows both of the class to catch and of others.")
        return
    curve, costs = risk_curve(results.is_positive, results.risk).thinned(), results.decision.costs
    caught, alarms, positives = results.caught_rows, results.false_alarms, curve.caught[-1]
    recall, honesty = caught / positives, calibration(results.is_positive, results.risk)
    with st.container(horizontal=True):
        from_nothing = RiskCurve(
            *(np.append(first, field) for first, field in zip((1, 0, 0), curve, strict=True))
        )
        roc = _along(from_nothing, from_nothing.false_alarm_rate, from_nothing.recall)
        _chart(
            f"{key}_roc",
            "ROC",
            ("False alarms", "Caught"),
            [DIAGONAL, roc, _now(alarms / (results.tested - positives), recall)],
        )
        now = [_now(recall, caught / (caught + alarms))] if caught + alarms else []
        _chart(
            f"{key}_precision",
            "Precision and recall",
            ("Caught", "Right when called"),
            [_along(curve, curve.recall, curve.precision), *now],
        )
        bins = {
            "x": honesty.promised,
            "y": honesty.found,
            "mode": "markers",
            "marker": {
                "color": COLOURS[0],
                "size": (5 + 13 * np.sqrt(honesty.rows / honesty.rows.max())).tolist(),
            },
            "hovertext": [f"{rows:,} rows" for rows in honesty.rows],
            "hoverinfo": "text",
        }
        _chart(f"{key}_calibration", "Calibration", ("Probability", "Came true"), [DIAGONAL, bins])
        if costs:
            steps = _along(curve, curve.thresholds, curve.cost(*costs), shape="hv")
            now = (
                []
                if results.decision.threshold is None
                else [_now(results.decision.threshold, results.value("cost"))]
            )
            _chart(
                f"{key}_cost",
                "Cost",
                ("Threshold", "Cost per row"),
                [steps, *now],
                rangemode="tozero",
                fixedrange=True,
            )
    decision = results.decision if chosen_from_costs else replace(results.decision, costs=None)
    st.caption(
        plain(f"{describe_decision(decision)} The dark dots show where that lands. {honesty.sentence}")
    )
