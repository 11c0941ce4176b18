"""The Tune button, and what tuning chose."""

from dataclasses import replace

import streamlit as st

from knn_core.evaluation import Job, Study
from knn_core.evaluation.tuning import Tuning
from ui.bars import Bar, show_bars
from ui.colours import COLOURS
from ui.controls import tuned_from, use_k, use_tuned
from ui.memo import remember
from ui.sweep.subject import Subject

MOST_WEIGHTS = 12


def _requested(subject: Subject, job: Job) -> list[Job]:
    """Holds the job once Tune is pressed, and empties when the data, the split or the settings change."""
    return remember("table.sweep.tune", (subject.training, job.plan, job.settings), list[Job])


def _in_use(subject: Subject) -> bool:
    return subject.table is not None and tuned_from(subject.table.dataset) is not None


def tune_button(subject: Subject, job: Job) -> Job:
    """Returns the job, tuned if the visitor has asked for that."""
    requested = _requested(subject, job)
    if not requested and not _in_use(subject):
        hint = "Search for a better scaling, distance, vote, k and weight for each feature."
        st.button(
            "Tune",
            on_click=requested.append,
            args=(job,),
            help=hint,
            icon=":material/auto_fix_high:",
            type="primary",
        )
        return job

    def back() -> None:
        requested.clear()
        if _in_use(subject):
            st.session_state["tuned_on"] = False

    st.button("Back to plain", on_click=back, icon=":material/undo:")
    return replace(job, tune=True)


def _use(subject: Subject, job: Job, chosen: Tuning) -> None:
    if subject.table is not None and chosen.settings.recipe is not None:
        use_tuned(subject.table.dataset, chosen.settings, chosen.k, job.settings)
    else:
        use_k(chosen.k)
    st.toast("The Explore page now uses it.")


def show_tuning(subject: Subject, study: Study) -> None:
    verdict = study.verdict
    if verdict is None:
        return
    figures, weights = st.container(border=True).columns(2, gap="large")
    with figures:
        with st.container(horizontal=True):
            st.metric("Before tuning", verdict.scorer.text(verdict.before))
            st.metric("After tuning", verdict.scorer.text(verdict.after))
        st.caption(
            f"{verdict.scorer.title} on test rows. Each split ran its own search, k included, "
            "and saw none of the rows that it was tested on."
        )
        if subject.table is not None:
            st.button("Use it on the Explore page", on_click=_use, args=(subject, study.job, verdict.chosen))
    with weights:
        heaviest, width = study.heaviest_features(MOST_WEIGHTS), len(verdict.feature_weights)
        st.markdown("**Feature weights**")
        show_bars(Bar(name, w, f"{w:.2f}" if w else "dropped", COLOURS[0]) for name, w in heaviest)
        if not heaviest:
            st.caption("All features keep the same weight.")
        elif width > MOST_WEIGHTS:
            dropped = (verdict.feature_weights == 0).sum()
            st.caption(f"The {MOST_WEIGHTS} heaviest of {width:,} features. Dropped: {dropped:,}.")
