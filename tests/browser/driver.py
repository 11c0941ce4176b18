"""Starts the dashboard and drives it in Chromium, for the browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 120_000  # a first start compiles the engine
STREAMLIT = (sys.executable, "-m", "streamlit", "run")

# True once no script has run and every chart has been drawn for a few polls in a row.
SETTLED = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  const quiet = app?.dataset.testScriptState === 'notRunning'
    && document.querySelector('[data-testid=stElementContainer]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], .knn-plot:not([data-draws])');
  window.quietPolls = quiet ? (window.quietPolls ?? 0) + 1 : 0;
  return window.quietPolls > 8;
}"""
SCREEN = """main => ({
  text: main.innerText,
  inputs: [...main.querySelectorAll('input:not([type=file]), textarea')].map(box => [box.value, box.checked]),
  chosen: [...main.querySelectorAll('[aria-checked=true], [aria-pressed=true], [aria-selected=true]')]
    .map(option => option.innerText),
  charts: [...main.querySelectorAll('.knn-plot')].map(chart => chart.wanted.figure),
})"""


def find_chromium():
    names = (os.environ.get("KNN_CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next((path for name in names if name and (path := shutil.which(name))), None)


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=["--enable-unsafe-swiftshader"])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server(NamedTuple):
    url: str
    pid: int


@contextmanager
def running(command, health_url, **popen):
    """A process of our own, from when it answers at `health_url` until the block ends."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **popen)
    try:
        deadline = time.monotonic() + 60
        while True:
            with suppress(OSError), urllib.request.urlopen(health_url, timeout=5):
                break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.02)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def serving(command=(*STREAMLIT, ROOT / "app.py"), port_flag="--server.port", prefix="", env=(), cwd=ROOT):
    """A freshly started dashboard on loopback."""
    port = free_port()
    url = f"http://127.0.0.1:{port}{prefix}"
    settings = {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_SERVER_BASE_URL_PATH": prefix}
    settings |= {"STREAMLIT_SERVER_FILE_WATCHER_TYPE": "none", **dict(env)}
    health = f"{url}/_stcore/health"
    with running([*command, port_flag, port], health, env=os.environ | settings, cwd=cwd) as process:
        yield Server(url, process.pid)


class Visitor:
    """One person in a browser of their own. Each action waits until the page has answered."""

    def __init__(self, browser, base, **context):
        self.base = base
        self.page = browser.new_context(**{"viewport": {"width": 1366, "height": 900}} | context).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self._faults = []
        self.page.on("pageerror", lambda error: self._faults.append(f"script error: {error}"))
        origin = "/".join(base.split("/")[:3]) + "/"
        self.page.route(lambda url: not url.startswith(origin), self._refuse)

    def _refuse(self, route):
        self._faults.append(f"request to another server: {route.request.url}")
        route.abort()

    def faults(self):
        return self._faults + self.page.get_by_test_id("stException").all_inner_texts()

    def close(self):
        self.page.context.close()

    def settle(self):
        self.page.evaluate("window.quietPolls = 0")
        self.page.wait_for_function(SETTLED, polling=50)
        return self

    def open(self, path):
        self.page.goto(path if path.startswith("http") else f"{self.base}/{path}")
        return self.settle()

    def go(self, title):
        """Change page by the navigation bar, which keeps the session."""
        self.page.locator(".st-key-menu").get_by_role("link", name=title).click()
        return self.settle()

    def upload(self, key, *files):
        """Each file is a path or a (name, bytes) pair. `key` is the uploader's."""
        payloads = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        with self.page.expect_response(lambda response: response.request.method == "PUT"):
            self.page.locator(f"[class*=st-key-{key}] input[type=file]").set_input_files(
                [
                    {"name": name, "mimeType": "application/octet-stream", "buffer": data}
                    for name, data in payloads
                ]
            )
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.scroll_into_view_if_needed()
        self.settle()  # a scroll that is still under way would close the list
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=label).first
        box.fill(text)
        box.press("Control+Enter" if box.evaluate("box => box.tagName") == "TEXTAREA" else "Enter")
        return self.settle()

    def escape(self):
        """Close the open popover."""
        self.page.keyboard.press("Escape")
        return self.settle()

    def back(self):
        self.page.go_back()
        return self.settle()

    def screen(self):
        """All that a visitor can read on the page: its text, what its controls hold, and its charts' data."""
        return self.main.evaluate(SCREEN)

    def nudge(self, slider, steps):
        for _ in range(abs(steps)):
            self.page.get_by_role("slider", name=slider).press("ArrowRight" if steps > 0 else "ArrowLeft")
        return self.settle()

    def draw(self, *strokes):
        """Each stroke is a list of (x, y), as shares of the drawing pad."""
        pad, mouse = self.page.get_by_role("img", name="Drawing pad").bounding_box(), self.page.mouse
        for stroke in strokes:
            first, *rest = [(pad["x"] + x * pad["width"], pad["y"] + y * pad["height"]) for x, y in stroke]
            mouse.move(*first)
            mouse.down()
            for point in rest:
                mouse.move(*point)
            mouse.up()
        return self.settle()

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).click()
        return download.value.path().read_bytes()

    def metric(self, label):
        metrics = self.page.get_by_test_id("stMetric").filter(has=self.page.get_by_text(label, exact=True))
        return metrics.get_by_test_id("stMetricValue").first

    def chart(self, key):
        return self.page.locator(f".knn-plot[data-plot='{key}']")

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")
