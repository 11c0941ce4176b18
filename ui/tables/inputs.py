"""The two ways in for a table: a file, or pasted text."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from ui.tables.source import Source
from ui.uploads import uploader

PASTED = "pasted text"


def file_input(label: str, key: str, receive: Callable[[Source], object], help: str, **options: Any) -> None:
    uploader(label, key, lambda files: receive(Source(*files[0])), help, **options)


def paste_input(key: str, receive: Callable[[Source], object]) -> None:
    def pasted() -> None:
        receive(Source(PASTED, st.session_state[key].encode(errors="replace")))

    with st.popover("Paste"), st.form(f"{key}.form", border=False):
        st.text_area("Rows copied from a spreadsheet or a page", key=key, height=200, width=420)
        st.form_submit_button("Use this text", on_click=pasted, type="primary")
