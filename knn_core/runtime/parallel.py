"""One bounded thread pool for all compiled work, shared fairly among a server's visitors."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

Task = TypeVar("Task")
Result = TypeVar("Result")
# Told the finished share of a job, from 0 to 1, on the caller's thread. Raising from it stops the job.
Progress = Callable[[float], object]

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_SLICE_CELLS = 1 << 19
_WORKER_NAME = "knn-worker"


@cache
def _pool_of(process: int) -> ThreadPoolExecutor:
    """A forked process needs a pool of its own: it inherits the parent's, but none of its threads."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix=_WORKER_NAME)


def in_pool() -> bool:
    """Whether this is one of the pool's own threads."""
    return threading.current_thread().name.startswith(_WORKER_NAME)


def no_progress(share: float) -> None:
    """The progress callback of a caller who does not watch."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """The progress of step `index` among `count` equal steps."""
    return lambda share: progress((index + share) / count)


def run_tasks(
    work: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress = no_progress
) -> list[Result]:
    """`work` on every task, on all cores, with the results in task order. Keep each task short."""
    results: list[Result] = []

    def collect(result: Result) -> None:
        results.append(result)
        progress(len(results) / len(tasks))

    # A worker that waited for the pool could wait for itself.
    if len(tasks) == 1 or in_pool():
        for task in tasks:
            collect(work(task))
        return results

    # Only a few tasks are queued at a time, so that another visitor's job gets its turn.
    queued: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            queued.append(_pool_of(os.getpid()).submit(work, task))
            if len(queued) > 2 * THREADS:
                collect(queued.popleft().result())
        while queued:
            collect(queued.popleft().result())
    finally:
        for future in queued:
            future.cancel()
    return results


def run_in_slices(work: Callable[[slice], object], rows: int, cells_per_row: int) -> None:
    """`work` on consecutive slices of `range(rows)`, for a light pass over a matrix."""
    step = _SLICE_CELLS // (cells_per_row + 1) + 1
    run_tasks(work, [slice(first, min(first + step, rows)) for first in range(0, rows, step)])
