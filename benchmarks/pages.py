"""What a user waits for in Chromium: from their input to the last change on the page."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.samples import dating_like, enlarged
from benchmarks.timing import print_table, reference_folder
from tests.browser.driver import STREAMLIT, Visitor, launch_chromium, serving

# Started in the project's folder, so it too gets the config file: loopback only, and no usage statistics.
BARE = (*STREAMLIT, Path(__file__).with_name("bare_page.py"))
ROUNDS = 7
STOPWATCH = """
for (const kind of ['keydown', 'pointerup', 'change']) {
  addEventListener(kind, (event) => { window.acted = event.timeStamp; }, true);
}
new MutationObserver((changes) => {
  if (changes.some((change) => change.target.parentElement?.closest('[data-testid=stMain]'))) {
    requestAnimationFrame(() => { window.changed = performance.now(); });
  }
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
"""


def timed_visitor(browser: Browser, url: str, path: str) -> Visitor:
    visitor = Visitor(browser, url, viewport={"width": 1366, "height": 1100})
    visitor.page.add_init_script(STOPWATCH)
    return visitor.open(path)


def waited(visitor: Visitor) -> float:
    """Seconds from the visitor's last input until the page stopped changing."""
    assert visitor.settle().faults() == []
    return visitor.page.evaluate("window.changed - window.acted") / 1000


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s"


def against_bare(browser: Browser, url: str, rows: int, folder: Path) -> Iterator[list[str]]:
    (folder / "rows.txt").write_bytes(dating_like(rows))
    axes = (
        {"column 1": "flight miles per year", "column 3": "ice cream per week (litres)"}
        if rows == 1_000
        else {}
    )
    with serving(BARE, env={"BARE_TABLE": str(folder / "rows.txt")}) as server:
        ours, bare = timed_visitor(browser, url, "explore"), timed_visitor(browser, server.url, "")
        ours.upload("table_file", folder / "rows.txt")

        def change_axis(visitor: Visitor, turn: int) -> Visitor:
            column = ("column 3", "column 1")[turn % 2]
            if visitor is ours and not visitor.page.get_by_role("combobox", name="x axis").count():
                visitor.click("Axes")
            return visitor.choose("x axis", axes.get(column, column) if visitor is ours else column)

        actions: dict[str, Callable[[Visitor, int], Visitor]] = {
            "Move k": lambda visitor, turn: visitor.nudge("Neighbours (k)", 1),
            "Change an axis": change_axis,
            "Change tab (Ask, Test)": lambda visitor, turn: visitor.click(("Test", "Ask")[turn % 2]),
        }
        for name, act in actions.items():
            times = [[waited(act(visitor, turn)) for visitor in (ours, bare)] for turn in range(ROUNDS + 1)]
            mine, theirs = map(median, zip(*times, strict=True))
            yield [f"{name}, {rows:,} rows", shown(mine), shown(theirs), f"{mine / theirs:.2f}"]
        ours.close()
        bare.close()


def first_start(browser: Browser, folder: Path) -> list[str]:
    """From starting the server, with no kernel compiled yet, to its first chart."""
    (folder / "rows.txt").write_bytes(dating_like(1_000))

    def start(**how: object) -> float:
        began = time.perf_counter()
        with tempfile.TemporaryDirectory() as kernels:
            env = {"NUMBA_CACHE_DIR": kernels, "BARE_TABLE": str(folder / "rows.txt")}
            with serving(env=env, **how) as server:
                visitor = Visitor(browser, server.url)
                visitor.page.goto(server.url)
                visitor.page.locator(".js-plotly-plot .legend").wait_for()
                seconds = time.perf_counter() - began
                visitor.close()
        return seconds

    mine, theirs = map(median, zip(*[(start(), start(command=BARE)) for _ in range(3)], strict=True))
    return ["First start to the home page", shown(mine), shown(theirs), f"{mine / theirs:.2f}"]


def download(visitor: Visitor, label: str) -> float:
    began = time.perf_counter()
    visitor.download(label)
    return time.perf_counter() - began


def table_jobs(browser: Browser, url: str, rows: int) -> dict[str, float]:
    visitor = timed_visitor(browser, url, "explore")
    file = ("rows.txt", dating_like(rows))
    jobs = {"Upload to first answer": waited(visitor.upload("table_file", file))}
    column = "flight miles per year" if rows == 1_000 else "column 1"
    jobs["Explain a typed row"] = waited(visitor.type(column, "12345"))
    jobs["Decision regions"] = waited(visitor.click("Regions"))
    jobs["Hold-out test"] = waited(visitor.click("Test"))
    jobs["Predict a file of the same size"] = waited(
        visitor.click("Predict a file").upload("second_file", file)
    )
    jobs["Download its predictions"] = download(visitor, "Download (CSV)")
    began = time.perf_counter()
    model = visitor.download("Save model")
    jobs["Save the model"] = time.perf_counter() - began
    visitor.click("Test").choose("Class to catch", "didntLike" if rows == 1_000 else "1")
    jobs["Move the threshold"] = waited(visitor.nudge("Threshold", -1))
    visitor.choose("Class to catch", "none: the vote decides")
    jobs["Sweep, 10 folds"] = waited(visitor.go("k sweep"))
    visitor.choose("Test by", "Hold-out")
    jobs["Tune, and test the tuning on a hold-out"] = waited(visitor.click("Tune"))
    jobs["Baselines on that hold-out"] = waited(visitor.click("Baselines"))
    visitor.click("Take away")
    jobs["Download the report"] = download(visitor, "report")
    jobs["Download the script"] = download(visitor, "script")
    visitor.close()
    visitor = timed_visitor(browser, url, "explore")
    jobs["Open the model, to first answer"] = waited(visitor.upload("table_file", ("rows.knn", model)))
    visitor.close()
    return jobs


def digit_jobs(browser: Browser, url: str) -> Iterator[list[str]]:
    reference, visitor = reference_folder(), timed_visitor(browser, url, "digits")
    yield ["Draw a digit", shown(median(waited(visitor.draw([(0.5, 0.2), (0.5, 0.8)])) for _ in range(3)))]
    photo = (reference / "pictures" / "phone_photo.jpg").read_bytes()
    for name, file in {
        "A 0.4-megapixel photo": ("small.jpg", photo),
        "A 12-megapixel photo": ("large.jpg", enlarged(photo, 12)),
        "The book's zip": reference / "digits.zip",
    }.items():
        visitor = timed_visitor(browser, url, "digits")
        yield [name, shown(waited(visitor.upload("digit_files", file)))]
        visitor.close()


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser, folder = launch_chromium(playwright), Path(scratch)
        started = first_start(browser, folder)
        with serving() as server:
            table_jobs(browser, server.url, 1_000)  # a warm server
            races = [
                row for rows in (1_000, 100_000) for row in against_bare(browser, server.url, rows, folder)
            ]
            print_table(["In the browser", "Workbench", "Bare page", "Ratio"], [*races, started])
            sizes = (1_000, 100_000, 1_000_000)
            jobs = [table_jobs(browser, server.url, rows) for rows in sizes]
            header = ["In the browser", *(f"{rows:,} rows" for rows in sizes)]
            print_table(header, ([name, *(shown(times[name]) for times in jobs)] for name in jobs[0]))
            print_table(["In the browser", "Wait"], digit_jobs(browser, server.url))


if __name__ == "__main__":
    main()
