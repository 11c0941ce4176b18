import multiprocessing
import threading
import time

import pytest

from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import THREADS, part_of, run_in_slices, run_in_turns, run_tasks


def test_results_come_in_task_order():
    assert run_tasks(lambda task: task * task, range(100)) == [task * task for task in range(100)]
    assert run_tasks(str, []) == []


def test_progress_is_told_on_the_callers_thread():
    told = []
    run_tasks(str, range(4), lambda share: told.append((share, threading.current_thread())))
    assert told == [(share, threading.current_thread()) for share in (0.25, 0.5, 0.75, 1)]


def test_steps_share_one_progress_bar():
    shares = []
    run_tasks(str, range(2), part_of(shares.append, 1, 4))
    assert shares == [0.375, 0.5]


def test_raising_from_progress_stops_the_job():
    started = []

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        run_tasks(started.append, range(1000 * THREADS), cancel)
    assert len(started) <= 2 * THREADS + 1


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda task: 1 / task, [2, 1, 0, 3])


def test_a_task_can_run_tasks_of_its_own():
    assert run_tasks(lambda n: sum(run_tasks(int, range(n))), [4] * 4 * THREADS) == [6] * 4 * THREADS


def test_a_short_job_gets_its_turn_during_a_long_one():
    under_way, short_job_done = threading.Event(), threading.Event()

    def slow(task):
        under_way.set()
        return short_job_done.wait(0.01)

    results = []
    long_job = threading.Thread(target=lambda: results.extend(run_tasks(slow, range(500 * THREADS))))
    long_job.start()
    under_way.wait()
    run_tasks(str, range(2))
    short_job_done.set()
    long_job.join()
    assert results[-1]


def test_long_tasks_take_turns_and_can_be_stopped_midway():
    steps, shares = [], []

    def endless(name):
        while True:
            steps.append(name)
            time.sleep(0.002)
            yield 1

    def watch(share):
        shares.append(share)
        if len(set(steps)) > THREADS:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run_in_turns([endless(name) for name in range(THREADS + 1)], 10**6, watch)
    assert shares == sorted(shares)


def test_one_objects_lazy_value_does_not_wait_for_anothers():
    both_inside = threading.Barrier(2, timeout=10)

    class Slow:
        @lazy
        def value(self):
            return both_inside.wait()

    first, second = Slow(), Slow()
    other = threading.Thread(target=lambda: first.value)
    other.start()
    own = second.value
    other.join()
    assert {own, first.value} == {0, 1}
    assert second.value == own


@pytest.mark.parametrize(("rows", "cells_per_row"), [(0, 5), (7, 0), (7, 10**9), (100_000, 30)])
def test_slices_cover_every_row_once(rows, cells_per_row):
    seen = []
    run_in_slices(lambda part: seen.extend(range(part.start, part.stop)), rows, cells_per_row)
    assert sorted(seen) == list(range(rows))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_working_threads():
    run_tasks(time.sleep, [0.01] * 2 * THREADS)
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(run_tasks, (str, [1, 2])).get(20) == ["1", "2"]
