"""Why this answer: the vote, the voters, and what would change it."""

import numpy as np
import streamlit as st

from knn_core.dataset import TEXT
from knn_core.model.explanations import Explanation, Influence
from knn_core.model.frames import answer_text, number_text
from knn_core.tables import Training, show_values
from knn_core.wording import count_of, shorten
from ui.bars import Bar, show_bars
from ui.colours import COLOURS, GREY, INK, class_colour
from ui.plot import plot
from ui.rows import row_list
from ui.text import chart_text, plain, show_warnings

MOST_BARS = 8
MOST_INFLUENCES = 5


def show_answer(why: Explanation, true: str | None) -> None:
    classes, voters = why.training.classes, len(why.all_voters.rows)
    with st.container(horizontal=True):
        st.metric("Answer", plain(answer_text(why.predicted, classes)), width="content")
        if true is not None:
            st.metric("In the file", plain(true), width="content")
    if classes is None:
        values = why.training.target[why.all_voters.rows]
        low, high = (answer_text(value, None) for value in (values.min(), values.max()))
        mean = f"{'weighted ' * (why.weights is not None)}mean of {count_of(voters, 'voter')}"
        st.caption(f"The {mean}, from {low} to {high}.")
    else:
        show_bars(
            Bar(
                classes[code],
                share,
                f"{count:,} of {count_of(voters, 'voter')} · {share:.0%}",
                class_colour(code),
            )
            for code, count, share in why.votes[:MOST_BARS]
        )


def show_doubts(why: Explanation) -> None:
    show_warnings(why.doubts)
    if remarks := list(why.remarks):
        st.caption(plain(" ".join(remarks)))


def _influence_bar(why: Explanation, training: Training, each: Influence, largest: float) -> Bar:
    classes, typical = why.training.classes, "no text"
    if not np.isnan(each.typical):
        rounded = round(each.typical) if abs(each.typical) >= 1_000 else float(f"{each.typical:.4g}")
        typical = show_values(training, each.column, [rounded])[0] or "missing"
    if classes is None:
        figure, outcome = f"{'+' * (each.change > 0)}{number_text(each.change)}", number_text(each.predicted)
    else:
        figure, outcome = f"{100 * each.change:+.0f} points", classes[int(each.predicted)]
    note = f"if it were {shorten(typical)}"
    if each.predicted != why.predicted:
        note += f", the answer would be {outcome}"
    colour = COLOURS[5] if classes and each.predicted != why.predicted else GREY
    return Bar(
        why.training.columns[each.column], abs(each.change) / largest, figure.replace("-", "−"), colour, note
    )


def _show_influences(why: Explanation, training: Training) -> None:
    what = "the answer" if why.training.classes is None else "the answer's share of the vote"
    hint = f"Each column in turn gets its median or commonest value. The figure is the change in {what}."
    st.markdown("**If a value were typical**", help=hint)
    if influences := why.influences[:MOST_INFLUENCES]:
        show_bars(_influence_bar(why, training, each, abs(influences[0].change)) for each in influences)
    else:
        st.caption(f"{what.capitalize()} would stay as it is, whichever one value were made typical.")


def _show_differences(why: Explanation) -> None:
    shares = why.column_shares
    if not shares.any():
        st.caption("Nowhere: every voter has the same values as this row.")
        return
    st.caption("Each column's part in the distances that remain. A column that matters can have none.")
    order = np.argsort(-shares, kind="stable")
    parts = [(why.training.columns[column], shares[column]) for column in order[:MOST_BARS]]
    if len(order) > MOST_BARS:
        parts.append((f"{len(order) - MOST_BARS:,} more", shares[order[MOST_BARS:]].sum()))
    show_bars(Bar(name, share, f"{share:.0%}", GREY) for name, share in parts)


def _show_every_k(why: Explanation) -> None:
    st.markdown("**The answer at every k**")
    if classes := why.training.classes:
        st.markdown("  \n".join(f"k = {ks}: {plain(classes[int(code)])}" for ks, code in why.stretches()))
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
        "yaxis": {"title": {"text": chart_text(why.training.target_name, 20)}},
    }
    figure = {"data": [curve, now], "layout": {**titles, "showlegend": False}, "toolbar": False}
    plot(figure, "every_k", "The answer against k", 190)


def show_reasons(why: Explanation, training: Training) -> None:
    """`training` says how its file writes values."""
    st.subheader("Why this answer", anchor=False)
    voters, reasons = st.columns([2, 1], gap="medium")
    with voters:
        count, listed = len(why.all_voters.rows), len(why.listed)
        st.markdown("**The voters**, nearest first" + (f" ({listed} of {count:,})" if listed < count else ""))
        row_list(why.voters, "The training rows that voted")
        if why.training.kinds != (TEXT,):
            with st.expander("Where the voters differ from this row", type="compact"):
                _show_differences(why)
    with reasons:
        if why.training.kinds != (TEXT,):
            _show_influences(why, training)
        _show_every_k(why)
