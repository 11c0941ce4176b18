import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import PATIENCE_MS, Visitor, find_chromium, launch_chromium, serving
from tests.ui.samples import plants

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        hint = "Chromium is not on PATH: install it (apt install chromium), or name it in KNN_CHROMIUM"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(hint)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """Its host offers `plants.csv`, and `broken.csv`, which is no table."""
    folder = tmp_path_factory.mktemp("tables")
    (folder / "plants.csv").write_bytes(plants())
    (folder / "broken.csv").write_bytes(b"\x00\x01\x02")
    with serving(env={"KNN_TABLES": str(folder)}) as running:
        yield running.url


@pytest.fixture
def visit(browser, server):
    """Opens a path as a new visitor. No visitor may meet an exception, or ask another server for anything."""
    visitors = []

    def open_path(path="", base=server, **context):
        visitors.append(Visitor(browser, base, **context))
        return visitors[-1].open(path)

    yield open_path
    faults = [fault for visitor in visitors for fault in visitor.faults()]
    for visitor in visitors:
        visitor.close()
    assert faults == []
