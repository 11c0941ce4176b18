"""Why this answer: the vote, the voters, and what shaped their distances."""

import numpy as np
import streamlit as st

from knn_core.dataset import Dataset
from knn_core.model.explanations import Explanation
from knn_core.model.frames import answer_text
from ui.bars import Bar, show_bars
from ui.colours import GREY, INK, class_colour
from ui.plot import plot
from ui.text import chart_text, plain

MOST_BARS = 8


def show_answer(why: Explanation, dataset: Dataset, true: str | None) -> None:
    classes, voters = dataset.classes, len(why.all_voters.rows)
    with st.container(horizontal=True):
        st.metric("Answer", plain(answer_text(why.predicted, classes)))
        if true is not None:
            st.metric("In the file", plain(true))
    if classes is None:
        values = dataset.target[why.all_voters.rows]
        low, high = (answer_text(value, None) for value in (values.min(), values.max()))
        st.caption(
            f"The {'weighted ' * (why.weights is not None)}mean of {voters:,} voters, from {low} to {high}."
        )
    else:
        show_bars(
            Bar(classes[code], share, f"{count:,} of {voters:,} voters · {share:.0%}", class_colour(code))
            for code, count, share in why.votes[:MOST_BARS]
        )
    for doubt in why.doubts:
        st.warning(plain(doubt), icon=":material/warning:")
    for remark in why.remarks:
        st.caption(plain(remark))


def _show_columns(why: Explanation, dataset: Dataset) -> None:
    st.markdown("**What makes up the distances**")
    shares = why.column_shares
    if not shares.any():
        st.caption("Nothing: every voter has the same values as this row.")
        return
    order = np.argsort(-shares, kind="stable")
    parts = [(dataset.columns[column], shares[column]) for column in order[:MOST_BARS]]
    if len(order) > MOST_BARS:
        parts.append((f"{len(order) - MOST_BARS:,} more", shares[order[MOST_BARS:]].sum()))
    show_bars(Bar(name, share, f"{share:.0%}", GREY) for name, share in parts)


def _show_every_k(why: Explanation, dataset: Dataset) -> None:
    st.markdown("**The answer at every k**")
    if dataset.classes is not None:
        st.markdown(
            "  \n".join(f"k = {ks}: {plain(dataset.classes[int(code)])}" for ks, code in why.stretches())
        )
        return
    curve = {"x": list(why.ks), "y": why.predicted_by_k, "mode": "lines", "line": {"color": GREY}, "name": ""}
    now = {
        "x": [why.k],
        "y": [why.predicted],
        "mode": "markers",
        "marker": {"color": INK, "size": 9},
        "name": "",
    }
    titles = {
        "xaxis": {"title": {"text": "k"}},
        "yaxis": {"title": {"text": chart_text(dataset.target_name, 20)}},
    }
    plot(
        {"data": [curve, now], "layout": {**titles, "showlegend": False}},
        "every_k",
        "The answer against k",
        190,
    )


def show_reasons(why: Explanation, training: Dataset, lines: np.ndarray) -> None:
    st.subheader("Why this answer", anchor=False)
    voters, reasons = st.columns([2, 1], gap="medium")
    with voters:
        count, listed = len(why.all_voters.rows), len(why.listed)
        st.markdown("**The voters**, nearest first" + (f" ({listed} of {count:,})" if listed < count else ""))
        st.dataframe(
            why.voters,
            hide_index=True,
            placeholder="",
            alt="The training rows that voted",
        )
    with reasons:
        _show_columns(why, training)
        _show_every_k(why, training)
