"""What is set up once for the whole server."""

import ctypes
import gc
import platform
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import streamlit as st
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartParser
from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from knn_core import limits
from knn_core.runtime.caching import forget_shared
from ui.memory import room_to_arrive

SECONDS_BETWEEN_CLEAR_OUTS = 10

# Unless told otherwise, glibc puts large arrays on each thread's heap and keeps them once they are freed.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_MMAP_THRESHOLD, _M_TRIM_THRESHOLD = -3, -1
_parse_upload = MultiPartParser.parse


def session_manager() -> Any:
    """None under Streamlit's test runner."""
    return getattr(runtime.get_instance(), "_session_mgr", None) if runtime.exists() else None


def _end_expired(sessions: Any) -> int:
    """Streamlit drops an expired session only when it stores another, and even then holds on to the last.

    So on a quiet server, departed visitors' uploads would stay in memory. It has no public call for this.
    """
    with sessions._storage_lock:
        expired = sessions._session_storage._cache.expire()
    for _, stored in expired:
        stored.session.shutdown()
        stored.session.session_state.clear()
        stored.session.session_state._new_widget_state.widget_metadata.clear()  # callbacks hold data too
    return len(expired)


def _free_departed_visitors(sessions: Any) -> None:
    while True:
        time.sleep(SECONDS_BETWEEN_CLEAR_OUTS)
        if _end_expired(sessions):
            forget_shared()
            gc.collect()
            if _GLIBC:
                _GLIBC.malloc_trim(0)


@contextmanager
def dropping_gone_widgets() -> Iterator[None]:
    """Around a run. Streamlit keeps the callback of every widget it ever drew, and so a removed table."""
    context: Any = get_script_run_ctx()
    known = context.session_state._state._new_widget_state.widget_metadata
    before = dict(known)
    yield
    for widget, metadata in before.items():
        if known.get(widget) is metadata:  # this run did not draw it again
            known.pop(widget, None)


def release_uploads(file_ids: Iterable[str]) -> None:
    """Streamlit would keep every file that an uploader ever held until the session ends."""
    context: Any = get_script_run_ctx()
    for file_id in file_ids:
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


async def _parse_when_there_is_room(self: MultiPartParser) -> FormData:
    async with room_to_arrive(int(self.headers.get("content-length") or 0)):
        return await _parse_upload(self)


@cache
def prepare() -> None:
    # Community Cloud overrules the config file on this, and would show visitors tracebacks.
    st.set_option("client.showErrorDetails", "none")
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 4 << 20)  # any lower, and tuning waits on the system for pages
    if sessions := session_manager():
        threading.Thread(target=_free_departed_visitors, args=[sessions], daemon=True).start()
    # Starlette would spool any upload over 1 MB to a temporary file. 0 means never.
    MultiPartParser.spool_max_size = 0
    MultiPartParser.parse = _parse_when_there_is_room  # type: ignore[method-assign]
    # The server enforces only this figure, and does so before it has taken in the file.
    config.set_option(
        "server.maxUploadSize", min(config.get_option("server.maxUploadSize"), limits.UPLOAD_MB.value)
    )


@cache
def compile_in_background() -> None:
    """Get the engine ready while the first visitor reads the first page."""

    def load_and_compile() -> None:
        from knn_core.warm_up import warm_up
        from ui.tables.catalogue import read_hosted

        try:
            read_hosted()
            warm_up()
        except RuntimeError:
            if threading.main_thread().is_alive():  # else the server was stopped, and its pool with it
                raise

    threading.Thread(target=load_and_compile, name="knn-warm-up", daemon=True).start()
