"""Progress on long work."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import streamlit as st

from knn_core.runtime.parallel import Progress

QUIET_SECONDS = 0.4
SECONDS_BETWEEN_UPDATES = 0.15


@contextmanager
def progress_bar(label: str, warning: str | None = None) -> Iterator[Progress]:
    """A spinner, and a bar once the work reports. Neither appears for quick work.

    Drawing the bar is also what stops the job: Streamlit raises there when the visitor changes an input.
    """
    next_update = monotonic() + QUIET_SECONDS
    with st.spinner(f"{label} {warning} Change any input to stop it." if warning else label, show_time=True):
        bar = None

        def report(share: float) -> None:
            nonlocal bar, next_update
            if monotonic() >= next_update:
                bar = bar or st.empty()
                bar.progress(min(share, 1.0))
                next_update = monotonic() + SECONDS_BETWEEN_UPDATES

        try:
            yield report
        finally:
            if bar:
                bar.empty()
