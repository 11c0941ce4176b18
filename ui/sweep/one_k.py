"""One k up close: its mistakes, and the rows that it answers differently from another k."""

import numpy as np
import streamlit as st

from knn_core.evaluation import Study
from knn_core.model.frames import decoded, feature_columns, side_by_side
from knn_core.model.views import MOST_DRAWN
from knn_core.wording import count_of
from ui.confusion import confusion_matrix
from ui.controls import LINKED
from ui.explore.scores import predicted_against_true
from ui.memo import remember
from ui.plot import plot
from ui.sweep.subject import Subject

BEST = "the best"
MOST_LISTED = 500


def look_at(k: int) -> None:
    st.session_state["look"] = str(k)


def k_picker(subject: Subject, study: Study) -> int:
    curve, sweep = study.curve, study.sweep
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        choice = st.selectbox("Look at k", [BEST, *map(str, curve.ks)], key="look", width=130, **LINKED)
        k = curve.best_k if choice == BEST else int(choice)
        st.metric(curve.scorer.title, curve.scorer.text(curve.at(k)), width="content")
        if sweep.errors is not None:
            st.metric("Errors", f"{sweep.errors[curve.ks.index(k)]:,} of {sweep.tested:,}", width="content")

        def use() -> None:
            subject.use_k(k)
            st.toast(f"The {page} page now uses k = {k}.")

        page = "Explore" if subject.table else "Digits"
        st.button(f"Use k = {k} on the {page} page", key="use_k", on_click=use)
    return k


def _list(subject: Subject, study: Study, answers: np.ndarray, ks: list[int], alt: str) -> None:
    sweep, answers = study.sweep, answers[:MOST_LISTED]
    if sweep.dataset.classes is not None:
        answers = answers[np.argsort(sweep.rows[answers])]
    rows, classes = sweep.rows[answers], sweep.dataset.classes
    columns = {"line" if subject.table else "digit": subject.lines[rows]}
    columns["true"] = decoded(sweep.true[answers], classes)
    columns |= {f"at k = {k}": decoded(sweep.at(k)[answers], classes) for k in ks}
    features = feature_columns(sweep.dataset.take(rows)) if subject.table else {}
    st.dataframe(side_by_side(columns, features), hide_index=True, height=300, placeholder="", alt=alt)


def _count(answers: np.ndarray) -> str:
    listed = f" The first {MOST_LISTED} are listed." * (len(answers) > MOST_LISTED)
    return f"{count_of(len(answers), 'answer')}.{listed}"


def _show_changes(subject: Subject, study: Study, k: int) -> None:
    sweep, other = study.sweep, study.curve.best_k
    if other == k:
        other = min(sweep.ks, key=lambda each: abs(each - k) or np.inf)
    if other == k:
        st.caption("Sweep more values of k to see which rows change.")
        return
    before, after = sweep.at(other), sweep.at(k)
    st.markdown(f"**What changes from k = {other} to k = {k}**")
    changed = np.flatnonzero(before != after)
    if sweep.dataset.classes is None:
        changed = remember(
            "table.sweep.changed",
            (sweep, k, other),
            lambda: changed[np.argsort(-np.abs(before - after)[changed])],
        )
        st.caption(f"Largest change first. {_count(changed)}")
    else:
        gained, lost = (np.count_nonzero((answers == sweep.true)[changed]) for answers in (after, before))
        st.caption(f"{_count(changed)} Now right: {gained:,}. Now wrong: {lost:,}.")
    if len(changed):
        _list(subject, study, changed, [other, k], "The rows whose answer changes")


def show_one_k(subject: Subject, study: Study, k: int) -> None:
    sweep, cell = study.sweep, None
    mistakes, changes = st.columns([2, 3], gap="large")
    with mistakes:
        if sweep.dataset.classes is None:
            st.markdown(f"**Predicted against true at k = {k}**")
            drawn = np.arange(0, sweep.tested, -(-sweep.tested // MOST_DRAWN))
            figure = predicted_against_true(sweep.true[drawn], sweep.at(k)[drawn], drawn)
            plot(figure, "sweep_fit", "Predicted against true values", 340)
        else:
            st.markdown(f"**Confusion matrix at k = {k}**")
            cell = confusion_matrix(sweep.results(k), "sweep_confusion")
    with changes:
        if cell is None:
            _show_changes(subject, study, k)
            return
        in_cell = np.flatnonzero((sweep.true == cell[0]) & (sweep.at(k) == cell[1]))
        st.markdown("**In the chosen cell**")
        st.caption(_count(in_cell))
        _list(subject, study, in_cell, [k], "The rows in the chosen cell")
