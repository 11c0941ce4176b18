"""A class of visitors on one server at once: waits, crossed results, memory, and others' heavy tables."""

import io
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import numpy as np
import pandas as pd
import psutil

from benchmarks.remote import RemoteVisitor
from benchmarks.samples import dating_like
from benchmarks.timing import print_table, reference_folder
from knn_core import sweep_k
from tests.browser.driver import serving
from tests.digits.writing import on_pad
from ui.server import SECONDS_BETWEEN_CLEAR_OUTS

VISITORS, ROUNDS, LARGE_UPLOADS = 30, 5, 12
STEPS = ("upload a table", "sweep", "draw", "upload the book's zip")


class Pupil:
    """Has a table and a digit that differ from the others', and knows what the pages must say of them."""

    def __init__(self, number: int) -> None:
        self.rows = 1_000 - 10 * number
        self.table = b"".join(dating_like(1_000).splitlines(keepends=True)[: self.rows])
        numbers = np.loadtxt(io.BytesIO(self.table))
        sweep = sweep_k(numbers[:, :3], numbers[:, 3].astype(int), scaling="minmax")
        self.errors = f"{min(sweep.errors or ())} of {self.rows:,}"
        self.digit = str(number % 10)

    def visit(self, url: str, book: bytes, everyone: threading.Barrier) -> list[float]:
        with RemoteVisitor(url) as visitor:
            everyone.wait(60)
            visitor.open("explore")
            waits = [visitor.upload("table_file", f"{self.rows}.txt", self.table), visitor.open("k_sweep")]
            assert visitor.metric("Errors") == self.errors
            visitor.open("digits")
            waits.append(visitor.trigger("pad", "strokes", json.dumps(on_pad(self.digit))))
            assert visitor.metric("Read as") == self.digit
            waits.append(visitor.upload("digit_files", "digits.zip", book))
            assert visitor.metric("Errors").endswith("of 946")
            everyone.wait(300)  # nobody leaves early, so that the peak holds everyone's data
        return waits


def megabytes(server: psutil.Process) -> float:
    return server.memory_info().rss / 1e6


def rounds(url: str, server: psutil.Process) -> Iterator[list[object]]:
    pupils, book = (
        [Pupil(number) for number in range(VISITORS)],
        (reference_folder() / "digits.zip").read_bytes(),
    )
    for number in range(1, ROUNDS + 1):
        everyone, peak = threading.Barrier(VISITORS), 0.0
        with ThreadPoolExecutor(VISITORS) as pool:
            visits = [pool.submit(pupil.visit, url, book, everyone) for pupil in pupils]
            while not any(visit.done() for visit in visits):
                peak = max(peak, megabytes(server))
                time.sleep(0.02)
            for visit in [visit for visit in visits if visit.done() and visit.exception()]:
                everyone.abort()
                visit.result()
        waits = zip(*(visit.result() for visit in visits), strict=True)
        time.sleep(SECONDS_BETWEEN_CLEAR_OUTS + 3)
        figures = (f"{median(step):.1f} / {max(step):.1f} s" for step in waits)
        yield [number, *figures, f"{peak:.0f} MB", f"{megabytes(server):.0f} MB"]


def beside_a_long_job(url: str, server: psutil.Process) -> Iterator[list[str]]:
    noise = io.BytesIO()
    np.savetxt(noise, np.random.default_rng(0).integers(0, 10, (300_000, 61)), "%d", ",")
    with RemoteVisitor(url) as busy, RemoteVisitor(url) as other:
        other.open("k_sweep")

        def new_sweeps() -> str:
            tables = (dating_like(1_000)[: 26_000 - 1_000 * turn].rsplit(b"\n", 1)[0] for turn in range(9))
            return f"{median(other.upload('table_file', 'rows.txt', table) for table in tables):.2f} s"

        yield ["Upload and sweep on an idle server", new_sweeps()]
        busy.open("explore")
        busy.upload("table_file", "noise.csv", noise.getvalue())
        busy.start(page="k_sweep")
        time.sleep(1)
        yield ["The same while another visitor sweeps 300,000 × 60", new_sweeps()]
        assert server.cpu_percent(0.5) > 100, "the long job ended too soon to be measured"
        began = time.perf_counter()
        busy.start(page="")
        while server.cpu_percent(0.1) > 30:
            pass
        yield ["That job stops after its visitor moves on", f"{time.perf_counter() - began:.1f} s"]


def heavy_tables() -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Small files in which nearly every row ties with the k-th."""
    random = np.random.default_rng(0)

    def words(kinds: int, rows: int) -> np.ndarray:
        return np.char.add("w", random.integers(0, kinds, rows).astype(str))

    categories = {"a": words(6_000, 30_000), "b": words(6_000, 30_000), "class": words(3, 30_000)}
    yield "30,000 rows, two columns of 6,000 categories", categories
    yield "The same with a numeric column", {"x": random.random(30_000).round(4)} | categories
    flags = {name: random.integers(0, 2, 100_000) for name in "abc"}
    yield "100,000 rows, three 0/1 columns, 5,000 classes", flags | {"class": words(5_000, 100_000)}


def beside_heavy_tables(url: str) -> Iterator[list[object]]:
    """A light visitor uploads and sweeps small tables for as long as the heavy one is read and swept."""
    for name, columns in heavy_tables():
        with RemoteVisitor(url) as busy, RemoteVisitor(url) as light, ThreadPoolExecutor(1) as pool:
            busy.open("k_sweep")
            light.open("k_sweep")
            data = pd.DataFrame(columns).to_csv(index=False).encode()
            heavy, waits = pool.submit(busy.upload, "table_file", "heavy.csv", data), list[float]()
            while not waits or not heavy.done():
                waits.append(light.upload("table_file", "rows.txt", dating_like(1_000)))
            assert busy.metric("Errors").endswith(f"of {len(columns['class']):,}")
            yield [name, *(f"{seconds:.2f} s" for seconds in (heavy.result(), median(waits), max(waits)))]


def large_uploads_together() -> list[object]:
    """On a server with the share of memory that a 2 GB container gives its visitors."""
    data = dating_like(1_500_000)

    def upload(_: int) -> bool:
        visitor = visitors.enter_context(RemoteVisitor(running.url))
        visitor.open("explore")
        visitor.upload("table_file", "large.txt", data)
        return "does not fit just now" not in visitor.text

    with serving(env={"KNN_MAX_MEMORY_MB": "1250"}) as running, ExitStack() as visitors:
        server, peak = psutil.Process(running.pid), 0.0
        with ThreadPoolExecutor(LARGE_UPLOADS) as pool:
            uploads = [pool.submit(upload, number) for number in range(LARGE_UPLOADS)]
            while not all(each.done() for each in uploads):
                peak = max(peak, megabytes(server))
                time.sleep(0.02)
    admitted = sum(each.result() for each in uploads)
    return [
        f"{LARGE_UPLOADS} × {len(data) / 1e6:.0f} MB",
        admitted,
        LARGE_UPLOADS - admitted,
        f"{peak:.0f} MB",
    ]


def main() -> None:
    # Sessions normally outlive their connection by two minutes, in case it comes back.
    with serving(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}) as running:
        server = psutil.Process(running.pid)
        header = ["Round", *(step.capitalize() for step in STEPS), "Peak memory", "After all left"]
        print_table(header, rounds(running.url, server))
        print_table(["One long job", "Time"], beside_a_long_job(running.url, server))
        header = ["Heavy table", "Its upload and sweep", "A light visitor's wait", "The longest"]
        print_table(header, beside_heavy_tables(running.url))
    print_table(["Uploads at once", "Read", "Refused", "Peak memory"], [large_uploads_together()])


if __name__ == "__main__":
    main()
