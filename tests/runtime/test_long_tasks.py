import time

import pytest

from knn_core.runtime.long_tasks import run_long_tasks
from knn_core.runtime.parallel import in_pool, no_progress, run_tasks


def test_results_come_in_order_from_outside_the_pool():
    shares = []
    results = run_long_tasks(lambda task, _: (task, in_pool()), range(5), shares.append)
    assert results == [(task, False) for task in range(5)]
    assert shares[-1] == 1


def test_workers_of_the_pool_do_not_wait_for_themselves():
    def nested(task, _):
        return sum(run_tasks(abs, [task, -1]))

    assert run_tasks(lambda _: run_long_tasks(nested, [1, 2], no_progress), range(9)) == [[2, 3]] * 9


def test_raising_from_progress_stops_the_tasks():
    def endless(_, progress):
        while True:
            progress(0.5)
            time.sleep(0.01)

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_long_tasks(endless, range(3), stop)
