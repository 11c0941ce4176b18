"""A second table, to test on or to predict. It too follows the visitor from page to page."""

from dataclasses import dataclass

import streamlit as st

from knn_core.errors import InputError
from knn_core.tables import Queries, read_queries
from ui.memo import forget, remember
from ui.memory import NoRoom
from ui.progress import reading
from ui.tables.inputs import file_input, paste_input
from ui.tables.preview import format_controls, sheet_select
from ui.tables.source import Contents, Source
from ui.text import plain, show_notes
from ui.uploads import ask_for_left_out, file_chip
from ui.workspace import Private, workspace

PREFIX = "second_"
HINT = "It needs the same features, matched by name or else by position. Answers are optional."


@dataclass(eq=False)
class SecondFile:
    kept: Source | None = None
    arrival: Source | None = None  # until it can be read

    def receive(self, source: Source | None) -> None:
        self.arrival = source

    def remove(self) -> None:
        self.kept = None
        forget("table.second")
        workspace().hold("second", None)


def _read(slot: str, source: Source, training: Contents) -> Queries | str:
    """The rows, or why they cannot be read."""

    def attempt() -> Queries | str:
        if source.is_model:
            return f"{source.name} is a saved model, not rows to answer; use “Open model” for it."
        try:
            with reading(source.claim, source.name, source.data):
                queries = read_queries(source.data, source.name, training, source.options)
                source.claim.settle(source.data, queries.dataset.values.nbytes)
        except InputError as error:
            if isinstance(error, NoRoom) and not source.claim.is_in:
                source.data = b""
            return str(error)
        return queries

    return remember(f"table.second.{slot}", (source, source.options, training.dataset), attempt)


def second_file(training: Contents, label: str) -> tuple[Source, Queries] | None:
    """Draw its uploader. A file that cannot be read leaves the one before it in use."""
    files = workspace().part(SecondFile)
    latest = files.arrival or files.kept
    row, below = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"), st.container()
    with row:
        file_input(
            label, "second_file", files.receive, HINT, label_visibility="collapsed" if latest else "visible"
        )
        paste_input("second_text", files.receive)
    if latest is None:
        with below:
            ask_for_left_out("second", "second file")
        return None

    with below:
        outcome = _read("latest", latest, training)
        if isinstance(outcome, str):
            st.error(plain(outcome), icon=":material/error:")
            if files.arrival:
                st.button("Dismiss", "dismiss_second", on_click=files.receive, args=(None,), type="tertiary")
        else:
            files.kept, files.arrival = latest, None
    with row:
        parsed = None if isinstance(outcome, str) else outcome.parsed
        with st.popover("Format", key="second_format", help=f"Change how {plain(latest.name)} is read"):
            format_controls(latest, parsed, PREFIX)
        sheet_select(latest, parsed, PREFIX)
        if files.kept:
            file_chip(files.kept.name, "second", files.remove)
            workspace().hold("second", Private("your second file"))

    with below:
        if files.arrival and files.kept:
            outcome = _read("earlier", files.kept, training)
        if isinstance(outcome, str) or files.kept is None:
            return None
        show_notes(outcome.notes)
    return files.kept, outcome
