"""The choices that make a sweep. All are kept in the address."""

from argparse import ArgumentTypeError

import streamlit as st

from knn_core.cli.parser import many_ks
from knn_core.evaluation import Job, Plan
from knn_core.evaluation.metrics import SCORE_TITLES
from knn_core.evaluation.splits import MOST_FOLDS, MOST_REPEATS
from knn_core.settings import SCORES, Settings
from ui.controls import LINKED, METRIC_NAMES, WEIGHT_NAMES, linked_choice, settings_controls, tuned_from
from ui.sweep.subject import Subject
from ui.text import plain

DEFAULT_KS = "1-20"
SPLITS = {
    "folds": "Folds",
    "holdout": "Hold-out",
    "first": "First rows",
    "loo": "Leave one out",
    "file": "Test file",
    "textbook": "Textbook",
}
SPLITS_HELP = """**Folds:** the rows are shuffled into parts, and each part is tested in turn.

**Hold-out:** one shuffled share is tested. **First rows:** the top of the file is.

**Leave one out:** each row is answered by all the others.

**Textbook:** as in *Machine Learning in Action*: scale on the whole file, and test on its first half."""
COMPARISONS = {"scaling": "Scaling", "metric": "Distance", "weights": "Votes"}


def _split_choice(subject: Subject) -> str:
    if subject.table is not None:
        return linked_choice("Test by", SPLITS, "split", help=SPLITS_HELP)
    names = {kind: SPLITS[kind] for kind in ("folds", "holdout", "loo")}
    if subject.test is not None:
        return linked_choice("Test by", {"file": "Test folder"} | names, "folder_split")
    return linked_choice("Test by", names, "digits_split")


def _plan_details(kind: str) -> Plan:
    folds, repeats, percent = 10, 1, 20
    with st.container(horizontal=True):
        if kind == "folds":
            folds = st.number_input("Folds", 2, MOST_FOLDS, folds, key="folds", **LINKED)
            repeats = st.number_input("Repeats", 1, MOST_REPEATS, repeats, key="repeats", **LINKED)
        if kind in ("holdout", "first"):
            percent = st.number_input("Share to test (%)", 1, 90, percent, 5, key="held_share", **LINKED)
        seed = st.number_input(
            "Seed", 0, 9999, 0, key="held_seed", help="For shuffling and tuning.", **LINKED
        )
    return Plan(kind, folds, repeats, percent / 100, seed)


def _plain_settings(subject: Subject) -> Settings:
    """A tuned model is tuned anew in each split, so what counts is the settings that it started from."""
    if subject.table is None:
        metric = linked_choice("Distance", METRIC_NAMES, "digits_metric")
        weights = linked_choice("Votes", WEIGHT_NAMES, "digits_weights")
        balanced = st.checkbox("Give rare classes an equal say", key="digits_balanced", **LINKED)
        return Settings(metric, weights, "none", balanced=balanced)
    settings = settings_controls(subject.table.dataset)
    return tuned_from(subject.table.dataset) or settings


def job_controls(subject: Subject) -> Job:
    task = subject.training.task
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        kind = _split_choice(subject)
        hint = "A range such as 1-20, or a list such as 4,8,12."
        typed = st.text_input("Values of k", DEFAULT_KS, key="ks", help=hint, width=120, **LINKED)
        comparisons = [name for name in COMPARISONS if subject.table or name != "scaling"]
        compare = st.pills(
            "Compare",
            comparisons,
            selection_mode="multi",
            format_func=COMPARISONS.__getitem__,
            key="overlay" if subject.table else "digits_overlay",
            help="Adds a curve for each other choice of this setting.",
            **LINKED,
        )
        with st.popover("Settings", icon=":material/tune:"):
            plan = _plan_details(kind)
            score = linked_choice(
                "Score", {name: SCORE_TITLES[name] for name in SCORES[task][:3]}, f"{task}_score"
            )
            settings = _plain_settings(subject)
    try:
        ks = many_ks(typed)
    except ArgumentTypeError as error:
        st.warning(plain(f"Values of k: {error}. Showing {DEFAULT_KS}."), icon=":material/warning:")
        ks = many_ks(DEFAULT_KS)
    return Job(ks, plan, settings, None if score == SCORES[task][0] else score, tuple(compare))
