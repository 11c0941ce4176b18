"""Reading and writing tables, against bare pandas."""

import io
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import best_of, print_table, race
from knn_core.tables import built_in_table, read_queries, read_table, to_csv

ROWS = 1_000_000


def numeric_frame(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "miles": random.integers(0, 90_000, rows),
            "gaming": (20 * random.random(rows)).round(6),
            "ice cream": random.random(rows).round(6),
            "class": random.integers(1, 4, rows),
        }
    )


def mixed_frame(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    frame = numeric_frame(rows)
    frame.insert(0, "colour", random.choice(["red", "green", "blue", "dark, grey"], rows))
    frame.insert(0, "town", random.choice([f"town {number}" for number in range(5_000)], rows))
    frame["gaming"] = frame["gaming"].mask(random.random(rows) < 0.02)
    frame["class"] = random.choice(["didntLike", "smallDoses", "largeDoses"], rows)
    return frame


def as_bytes(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, lineterminator="\n").encode()


def with_lines(data: bytes, extra: bytes) -> bytes:
    """`extra` put in at three places."""
    lines = data.splitlines(keepends=True)
    for share in (0.2, 0.5, 0.9):
        lines.insert(int(share * len(lines)), extra)
    return b"".join(lines)


def files(rows: int) -> Iterator[tuple[str, bytes, dict[str, object]]]:
    """Each file, with the options that pandas needs for it."""
    numeric = as_bytes(numeric_frame(rows))
    yield "numeric", numeric, {}
    yield "mixed", as_bytes(mixed_frame(rows)), {}
    names = [f"person {number:x}" for number in np.random.default_rng(2).integers(0, 2**40, rows)]
    yield "mixed, with a name in each row", as_bytes(mixed_frame(rows).assign(name=names)), {}
    yield "Windows line ends", numeric.replace(b"\n", b"\r\n"), {}
    yield (
        "semicolons, decimal commas",
        numeric.replace(b",", b";").replace(b".", b","),
        {"sep": ";", "decimal": ","},
    )
    yield "spaces", numeric.replace(b",", b" "), {"sep": r"\s+"}
    yield "three long lines", with_lines(numeric, b"1,2,3,4,5\n"), {"on_bad_lines": "skip"}
    yield "three words among the numbers", with_lines(numeric, b"1,oops,3,1\n"), {"low_memory": False}


def compare(
    work: str, ours: Callable[[], object], theirs: Callable[[], object], growth: float | None
) -> list[str]:
    """`growth` is our time on a tenth of the rows."""
    times = race({"ours": ours, "pandas": theirs})
    return [
        work,
        f"{times['ours'] * 1000:,.1f} ms",
        f"{times['pandas'] * 1000:,.1f} ms",
        f"{times['ours'] / times['pandas']:.2f}",
        f"{times['ours'] / growth:.1f}" if growth else "",
    ]


def pandas_read(data: bytes, **options: object) -> object:
    return pd.read_csv(io.BytesIO(data), **options)


def measure() -> Iterator[list[str]]:
    name, dating = built_in_table("dating")
    yield compare(
        "read the dating file",
        partial(read_table, dating, name),
        partial(pandas_read, dating, sep="\t"),
        None,
    )
    for (kind, data, options), (_, tenth, _) in zip(files(ROWS), files(ROWS // 10), strict=True):
        small = best_of(partial(read_table, tenth, kind))
        yield compare(
            f"read {ROWS:,} rows, {kind}",
            partial(read_table, data, kind),
            partial(pandas_read, data, **options),
            small,
        )
    frame, tenth_frame = mixed_frame(ROWS), mixed_frame(ROWS // 10)
    data, tenth = as_bytes(frame), as_bytes(tenth_frame)
    training = read_table(tenth, "training")
    yield compare(
        f"read {ROWS:,} queries, mixed, keeping their text",
        partial(read_queries, data, "queries", training),
        partial(pandas_read, data, dtype=str),
        best_of(partial(read_queries, tenth, "queries", training)),
    )
    yield compare(
        f"write {ROWS:,} rows, mixed",
        partial(to_csv, frame),
        partial(frame.to_csv, index=False),
        best_of(partial(to_csv, tenth_frame)),
    )


def peak_memory(rows: int = 1_999_000, columns: int = 50) -> str:
    """Of `predict` on a table of single digits, which has the most cells that a file of its size can."""
    letters = np.full((rows, 2 * columns), ord(","), np.uint8)
    letters[:, ::2] = np.random.default_rng(0).integers(ord("0"), ord("9") + 1, (rows, columns), np.uint8)
    letters[:, -1] = ord("\n")
    size = letters.size
    with tempfile.TemporaryDirectory() as folder:
        training, queries = Path(folder, "training.csv"), Path(folder, "queries.csv")
        letters.tofile(training)
        letters[:10].tofile(queries)
        del letters
        command = [sys.executable, "-m", "knn_core", "predict", "-r", str(training), "-t", str(queries)]
        subprocess.run(command, check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"predict on {size / 1e6:.0f} MB peaks at {peak / 1e6:,.0f} MB: {peak / size:.1f} times."


def main() -> None:
    print(peak_memory())  # first, while this process is small: a child starts as its copy
    print_table(["work", "ours", "pandas", "our time / pandas'", "our time / ours on a tenth"], measure())


if __name__ == "__main__":
    main()
