"""The controls for the class to catch, its threshold and the two costs."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.settings import Decision
from ui import widgets
from ui.tables.in_use import InUse
from ui.text import plain

MOST_CLASSES_OFFERED = 1_000
NO_CLASS = -1
VOTE_THRESHOLD = 0.5  # where the slider stands while the vote decides


def decision_controls(in_use: InUse) -> DeltaGenerator | None:
    """One select box, until a class is chosen.

    Costs set the threshold by way of a model. Then this returns the place for the page's `threshold_slider`.
    """
    classes, shown, decision = in_use.contents.dataset.classes, in_use.contents.shown.classes, in_use.decision
    if not classes or not shown:
        return None
    chosen = NO_CLASS if decision is None else classes.index(decision.positive)
    names = {NO_CLASS: "none: the vote decides"} | dict(
        enumerate(shown[: max(MOST_CLASSES_OFFERED, chosen + 1)])
    )

    def choose(code: int) -> None:
        in_use.decide(None if code == NO_CLASS else Decision(classes[code]))

    hint = "Where one class matters most, choose from which probability up it is the answer."
    widgets.pick("Class to catch", names, "positive", chosen, choose, help=hint)
    if decision is None:
        return None
    place = st.container()
    _cost_inputs(in_use, decision)
    if decision.costs:
        return place
    threshold_slider(place, in_use, decision.threshold)
    return None


def threshold_slider(place: DeltaGenerator, in_use: InUse, threshold: float | None) -> None:
    decision, shown = in_use.decision, in_use.shown_decision
    assert decision and shown

    def move(percent: int) -> None:
        costs = in_use.costs  # they stay, to price the new threshold
        in_use.decide(Decision(decision.positive, percent / 100))
        in_use.choices.set("costs", costs)

    start, sync = widgets.synced(
        "threshold", round(100 * (VOTE_THRESHOLD if threshold is None else threshold)), move
    )
    hint = f"The answer is {plain(shown.positive)} from here up."
    place.slider("Threshold", 0, 100, start, format="%d%%", help=hint, **sync)


def _cost_inputs(in_use: InUse, decision: Decision) -> None:
    costs = in_use.costs

    def cost_input(place: int, label: str) -> None:
        def write(cost: float | None) -> None:
            both = list(costs or (1.0, 1.0))
            both[place] = cost or 0
            in_use.decide(Decision(decision.positive, costs=(both[0], both[1]) if cost else None))

        start, sync = widgets.synced(f"cost_{place}", costs and costs[place], write)
        st.session_state.setdefault(sync["key"], start)  # with no default, the box can be emptied
        st.number_input(label, 0.0, 1e12, None, 1.0, "%g", placeholder="optional", **sync)

    with st.container(horizontal=True, gap="xsmall", wrap=False):
        cost_input(0, "A miss costs")
        cost_input(1, "A false alarm")
    if costs and not decision.costs:
        cheapest = Decision(decision.positive, costs=costs)
        st.button("Use the cheapest threshold", on_click=in_use.decide, args=(cheapest,), type="tertiary")
