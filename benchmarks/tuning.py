"""How long it takes to tune, fit and ask a model with the learned distance.

Name the numbers of rows to run.
"""

import resource
import sys
import time

import numpy as np

from benchmarks.timing import print_table
from knn_core.dataset import Dataset
from knn_core.evaluation.tuning import tune
from knn_core.model.pipeline import Model
from knn_core.settings import Settings

COLUMNS, QUERIES = 20, 1_000


def table(rows: int, seed: int) -> Dataset:
    """Four columns decide the class: two together, one as a wave and one as a step."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, COLUMNS))
    score = values[:, 0] * values[:, 1] + np.sin(2 * values[:, 2]) + (values[:, 3] > 1)
    return Dataset.from_numbers(values, (score > random.normal(0, 0.3, rows)).astype(np.int32), ("no", "yes"))


def measure(rows: int) -> list[str]:
    training, queries, times = table(rows, 0), table(QUERIES, 1), [time.perf_counter()]
    tuning = tune(training, Settings())
    times.append(time.perf_counter())
    model = Model.fit(training, tuning.settings, tuning.k)
    times.append(time.perf_counter())
    model.vote(queries)
    times.append(time.perf_counter())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    return [f"{rows:,}", *(f"{seconds:.2f} s" for seconds in np.diff(times)), f"{megabytes:,} MB"]


def main() -> None:
    measure(300)  # loads the kernels
    sizes = sorted(map(int, sys.argv[1:])) or [300, 2_000, 100_000, 1_000_000]
    print_table(["rows", "tune", "fit", f"{QUERIES:,} answers", "peak memory"], map(measure, sizes))


if __name__ == "__main__":
    main()
