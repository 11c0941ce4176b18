"""Reading the visitor's uploads, with progress and a way to stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import monotonic

import streamlit as st

from knn_core.digits.files.loading import Loaded
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress
from ui.digits.context import TAB, use_settings_of
from ui.digits.state import Digits
from ui.digits.turns import Turns
from ui.progress import progress_bar
from ui.workspace import workspace

_SECONDS_TO_OFFER_STOP = 2
_unzipping = Turns()


@contextmanager
def _stoppable(stop: Callable[[], None]) -> Iterator[Progress]:
    """Any other input only interrupts the reading, which then carries on where it was."""
    due, place = monotonic() + _SECONDS_TO_OFFER_STOP, None
    with progress_bar("Reading the files…") as progress:

        def report(share: float) -> None:
            nonlocal place
            progress(share)
            if place is None and monotonic() > due:
                place = st.empty()
                place.button("Stop reading", on_click=stop)

        yield report
        if place:
            place.empty()


def catch_up(digits: Digits) -> None:
    """Take in the uploads that are waiting."""
    if not digits.waiting:
        return
    choices = workspace().choices
    with _stoppable(digits.waiting.clear) as progress, digits.lock:
        for batch in list(digits.waiting):
            has_zip = any(upload.name.lower().endswith(".zip") for upload in batch.uploads)
            before = list(digits.sets)
            with _unzipping.take() if has_zip else nullcontext():
                if digits.take(batch, progress):
                    choices.set(TAB, "files")
            digits.waiting[:] = [other for other in digits.waiting if other is not batch]
            if digits.training.opened and digits.training not in before:
                use_settings_of(digits.training.opened)


def loaded_inputs(digits: Digits) -> tuple[Loaded | None, str | None]:
    """The digits to read, or why another training set or a removal has left none."""
    try:
        with progress_bar("Reading the files…") as progress, digits.lock:
            return digits.loaded(progress), None
    except InputError as error:
        return None, str(error)
