"""The digits of the Digits page, as something to sweep."""

from dataclasses import replace

import streamlit as st

from knn_core.export.origin import DigitsOrigin
from knn_core.settings import Settings
from ui import widgets
from ui.shell import DIGITS, Frame
from ui.sweep.subject import SPLITS, DataFile, Subject
from ui.tables.controls import METRIC_NAMES, WEIGHT_NAMES
from ui.tables.tuned import Tuned
from ui.text import plain
from ui.uploads import ask_for_left_out
from ui.workspace import workspace

ZIP_NAME = "swept_digits.zip"
PREFIX = "digits_"


def _chosen_settings(default: Settings) -> Settings:
    choices = workspace().choices
    return replace(
        default,
        metric=choices.one_of(f"{PREFIX}metric", METRIC_NAMES, default.metric),
        weights=choices.one_of(f"{PREFIX}weights", WEIGHT_NAMES, default.weights),
        balanced=choices.flag(f"{PREFIX}balanced", default.balanced),
    )


def digits_subject(frame: Frame) -> Subject:
    from ui.digits import DISTANCE_NAMES, swept_digits  # a table's sweep should not wait for these

    with frame.side:
        widgets.buttons("Compare by", DISTANCE_NAMES, "compare")
    with st.spinner("Preparing the digits…", show_time=True):
        digits = swept_digits()
    with st.container():
        ask_for_left_out("digits", "handwriting")
    with frame.side:
        tested = f", and {len(digits.test):,} to test on" if digits.test else ""
        st.caption(f"{len(digits.training):,} examples from {plain(digits.title)}{tested}.")
        st.page_link(DIGITS.path, label="Upload your own on the Digits page")
    settings = _chosen_settings(digits.settings)

    def controls() -> Settings:
        widgets.buttons("Distance", METRIC_NAMES, f"{PREFIX}metric", digits.settings.metric)
        widgets.buttons("Votes", WEIGHT_NAMES, f"{PREFIX}weights", digits.settings.weights)
        widgets.checkbox("Give rare classes an equal say", f"{PREFIX}balanced", digits.settings.balanced)
        return settings

    def use(tuned: Tuned | None, k: int | None) -> None:
        digits.use(k, tuned.settings if tuned else settings, settings if tuned else None)

    splits = {kind: SPLITS[kind] for kind in ("folds", "holdout", "loo")}
    return Subject(
        origin=DigitsOrigin(digits.title, digits.pixels, (ZIP_NAME,) if digits.zip else ()),
        training=digits.training,
        test=digits.test,
        files=(DataFile(ZIP_NAME, digits.zip),) if digits.zip else (),
        choices=workspace().choices,
        prefix=PREFIX,
        splits={"file": "Test folder"} | splits if digits.test else splits,
        split_key="folder_split" if digits.test else "digits_split",
        settings_controls=controls,
        page=DIGITS.title,
        use=use,
        tuned=Tuned(digits.tuned) if digits.tuned else None,
    )
