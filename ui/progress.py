"""Progress on long work."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import streamlit as st

from knn_core.runtime.parallel import Progress
from knn_core.runtime.waiting import Pace
from ui.memory import Claim, room_to_read

QUIET_SECONDS = 0.4
SECONDS_BETWEEN_UPDATES = 0.15


@contextmanager
def progress_bar(label: str, to_stop: str = "Change any input to stop it.") -> Iterator[Progress]:
    """A spinner, and a bar once the work reports. Neither appears for quick work.

    Drawing the bar is also what stops the job: Streamlit raises there when the visitor changes an input.
    """
    pace, next_update = Pace(), monotonic() + QUIET_SECONDS
    with st.spinner(label, show_time=True):
        bar = None

        def report(share: float) -> None:
            nonlocal bar, next_update
            if monotonic() >= next_update:
                bar, left = bar or st.empty(), pace.time_left(share)
                bar.progress(min(share, 1.0), left and f"{left} {to_stop}")
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

        try:
            yield report
        finally:
            if bar:
                bar.empty()


@contextmanager
def reading(claim: Claim, name: str, data: bytes) -> Iterator[None]:
    """Around the reading of a visitor's file."""
    with st.spinner("Reading the file…", show_time=True):
        note = st.empty()
        with room_to_read(claim, name, data, lambda: note.caption("Waiting for other visitors' files…")):
            note.empty()
            yield
