"""One bounded thread pool for all compiled work, shared fairly among a server's visitors."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

Task = TypeVar("Task")
Result = TypeVar("Result")
# Told the finished share of a job, from 0 to 1, on the caller's thread. Raising from it stops the job.
Progress = Callable[[float], object]

THREADS: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
TURN_SECONDS = 1e-2  # on a thread of the pool: quick to cancel, and fair to other visitors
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


def run_in_turns(tasks: Sequence[Iterator[int]], total: int, progress: Progress = no_progress) -> None:
    """For tasks of unknown length, which yield between short steps: each step's part of the `total` work.

    A task that has had its turn goes to the back of the pool's queue.
    """
    waiting, done = deque(tasks), 0
    queued: deque[tuple[Iterator[int], Future[tuple[int, bool]]]] = deque()
    try:
        while waiting or queued:
            if len(tasks) == 1 or in_pool():
                task = waiting.popleft()
                work, is_finished = _take_turn(task)
            else:
                while waiting and len(queued) <= 2 * THREADS:
                    queued.append((waiting[0], _pool_of(os.getpid()).submit(_take_turn, waiting.popleft())))
                task, future = queued.popleft()
                work, is_finished = future.result()
            if not is_finished:
                waiting.appendleft(task)
            done += work
            progress(done / total)
    finally:
        for _, future in queued:
            future.cancel()


def _take_turn(task: Iterator[int]) -> tuple[int, bool]:
    """The work done, and whether that was all."""
    done, deadline = 0, time.perf_counter() + TURN_SECONDS
    for work in task:
        done += work
        if time.perf_counter() > deadline:
            return done, False
    return done, True


def run_in_slices(work: Callable[[slice], Result], rows: int, cells_per_row: int) -> list[Result]:
    """`work` on consecutive slices of `range(rows)`, for a light pass over a matrix."""
    cells = rows * (cells_per_row + 1)
    slices = max(-(-cells // _SLICE_CELLS), min(THREADS, 8 * cells // _SLICE_CELLS), 1)
    step = max(-(-rows // slices), 1)
    return run_tasks(work, [slice(first, min(first + step, rows)) for first in range(0, rows, step)])
