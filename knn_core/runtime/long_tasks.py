"""Tasks that take seconds, run side by side on threads of their own so that the shared pool stays free."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from threading import Event

from knn_core.runtime.parallel import THREADS, Progress, Result, Task, in_pool, part_of

REPORT_SECONDS = 0.1


def run_long_tasks(
    work: Callable[[Task, Progress], Result], tasks: Sequence[Task], progress: Progress
) -> list[Result]:
    """As `run_tasks`. Each task reports its own progress, which is also where it can be stopped."""
    if len(tasks) == 1 or in_pool():
        return [work(task, part_of(progress, number, len(tasks))) for number, task in enumerate(tasks)]
    shares, stopped = [0.0] * len(tasks), Event()

    def run(number: int) -> Result:
        def report(share: float) -> None:
            if stopped.is_set():
                raise CancelledError
            shares[number] = share

        report(0.0)
        return work(tasks[number], report)

    with ThreadPoolExecutor(THREADS) as threads:
        try:
            futures = [threads.submit(run, number) for number in range(len(tasks))]
            while wait(futures, REPORT_SECONDS).not_done:
                progress(sum(shares) / len(tasks))
        finally:
            stopped.set()
    progress(1.0)
    return [future.result() for future in futures]
