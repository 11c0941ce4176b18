"""The digits of the Digits page, as something to sweep."""

from copy import copy

import numpy as np
import streamlit as st

from knn_core.digits import DigitSet
from knn_core.digits.files.loading import book_zip
from knn_core.export.origin import DigitsOrigin
from ui.controls import linked_choice
from ui.digits import current_datasets, use_digits_k
from ui.digits.context import DISTANCE_NAMES
from ui.digits.state import visitor_digits
from ui.sweep.subject import DataFile, Subject
from ui.text import plain

ZIP_NAME = "swept_digits.zip"


def _data_file() -> DataFile:
    """The digits may come from several uploads and from corrections, so they go into one new zip."""
    digits = copy(visitor_digits())  # the download runs later, and must hold what was swept

    def content() -> bytes:
        training = DigitSet.join([digits.training.loaded.digits, digits.corrections])
        return book_zip({"trainingDigits": training, "testDigits": digits.test_set()})

    return DataFile(ZIP_NAME, content)


def digits_subject() -> Subject:
    pixels = linked_choice("Compare", DISTANCE_NAMES, "compare", label_visibility="collapsed")
    with st.spinner("Preparing the digits…", show_time=True):
        _, title, training, test = current_datasets(pixels)
    tested = f", and {len(test):,} to test on" if test else ""
    st.caption(f"{len(training):,} examples from {plain(title)}{tested}.", width="content")
    st.page_link("pages/digits.py", label="Upload your own on the Digits page")

    digits = visitor_digits()
    is_built_in = digits.training.is_built_in and not test and not digits.corrections
    return Subject(
        DigitsOrigin(title, pixels, () if is_built_in else (ZIP_NAME,)),
        training,
        np.concatenate([np.arange(len(training)), np.arange(len(test or ()))]) + 1,
        use_digits_k,
        test,
        data_file=None if is_built_in else _data_file(),
    )
