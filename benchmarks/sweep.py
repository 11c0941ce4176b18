"""A sweep beside GridSearchCV, and how its time and memory grow."""

import multiprocessing
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import psutil

from benchmarks.timing import best_of, print_table, race
from knn_core import sweep_k
from knn_core.dataset import Dataset
from knn_core.evaluation import Job, run_study
from knn_core.tables import built_in_table, read_table


def dating() -> Dataset:
    name, data = built_in_table("dating")
    return read_table(data, name).dataset


def synthetic(rows: int) -> Dataset:
    random = np.random.default_rng(0)
    values = random.random((rows, 3))
    labels = np.digitize(values.sum(axis=1) + random.normal(0, 0.2, rows), [1.2, 1.8])
    return Dataset.from_numbers(values, labels.astype(np.int32), ("a", "b", "c"))


def against_grid_search() -> Iterator[list[str]]:
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    dataset = dating()
    pipeline = make_pipeline(MinMaxScaler(), KNeighborsClassifier())
    grid = {"kneighborsclassifier__n_neighbors": range(1, 21)}
    searches = {f"{jobs}": GridSearchCV(pipeline, grid, cv=10, refit=False, n_jobs=jobs) for jobs in (1, -1)}
    peer = min(
        race({n: partial(s.fit, dataset.values, dataset.target) for n, s in searches.items()}).values()
    )
    ours = best_of(lambda: sweep_k(dataset.values, dataset.target, scaling="minmax").best_k, rounds=10)
    yield [
        "k = 1..20, 10 folds, 1,000 rows",
        f"{ours * 1000:.1f} ms",
        f"{peer * 1000:.0f} ms",
        f"{peer / ours:.0f}x",
    ]


def whole_study(rows: int) -> None:
    run_study(synthetic(rows), Job())


def peak_megabytes(rows: int) -> float:
    """The most memory that a fresh process holds, libraries included."""
    child = multiprocessing.get_context("spawn").Process(target=whole_study, args=(rows,))
    child.start()
    watched, peak = psutil.Process(child.pid), 0
    while child.is_alive():
        peak = max(peak, watched.memory_info().rss)
        time.sleep(0.005)
    return peak / 1e6


def growth() -> Iterator[list[str]]:
    previous = None
    for rows, rounds in (10_000, 5), (100_000, 3), (1_000_000, 1):
        seconds = best_of(partial(run_study, synthetic(rows), Job()), rounds)
        factor = f"{seconds / previous:.1f}x" if previous else ""
        yield [f"{rows:,} x 3", f"{seconds:.2f} s", factor, f"{peak_megabytes(rows):.0f} MB"]
        previous = seconds


def main() -> None:
    print_table(["sweep", "sweep_k", "GridSearchCV", "ratio"], against_grid_search())
    print_table(["sweep in 10 folds, with band and checks", "time", "growth", "peak memory"], growth())


if __name__ == "__main__":
    main()
