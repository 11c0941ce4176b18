"""The visitor's digits as the sweep page takes them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.files.book import book_zip
from knn_core.digits.files.loading import Loaded
from knn_core.digits.sets import coded_like, compared_by, joined, no_digits, without
from knn_core.model.digits import SETTINGS
from knn_core.settings import Settings
from ui.digits.context import current_context, use_settings
from ui.digits.reading import catch_up, loaded_inputs
from ui.memo import remember


class SweptDigits(NamedTuple):
    title: str
    training: Dataset  # with the corrections; the same object while nothing changes
    test: Dataset | None
    pixels: bool
    # They may come from several uploads and from corrections, so they go into one new zip.
    zip: Callable[[], bytes] | None  # None for the built-in set alone
    settings: Settings = SETTINGS  # the plain ones
    tuned: Settings | None = None  # while the Digits page answers with a tuned model
    use: Callable[[int | None, Settings, Settings | None], None] = use_settings


def _test_set(loaded: Loaded | None, corrections: Dataset) -> Dataset:
    """The labelled characters, less those that a correction has made training examples."""
    if loaded is None:
        return no_digits()
    rows = np.setdiff1d(np.flatnonzero(loaded.digits.answered), loaded.split_rows)
    return without(loaded.digits.take(rows), corrections)


def swept_digits() -> SweptDigits:
    catch_up(current_context().digits)
    context = current_context()
    own, loaded = context.digits.training, loaded_inputs(context.digits)[0]

    def build() -> SweptDigits:
        training = compared_by(joined(own.examples.loaded.digits, own.corrections), context.pixels)
        test = coded_like(_test_set(loaded, own.corrections), training)
        is_built_in = own.is_built_in and not len(own.corrections) and not len(test)
        content = None if is_built_in else partial(book_zip, {"trainingDigits": training, "testDigits": test})
        return SweptDigits(own.title, training, test or None, context.pixels, content)

    swept = remember("digits.swept", (own.examples, own.corrections, loaded, context.pixels), build)
    return swept._replace(
        settings=context.tuned_from or context.settings, tuned=context.tuned_from and context.settings
    )
