"""Taking files in, and showing which are in use."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from knn_core import limits
from ui import server
from ui.text import plain, shortened
from ui.workspace import workspace


class Upload(NamedTuple):
    name: str
    data: bytes


def uploader(
    label: str,
    key: str,
    receive: Callable[[list[Upload]], object],
    help: str,
    several: bool = False,
    **options: Any,
) -> None:
    """It hands each batch over and empties, since Streamlit's list of files ends with the page."""
    batch = st.session_state.get(f"{key}.batches", 0)

    def uploaded() -> None:
        held = st.session_state[f"{key}-{batch}"]
        if files := held if isinstance(held, list) else [held] * (held is not None):
            st.session_state[f"{key}.batches"] = batch + 1
            server.release_uploads(file.file_id for file in files)
            receive([Upload(file.name, file.getvalue()) for file in files])

    st.file_uploader(
        label,
        accept_multiple_files=several,
        key=f"{key}-{batch}",
        on_change=uploaded,
        max_upload_size=limits.UPLOAD_MB.value,
        help=help,
        **options,
    )


def file_chip(name: str, key: str, remove: Callable[[], None]) -> None:
    """A file in use, with the × that removes it."""
    st.button(
        plain(shortened(name, 28)),
        f"remove_{key}",
        "Stop using this file",
        remove,
        icon=":material/close:",
        icon_position="right",
        size="small",
    )


def ask_for_left_out(name: str, what: str) -> None:
    """`name` is the one that the workspace would hold it under."""
    if workspace().lacks(name):
        st.info(left_out_sentence(what), icon=":material/link_off:")


def left_out_sentence(what: str) -> str:
    return f"This link was made on somebody's own {what}, which no link carries. Upload that to see the same."
