"""Tables on which most rows tie: how a sweep's time grows, and how long a light job waits beside it."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.timing import best_of, print_table
from knn_core.dataset import Dataset
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.sweep import sweep
from knn_core.runtime.parallel import THREADS, run_tasks
from knn_core.settings import Settings

SIZES = (3_000, 30_000, 300_000)
Draw = Callable[[np.random.Generator, int], np.ndarray]


def many(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.integers(0, rows // 5, rows)


def skewed(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Category r has a share of about 1/r."""
    return ((rows // 5) ** rng.random(rows)).astype(int)


def number(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.random(rows)


def flag(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.integers(0, 2, rows)


TABLES: dict[str, tuple[list[Draw], int]] = {
    "two columns of n/5 categories": ([many, many], 3),
    "the same, and a number": ([many, many, number], 3),
    "the same, and three numbers": ([many, many, number, number, number], 3),
    "the same, and two 0/1 columns": ([many, many, flag, flag], 3),
    "two columns of skewed categories": ([skewed, skewed], 3),
    "three 0/1 columns, 3 classes": ([flag] * 3, 3),
    "three 0/1 columns, 5,000 classes": ([flag] * 3, 5000),
}


def table_of(draws: list[Draw], classes: int, rows: int) -> Dataset:
    rng = np.random.default_rng(0)
    values = np.column_stack([draw(rng, rows) for draw in draws]).astype(float)
    names = tuple(f"{code:06}" for code in range(max(rows // 5 + 1, classes)))
    categories = tuple(names if draw in (many, skewed) else None for draw in draws)
    target = rng.integers(0, classes, rows, np.int32)
    return Dataset(values, target, names[:classes], names[: len(draws)], categories)


def longest_wait(heavy: Callable[[], object]) -> float:
    """For a job that needs a moment on the pool, asked again and again while the heavy one runs."""
    visitor, longest = threading.Thread(target=heavy), 0.0
    visitor.start()
    while visitor.is_alive():
        longest = max(longest, best_of(partial(run_tasks, str, range(2 * THREADS)), 1))
        time.sleep(0.01)
    return longest


def measure() -> Iterator[list[str]]:
    for name, (draws, classes) in TABLES.items():
        jobs = [
            partial(sweep, table_of(draws, classes, rows), Plan(), Settings(), range(1, 21)) for rows in SIZES
        ]
        seconds = [best_of(job, rounds) for job, rounds in zip(jobs, (3, 2, 1), strict=True)]
        growth = ", ".join(f"{large / small:.1f}x" for small, large in pairwise(seconds))
        yield [name, *(f"{each:.2f} s" for each in seconds), growth, f"{longest_wait(jobs[1]) * 1000:.0f} ms"]


def main() -> None:
    sizes = [f"{rows:,} rows" for rows in SIZES]
    print_table(["sweep of k = 1..20 in 10 folds", *sizes, "growth", "longest wait beside it"], measure())


if __name__ == "__main__":
    main()
