"""The frame around every page: the menu, the title, the link, and errors told as sentences."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.errors import InputError
from knn_core.wording import listing
from ui import server
from ui.links import read_link
from ui.text import plain
from ui.widgets import Screen
from ui.workspace import address, workspace


class Page(NamedTuple):
    path: str
    title: str
    icon: str | None
    purpose: str


HOME = Page("app.py", "Home", None, "")
EXPLORE = Page(
    "pages/explore.py", "Explore", ":material/scatter_plot:", "See a table, and why each row gets its answer."
)
DIGITS = Page(
    "pages/digits.py", "Digits", ":material/draw:", "Draw, photograph or upload handwriting to have it read."
)
K_SWEEP = Page(
    "pages/k_sweep.py", "k sweep", ":material/show_chart:", "Find the best k, and tune the other settings."
)
PAGES = (HOME, EXPLORE, DIGITS, K_SWEEP)

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    '<circle cx="16" cy="16" r="14" fill="none" stroke="#8A8F98" stroke-width="2"/>'
    '<circle cx="11" cy="12" r="4" fill="#0072B2"/><circle cx="21" cy="13" r="4" fill="#0072B2"/>'
    '<rect x="12" y="19" width="7" height="7" fill="#E69F00"/></svg>'
)
_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


class Wanting(Exception):
    """Ends a page with a sentence that asks for what it lacks. `st.stop` would end the frame too."""


class Frame(NamedTuple):
    side: DeltaGenerator  # the narrow column, for data and settings
    result: DeltaGenerator


def _mirror_address() -> None:
    link, (general, of_table) = workspace().link, read_link(address())
    if link != general | of_table:
        st.query_params.from_dict(link)


def _link_button() -> None:
    button = '<button type="button" class="knn-copy">Copy link</button>'
    component = st.components.v2.component("knn_link", html=button, js=_SCRIPT, isolate_styles=False)
    component(key="link", width="content")


def _say_what_is_private(place: DeltaGenerator) -> None:
    """The script behind Copy link asks before leaving while the page has the mark."""
    held = workspace().private.values()
    if held:
        marks = "knn-private" + " knn-unsaved" * any(each.unsaved for each in held)
        what = listing(list(dict.fromkeys(each.what for each in held)))
        place.html(f'<span class="{marks}">The link leaves out {what}.</span>', width="content")
    else:
        place.empty()


def _heading(shown: Page) -> DeltaGenerator:
    """Returns the place for what the link leaves out."""
    with st.container(key="menu", horizontal=True, gap="xsmall", wrap=False, vertical_alignment="center"):
        for each in PAGES:
            st.page_link(each.path, label=each.title)
    with st.container(key="heading", horizontal=True, vertical_alignment="center"):
        st.title("kNN Workbench" if shown is HOME else shown.title, anchor=False, width="content")
        st.caption(shown.purpose)
        private = st.empty()
        _say_what_is_private(private)
        _link_button()
    return private


def _columns() -> Frame:
    """The result comes first, so that it does on a phone. Wider screens put it on the right."""
    with st.container(key="frame"):
        result, side = st.container(key="result"), st.container(key="side")
    result.html('<a class="knn-narrow" id="result" href="#settings">Data and settings ↓</a>')
    side.html('<a class="knn-narrow" id="settings" href="#result">The result ↑</a>')
    return Frame(side, result)


@contextmanager
def page(shown: Page) -> Iterator[Frame]:
    """Every page's file is one such block. What it draws goes with the result, unless put in `side`."""
    server.prepare()
    st.set_page_config(f"{shown.title} · kNN Workbench", ICON, layout="wide")
    st.html(f"<style>{_STYLE}</style>")
    workspace().part(Screen).page = shown.path
    _mirror_address()  # a change of page empties it, and this run may be long
    with server.dropping_gone_widgets():
        private = _heading(shown)
        frame = Frame(whole := st.container(), whole) if shown is HOME else _columns()
        try:
            with frame.result:
                yield frame
        except InputError as error:
            frame.result.error(plain(str(error)), icon=":material/error:")
        except Wanting as wanted:
            frame.result.info(plain(str(wanted)), icon=":material/upload_file:")
    _say_what_is_private(private)
    _mirror_address()
    server.compile_in_background()
