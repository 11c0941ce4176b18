import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from types import SimpleNamespace

import pytest
from starlette.formparsers import MultiPartParser
from streamlit import config
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_session_storage import MemorySessionStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from knn_core.runtime.paths import DASHBOARD
from ui import server


def test_the_server_keeps_uploads_in_memory_and_refuses_them_at_the_limit(monkeypatch):
    monkeypatch.setenv("KNN_MAX_UPLOAD_MB", "7")
    monkeypatch.setattr(MultiPartParser, "spool_max_size", 1)
    before = config.get_option("server.maxUploadSize")
    try:
        server.prepare.__wrapped__()
        assert (MultiPartParser.spool_max_size, config.get_option("server.maxUploadSize")) == (0, 7)
    finally:
        config.set_option("server.maxUploadSize", before)


def test_tracebacks_stay_hidden_where_the_host_overrules_the_config_file():
    before = config.get_option("client.showErrorDetails")
    config.set_option("client.showErrorDetails", False)
    try:
        server.prepare.__wrapped__()
        assert config.get_option("client.showErrorDetails") == "none"
    finally:
        config.set_option("client.showErrorDetails", before)


class Client:
    def write_forward_msg(self, message):
        pass


def test_the_private_parts_of_streamlit_that_free_a_visitor_are_where_they_were(monkeypatch):
    """On a real runtime, so that this fails if any of those names moves."""
    monkeypatch.setattr(Runtime, "_instance", None)
    files, clock = MemoryUploadedFileManager("/upload"), [0]
    storage = MemorySessionStorage()
    storage._cache = type(storage._cache)(8, 1, timer=lambda: clock[0])

    async def visit_and_leave():
        runtime = Runtime(
            RuntimeConfig(
                str(DASHBOARD / "app.py"), MemoryMediaFileStorage("/media"), files, session_storage=storage
            )
        )
        await runtime.start()
        visitor = runtime.connect_session(Client(), {})
        sessions = server.session_manager()
        state = sessions.get_session_info(visitor).session.session_state
        state["table"] = "held"
        files.add_file(visitor, UploadedFileRec("id", "t.csv", "", b"rows"))
        context = SimpleNamespace(session_id=visitor, uploaded_file_mgr=files)
        monkeypatch.setattr(server, "get_script_run_ctx", lambda: context)
        server.release_uploads(["id"])
        assert files.get_files(visitor, ["id"]) == []

        runtime.disconnect_session(visitor)
        assert server._end_expired(sessions) == 0
        clock[0] = 2
        assert server._end_expired(sessions) == 1
        assert "table" not in state
        runtime.stop()
        await runtime.stopped

    assert {"session_id", "uploaded_file_mgr"} <= {field.name for field in fields(ScriptRunContext)}
    with ThreadPoolExecutor(1) as pool:  # the browser tests keep an event loop running on this thread
        pool.submit(asyncio.run, visit_and_leave()).result()


@pytest.mark.parametrize(("base", "path"), [("", ""), ("knn", "/knn"), ("/knn", "/knn"), ("/a/b/", "/a/b")])
def test_the_dockerfiles_health_check_takes_any_base_path(monkeypatch, base, path):
    command = re.search(r"HEALTHCHECK CMD (.*)", (DASHBOARD / "Dockerfile").read_text())[1]
    asked = []
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", base)
    monkeypatch.setattr("urllib.request.urlopen", asked.append)
    exec(json.loads(command)[-1], {})
    assert asked == [f"http://127.0.0.1:8501{path}/_stcore/health"]
