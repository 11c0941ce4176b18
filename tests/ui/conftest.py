import pytest
import streamlit as st

from tests.ui.tab import OFFERED


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    """The test runner does not call a download's function, so keep it for `Tab.download`."""
    draw = st.download_button

    def keep(label, content, *rest, **options):
        OFFERED[label] = content
        return draw(label, content, *rest, **options)

    monkeypatch.setattr(st, "download_button", keep)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The host's tables."""
    monkeypatch.setenv("KNN_TABLES", str(tmp_path))
    return tmp_path
