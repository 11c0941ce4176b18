"""Reading the visitor's uploads, with progress and a way to stop."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

import streamlit as st

from knn_core.digits.files.labels import with_new_labels
from knn_core.digits.files.loading import Loaded
from knn_core.digits.photo.pictures import is_picture
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress
from knn_core.wording import bounded, count_of
from ui.digits.batches import Batch, files_of
from ui.digits.context import TAB, use_settings_of
from ui.digits.state import Digits
from ui.digits.turns import Turns
from ui.memo import forget, remember
from ui.progress import progress_bar, reading
from ui.text import plain, show_notes
from ui.uploads import ask_for_left_out
from ui.workspace import workspace

_SECONDS_TO_OFFER_STOP = 2
_PROBLEMS_IN_VIEW = 3
_unzipping = Turns()


@contextmanager
def _stoppable(stop: Callable[[], None]) -> Iterator[Progress]:
    """Any other input only interrupts the reading, which then carries on where it was."""
    due, place = monotonic() + _SECONDS_TO_OFFER_STOP, None
    with progress_bar("Reading the files…", to_stop="") as progress:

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
    place = st.empty()
    if digits.waiting:
        with place.container(), _stoppable(digits.waiting.clear) as progress, digits.lock:
            for batch in list(digits.waiting):
                _take(digits, batch, progress)
        place.empty()
    if digits.tidy():
        forget("digits.")


def _take(digits: Digits, batch: Batch, progress: Progress) -> None:
    sets, largest = list(digits.sets), max(batch.uploads, key=lambda upload: len(upload.data))
    with ExitStack() as held:
        try:
            if not is_picture(largest.data):  # those take turns of their own
                held.enter_context(reading(digits.claim, *largest))
                held.enter_context(_unzipping.take())
            if digits.take(batch, progress):
                workspace().choices.set(TAB, "files")
        except InputError as error:
            digits.problems = [*digits.problems, str(error)]
        finally:
            if digits.training.opened and digits.training not in sets:
                use_settings_of(digits.training.opened)
        digits.waiting[:] = [other for other in digits.waiting if other is not batch]


def show_problems(digits: Digits) -> None:
    place, examples = st.empty(), digits.training.examples.loaded
    if digits.problems or examples.notes or workspace().lacks("digits"):
        with place.container():
            ask_for_left_out("digits", "handwriting")
            if digits.problems:
                st.error("\n\n".join(map(plain, bounded(digits.problems))), icon=":material/error:")
            show_left_out(examples)


def show_left_out(loaded: Loaded) -> None:
    notes = loaded.notes
    if not loaded.problems:
        show_notes(notes)
    elif len(notes) <= _PROBLEMS_IN_VIEW:
        st.warning("\n\n".join(map(plain, notes)))
    else:
        st.warning(plain(notes[0]))
        with st.expander(f"{count_of(len(loaded.problems) - 1, 'other')} left out", type="compact"):
            show_notes(notes[1:])


def offer_to_learn(digits: Digits) -> None:
    """A teacher's examples tend to arrive through the uploader that is in view, which is for reading."""
    uploads, classes = () if digits.next else digits.uploads, digits.training.classes
    files = remember(
        "digits.new_labels", (uploads, classes), lambda: set(with_new_labels(files_of(uploads), classes))
    )
    if not files:
        return
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(f"**{len(files):,} files look like examples of new characters.**")
        is_asked = st.button("Train on them", type="primary")
    if is_asked:
        try:
            with progress_bar("Reading the files…", to_stop="") as progress, digits.lock:
                digits.learn(files, progress)
        except InputError as error:
            digits.problems = [str(error)]
        st.rerun()


def loaded_inputs(digits: Digits) -> tuple[Loaded | None, str | None]:
    """The digits to read, or why another training set or a removal has left none."""
    try:
        with progress_bar("Reading the files…", to_stop="") as progress, digits.lock:
            return digits.loaded(progress), None
    except InputError as error:
        return None, str(error)
