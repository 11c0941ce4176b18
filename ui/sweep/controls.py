"""The choices that make a sweep."""

from dataclasses import replace

import streamlit as st

from knn_core.dataset import TEXT
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan
from knn_core.evaluation.splits import MOST_FOLDS, MOST_REPEATS
from knn_core.settings import read_ks
from ui import widgets
from ui.sweep.subject import Subject
from ui.tables.controls import score_names, seed_input, share_input
from ui.tables.preview import split_controls
from ui.text import show_warnings
from ui.workspace import workspace

DEFAULT_KS = "1-20"
SPLITS_HELP = """**Folds:** the rows are shuffled into parts, and each part is tested in turn.

**Hold-out:** one shuffled share is tested. **First rows:** the top of the file is.

**Leave one out:** each row is answered by all the others.

**Textbook:** as in *Machine Learning in Action*: test on the file's first half. Any scaling sees all rows."""
COMPARISONS = {"scaling": "Scaling", "metric": "Distance", "weights": "Votes"}


def _plan_controls(subject: Subject, kind: str) -> Plan:
    plan = Plan(kind)
    with st.container(horizontal=True):
        if kind == "folds":
            folds = widgets.number("Folds", "folds", 2, MOST_FOLDS, plan.folds)
            plan = Plan(kind, folds, widgets.number("Repeats", "repeats", 1, MOST_REPEATS, plan.repeats))
        if kind in ("holdout", "first"):
            plan = Plan(kind, share=share_input())
        plan = replace(plan, seed=seed_input(subject.seed))
    if subject.in_use and subject.table:
        with st.container(horizontal=True):
            split_controls(subject.in_use.source, subject.table)
    return plan


def _score_choice(subject: Subject) -> str | None:
    """None for the default, which the command line need not spell out."""
    dataset = subject.training
    names = score_names(dataset, subject.decision)
    default = "cost" if "cost" in names else next(iter(names))
    score = widgets.buttons("Score", names, f"{dataset.task}_score", default)
    return None if score == default else score


def _read_ks(typed: str) -> list[int]:
    try:
        return read_ks(typed)
    except InputError as error:
        show_warnings([f"Values of k: {error}. Showing {DEFAULT_KS}."])
        return read_ks(DEFAULT_KS)


def job_controls(subject: Subject) -> Job:
    with st.container(horizontal=True, wrap=False):
        kind = widgets.select("Test by", subject.splits, subject.split_key, help=SPLITS_HELP)
        typed = widgets.text(
            "Values of k", "ks", DEFAULT_KS, help="Such as 1-20, 1 to 20 or 4 8 12.", width=100
        )
    with st.container():
        ks = _read_ks(typed)
    names = {name: title for name, title in COMPARISONS.items() if subject.in_use or name != "scaling"}
    if subject.training.kinds == (TEXT,):
        names = {"weights": names["weights"]}
    hint = "Adds a curve for each other choice of this setting."
    compare = widgets.pills("Compare", names, f"{subject.prefix}overlay", help=hint)
    with st.popover("Settings", icon=":material/tune:", width="stretch"):
        score, settings = _score_choice(subject), subject.settings_controls()
        plan = _plan_controls(subject, kind)
    return Job(ks, plan, settings, score, tuple(compare), decision=subject.decision)


def with_extras(subject: Subject, job: Job) -> Job:
    """Draws the buttons for tuning and for baselines. A tuned model in use is always swept as one."""
    choices, key = workspace().choices, f"{subject.prefix}tune"
    tune, baselines = subject.choices.flag(key) or subject.tuned is not None, choices.flag("baselines")

    def back() -> None:
        subject.choices.clear(key)
        if subject.tuned:
            subject.use(None, None)

    hint = "A linear model, a forest and boosting, on the same splits."
    label = "Hide baselines" if baselines else "Baselines"
    st.button(label, "baselines", hint, choices.set, ("baselines", not baselines, False))
    if tune:
        st.button("Back to plain", on_click=back, icon=":material/undo:")
    else:
        hint = "Search for a better distance, scaling, vote and k."
        st.button("Tune", "tune", hint, subject.choices.set, (key, True), icon=":material/auto_fix_high:")
    return replace(job, tune=tune, baselines=baselines)
