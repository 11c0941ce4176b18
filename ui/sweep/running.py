"""Running the study, each part once, and handing its model to the page that answers with it."""

from functools import partial

import streamlit as st

from knn_core.evaluation import Job, Study, chosen_tuning, run_study
from knn_core.evaluation.tuning import Tuning
from knn_core.runtime.parallel import Progress
from ui.memo import remember_study
from ui.progress import progress_bar
from ui.sweep.subject import Subject
from ui.tables.controls import HOLD_OUTS
from ui.tables.tuned import Tuned
from ui.text import plain
from ui.workspace import workspace


def use_button(subject: Subject, job: Job, tuning: Tuning | None, k: int, key: str) -> None:
    """The one way to take a model from this page: at this k, and tuned or plain as it is shown."""
    tuned = Tuned(tuning.settings, job.score) if tuning and tuning.settings.recipe else None

    def use() -> None:
        subject.use(tuned, k)
        if subject.in_use and job.plan.kind in HOLD_OUTS:  # so that the Test tab counts the same errors
            workspace().choices.set("held_out", job.plan.kind, next(iter(HOLD_OUTS)))
        st.toast(f"The {subject.page} page now uses the {'tuned' if tuned else 'plain'} model with k = {k}.")

    hint = f"The {subject.page} page then answers with it, and can save it."
    st.button("Use this model", key, hint, use, type="primary")


def current_study(subject: Subject, job: Job) -> Study:
    given = (subject.training, job, subject.test if job.plan.kind == "file" else None)
    tuning, early = None, st.empty()
    if job.tune:
        with progress_bar("Tuning…") as progress:
            tuning = chosen_tuning(*given, progress, remember_study, subject.table)

    is_shown = False

    def report(progress: Progress, share: float) -> None:
        """Work is under way, so show the tuned model while it is being checked."""
        nonlocal is_shown
        if tuning and not is_shown:
            is_shown = True
            with early.container():
                st.markdown(f"**{plain(' '.join(tuning.sentences))}**")
                use_button(subject, job, tuning, tuning.k, "use_early")
        progress(share)

    with progress_bar("Checking it on rows that it never saw…" if job.tune else "Trying each k…") as progress:
        study = run_study(*given, partial(report, progress), remember_study, subject.table)
    early.empty()
    return study
