"""Saving and opening a model, beside reading and fitting it again."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import knn_core
from benchmarks.samples import dating_like
from benchmarks.timing import print_table, race

ROW = {"column 1": 40_000, "column 2": 8.3, "column 3": 0.95}


def timings(folder: Path, rows: int) -> Iterator[str]:
    table, saved = folder / "table.txt", folder / "model.knn"
    table.write_bytes(dating_like(rows))
    model = knn_core.fit(table)
    model.save(saved)
    seconds = race(
        {
            "fit": lambda: knn_core.fit(table),
            "save": lambda: model.save(saved),
            "open": lambda: knn_core.load(saved).predict(ROW),
        },
        rounds=7,
    )
    yield f"{rows:,}"
    yield from (f"{each * 1000:.0f} ms" for each in seconds.values())
    yield from (f"{seconds['open'] / seconds['fit']:.2f}", f"{saved.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["rows", "read and fit", "save", "open and answer a row", "open / fit", "file"],
            ([*timings(Path(scratch), rows)] for rows in (1_000, 100_000, 1_000_000)),
        )


if __name__ == "__main__":
    main()
