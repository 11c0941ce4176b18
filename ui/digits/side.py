"""The narrow column: files, settings, the training set and its corrections."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
import pandas as pd
import streamlit as st

from knn_core import limits
from knn_core.digits.files.book import book_zip
from knn_core.digits.files.sources import CORRECTIONS, TRAINING
from knn_core.digits.sets import bitmaps_of, joined, label_counts, labels_of
from knn_core.evaluation.wording import describe
from knn_core.model.digits import DIGITS_K, SETTINGS
from knn_core.wording import count_of
from ui import widgets
from ui.digits.batches import MODEL, Source
from ui.digits.components import card, gallery, page_of
from ui.digits.context import COMPARE, DISTANCE_NAMES, Context, K, use_settings, use_settings_of
from ui.digits.state import Digits
from ui.digits.training import TrainingSet
from ui.ks import searched_ks
from ui.text import plain, shortened
from ui.uploads import file_chip, uploader
from ui.workspace import Private, workspace

CHIPS_IN_VIEW = 3
CHIPS_PER_PAGE = 20
LABEL_LETTERS_IN_VIEW = 100
CORRECTIONS_PER_PAGE = 24
_KINDS_OF_FILE = (
    "Pictures of one digit or many (JPEG, HEIC, PNG and more); the book's 32×32 text files; MNIST as IDX, "
    ".npz or CSV; or a zip of these. With a training and a test folder, it trains on one and "
    "tests on the other."
)
_HOW_TO_NAME = "Name each file like `3_7.png`, or put it in a folder like `3/`. Labels need not be digits."


def show_uploader(digits: Digits) -> None:
    uploader(
        "Upload a photo, text bitmaps or a zip", "digit_files", digits.offer, _KINDS_OF_FILE, several=True
    )


def show_side(context: Context) -> None:
    """All that is under the uploader."""
    digits, training = context.digits, context.digits.training
    _chips(digits.inputs, "inputs", digits.close, digits.close_all)
    if digits.next and digits.uploads:
        st.caption(f"{count_of(len(digits.uploads), 'other file')} set aside while this one is tested.")
        _quiet_button("Read them too", "add", partial(digits.use, training))
    _settings(context)
    _training_status(digits)
    _corrections(context)
    if digits.undo:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(digits.undo.done)
            _quiet_button("Undo that", "undo", digits.revert)
    with st.popover("Training set", icon=":material/school:", width="stretch"):
        _training_options(context)
    with st.container(horizontal=True, gap="xsmall"):
        model, held = context.model, (training.examples, training.corrections)
        st.download_button(
            "Save model",
            model.to_bytes,
            "digits.knn",
            "application/zip",
            on_click=partial(training.saved.update, held),
            width="stretch",
        )
        with st.popover("Open model", width="stretch"):
            hint = "A .knn file from Save model, or from knn-workbench fit --digits."
            uploader("A saved model of digits", "digit_model", partial(digits.offer, purpose=MODEL), hint)
    st.caption("A model's file holds the examples and your corrections.")


def hold_private(digits: Digits) -> None:
    has_own = digits.uploads or digits.waiting or digits.sets[1:] or len(digits.sets[0].corrections)
    is_unsaved = bool(digits.uploads or digits.waiting) or not all(each.is_saved for each in digits.sets)
    workspace().hold("digits", Private("your handwriting", is_unsaved) if has_own else None)
    workspace().hold("drawing", Private("your handwriting", unsaved=False) if digits.drawing else None)


def _quiet_button(label: str, icon: str, act: Callable[[], None], key: str | None = None) -> None:
    st.button(label, key, on_click=act, type="tertiary", icon=f":material/{icon}:")


def _chips(
    sources: Sequence[Source], key: str, remove: Callable[[Source], None], remove_all: Callable[[], None]
) -> None:
    is_long = len(sources) > CHIPS_IN_VIEW
    if sources:
        with st.expander(count_of(len(sources), "file")) if is_long else st.container(gap="xsmall"):
            if is_long:
                _quiet_button("Remove them all", "close", remove_all, f"remove_all_{key}")
            for source in page_of(sources, CHIPS_PER_PAGE, f"{key}_chips"):
                file_chip(source.name, f"{key}_{source.key}", partial(remove, source))


def _settings(context: Context) -> None:
    # The end moves in steps, so that it stays put while the slider is dragged.
    widgets.slider("Neighbours (k)", K, 1, min(searched_ks(context.k)[-1], max(limits.K.value, 2)), DIGITS_K)
    if context.model.k < context.k:
        st.caption(f"There are only {count_of(context.model.k, 'example')} to vote.")
    meaning = "Shapes: the direction of the strokes, whatever their size and slant. Pixels: as the book does."
    widgets.buttons("Compare", DISTANCE_NAMES, COMPARE, help=meaning)
    if context.settings != SETTINGS:
        chosen = describe(context.settings, context.model.training)
        st.caption(f"{'Tuned' if context.is_tuned else 'Settings'}: {plain(chosen)}.")
        _quiet_button("Use plain settings", "undo", partial(use_settings, context.k, SETTINGS))


def _switch(digits: Digits, training: TrainingSet) -> None:
    """A saved model's settings come and go with it."""
    if training.opened:
        use_settings_of(training.opened)
    elif digits.training.opened:
        use_settings(DIGITS_K, SETTINGS)
    digits.use(training)
    digits.problems = []


def _training_status(digits: Digits) -> None:
    training, count = digits.training, len(digits.training.corrections)
    examples = training.examples.loaded.digits
    sentence = f"Trained on {count_of(len(examples), 'example')} from {plain(shortened(training.title))}"
    sentence += f" and {count_of(count, 'correction')} of yours." if count else "."
    if not training.is_built_in:
        counts = [f"{shortened(label, 20)} ({count:,})" for label, count in label_counts(examples).items()]
        fitting = sum(end <= LABEL_LETTERS_IN_VIEW for end in accumulate(map(len, counts)))
        listed = ", ".join(plain(count).replace(" ", "\u00a0") for count in counts[:fitting])
        sentence += f" Labels: {listed}" + (
            f" and {len(counts) - fitting:,} more." if counts[fitting:] else "."
        )
        sentence += "" if counts[1:] else " Add examples of another label, or all will be read as this one."
    st.caption(sentence)
    if training.tests and digits.tested is not training:
        _quiet_button("Read its test folder", "rule", partial(digits.use, training))
    for other in digits.sets:
        if other is not training:
            label = f"Use {plain(shortened(other.title, 24))}"
            _quiet_button(label, "swap_horiz", partial(_switch, digits, other), f"use_{other.key}")


def _training_options(context: Context) -> None:
    digits, training = context.digits, context.digits.training
    label = "Add examples to this set" if training.sources else "Train on your own examples"
    uploader(label, "training_examples", partial(digits.offer, purpose=TRAINING), _HOW_TO_NAME, several=True)
    _chips(training.sources, "examples", digits.untrain, partial(digits.discard, training))
    if whole := [each for each in digits.sets[1:] if each is not training or not each.sources]:
        st.caption("Sets that are kept here")
        for each in whole:
            file_chip(each.title, f"set_{each.key}", partial(digits.discard, each))
    hint = "The zip from Download my corrections, or the files in it."
    uploader(
        "Restore corrections",
        "digit_corrections",
        partial(digits.offer, purpose=CORRECTIONS),
        hint,
        several=True,
    )
    counts = label_counts(context.model.training)
    st.dataframe(
        pd.DataFrame({"label": list(counts), "examples": list(counts.values())}),
        hide_index=True,
        height=min(220, 35 * len(counts) + 38),
    )


def _corrections(context: Context) -> None:
    digits, training = context.digits, context.digits.training
    corrections, restored = training.corrections, training.restored
    if not len(corrections):
        return

    def forget_one(bits: object) -> None:
        """By its bitmap: the second click of a double click would find another one in its row."""
        if rows := [row for row, own in enumerate(corrections.values) if own.tobytes().hex() == bits]:
            digits.forget(corrections.take(np.array(rows)))

    def forget_restored() -> None:
        digits.forget(joined(*restored.values()))

    _chips(list(restored), "restored", lambda source: digits.forget(restored[source]), forget_restored)
    with st.expander("Your corrections"):
        rows = page_of(range(len(corrections)), CORRECTIONS_PER_PAGE, "corrections_page")
        shown = corrections.take(slice(rows[0], rows[-1] + 1))
        cards = [
            card(
                bitmap,
                label,
                context.colour(label),
                "remove",
                id=bits.tobytes().hex(),
                hint="Remove this correction",
            )
            for bits, bitmap, label in zip(shown.values, bitmaps_of(shown), labels_of(shown), strict=True)
        ]
        gallery(cards, "corrections", size=36, on_click=forget_one)
    with st.container(horizontal=True, gap="xsmall"):
        st.download_button(
            "Download my corrections",
            partial(book_zip, {CORRECTIONS: corrections}),
            "my_digits.zip",
            "application/zip",
            on_click=partial(training.saved.add, corrections),
            type="tertiary",
            icon=":material/download:",
            help="In the book's format. Upload the zip on another day to carry on.",
        )
        _quiet_button("Forget them", "delete", partial(digits.forget, corrections))
