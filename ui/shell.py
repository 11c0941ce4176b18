"""The frame around every page: navigation, and errors told as sentences."""

from contextvars import ContextVar
from importlib.machinery import SourceFileLoader
from types import ModuleType

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from knn_core.errors import InputError
from knn_core.runtime.paths import DASHBOARD
from ui import server
from ui.home import show_home
from ui.text import plain

PAGES = {
    "pages/explore.py": (
        "Explore",
        ":material/scatter_plot:",
        "See a table in 3D and ask why each row gets its answer.",
    ),
    "pages/digits.py": (
        "Digits",
        ":material/draw:",
        "Draw, photograph or upload handwriting and have it read.",
    ),
    "pages/k_sweep.py": (
        "k sweep",
        ":material/show_chart:",
        "Chart the error against k, and tune the other settings.",
    ),
}

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
    '<circle cx="16" cy="16" r="14" fill="none" stroke="#8A8F98" stroke-width="2"/>'
    '<circle cx="11" cy="12" r="4" fill="#0072B2"/><circle cx="21" cy="13" r="4" fill="#0072B2"/>'
    '<rect x="12" y="19" width="7" height="7" fill="#E69F00"/></svg>'
)

# The widgets that one page sets for another.
HANDED_OVER = ("k", "max_k", "neighbours")

_framed = ContextVar("framed", default=False)


def _navigation() -> StreamlitPage:
    # No icons here: the browser would fetch the current page's from a font host, for its tab.
    pages = [st.Page(path, title=title) for path, (title, _, _) in PAGES.items()]
    home = st.Page(lambda: show_home(PAGES), title="Home", default=True)
    return st.navigation([home, *pages], position="top")


def _restate_settings(page: StreamlitPage) -> None:
    """A value that a link or another page gave reaches the new page's address only if it is set again."""
    state = st.session_state
    keys = state["linked_keys"] = {*state.get("linked_keys", HANDED_OVER), *st.query_params}
    if state.get("page_title", page.title) != page.title:
        state.update({key: state[key] for key in keys if key in state})
    state["page_title"] = page.title


def _run(page: StreamlitPage) -> None:
    """Run a page's file as part of app.py, so that a widget on two pages is one widget.

    Under `page.run()` each page has its own, and changing page drops the values that a link gave them.
    """
    for path, (title, _, _) in PAGES.items():
        if title == page.title:
            SourceFileLoader(title, str(DASHBOARD / path)).exec_module(ModuleType(title))
            return
    page.run()


def run_app() -> None:
    server.prepare()
    page = _navigation()
    st.set_page_config(f"{page.title} · kNN Workbench", ICON, layout="wide")
    _framed.set(True)
    _restate_settings(page)
    try:
        _run(page)
    except InputError as error:
        st.error(plain(str(error)))
    server.compile_in_background()


def open_page() -> None:
    """Every page starts with this.

    Until a server has seen the navigation, it runs a linked page's file without app.py.
    """
    if not _framed.get():
        _navigation()
        st.rerun()
