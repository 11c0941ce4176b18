"""One k up close: its mistakes, and the rows that it answers differently from another k."""

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.evaluation import Study
from knn_core.model.frames import decoded, feature_columns, row_names, side_by_side
from knn_core.model.views import MOST_DRAWN
from knn_core.wording import count_of
from ui import widgets
from ui.confusion import confusion_matrix
from ui.downloads import table_downloads
from ui.memo import remember
from ui.plot import plot
from ui.risk import priced, show_catch
from ui.rows import row_list
from ui.scores import predicted_against_true
from ui.sweep.running import use_button
from ui.sweep.subject import Subject
from ui.workspace import workspace

MOST_LISTED = 500


def looked_at(study: Study) -> int:
    return workspace().choices.one_of("look", study.curve.ks, study.k)


def look_at(study: Study, k: int) -> None:
    if k in study.curve.ks:
        workspace().choices.set("look", k, study.k)


def k_picker(subject: Subject, study: Study) -> None:
    curve, sweep, k = study.curve, study.sweep, looked_at(study)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        names = {each: f"{each}{' ★' * (each == study.k)}" for each in curve.ks}
        widgets.select("Look at k", names, "look", study.k, width=110, help="Or click the chart.")
        st.metric(curve.scorer.title, curve.scorer.text(curve.at(k)), width="content")
        if sweep.errors is not None:
            st.metric("Errors", f"{sweep.errors[curve.ks.index(k)]:,} of {sweep.tested:,}", width="content")
        use_button(subject, study.job, study.verdict.chosen if study.verdict else None, k, "use")


def _frame(study: Study, answers: np.ndarray, ks: list[int]) -> pd.DataFrame:
    sweep = study.sweep
    rows = sweep.dataset.take(sweep.rows[answers])
    given = {f"at k = {k}": decoded(sweep.at(k)[answers], rows.classes) for k in ks}
    return side_by_side(
        row_names(rows), {"true": decoded(rows.target, rows.classes)}, given, feature_columns(rows)
    )


def _list(study: Study, answers: np.ndarray, ks: list[int], alt: str) -> None:
    if study.sweep.dataset.classes is not None:
        answers = answers[np.argsort(study.sweep.rows[answers], kind="stable")]
    listed = _frame(study, answers[:MOST_LISTED], ks)
    row_list(listed, alt, height=280 if len(listed) > 7 else "auto")
    with st.container(horizontal=True):
        table_downloads(
            "These rows", "rows", lambda: _frame(study, answers, ks), len(answers), listed.shape[1]
        )


def _count(answers: np.ndarray) -> str:
    listed = f" The first {MOST_LISTED} are listed." * (len(answers) > MOST_LISTED)
    return f"{count_of(len(answers), 'answer')}.{listed}"


def _show_changes(study: Study, k: int) -> None:
    sweep, other = study.sweep, study.k
    if other == k:
        other = min(sweep.ks, key=lambda each: abs(each - k) or np.inf)
    if other == k:
        st.caption("Sweep more values of k to see which rows change.")
        return
    before, after = sweep.at(other), sweep.at(k)
    st.markdown(f"**What changes from k = {other} to k = {k}**")
    changed = np.flatnonzero(before != after)
    if not len(changed):
        st.caption("Nothing: every row gets the same answer.")
        return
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
    _list(study, changed, [other, k], "The rows whose answer changes")


def show_one_k(subject: Subject, study: Study, k: int) -> None:
    sweep, cell = study.sweep, None
    if subject.in_use and study.decision:
        show_catch(priced(sweep.results(k), subject.in_use.costs))
    mistakes, changes = st.columns([2, 3], gap="large")
    with mistakes:
        if sweep.dataset.classes is None:
            st.markdown(f"**Predicted against true at k = {k}**")
            drawn = np.arange(0, sweep.tested, -(-sweep.tested // MOST_DRAWN))
            figure = predicted_against_true(sweep.true[drawn], sweep.at(k)[drawn], drawn)
            plot(figure, "sweep_fit", "Predicted against true values", 340)
        else:
            st.markdown(f"**Confusion matrix at k = {k}**")
            cell = confusion_matrix(sweep.results(k), f"{subject.prefix}sweep_confusion", subject.choices)
    with changes:
        if cell is None:
            _show_changes(study, k)
            return
        in_cell = np.flatnonzero((sweep.true == cell[0]) & (sweep.at(k) == cell[1]))
        st.markdown("**In the chosen cell**")
        st.caption(_count(in_cell))
        _list(study, in_cell, [k], "The rows in the chosen cell")
