"""The neighbour search beside its peers: fit and search together, warm, on all cores.

python -m benchmarks.search              the targets, then each method beside scikit-learn
python -m benchmarks.search cliffs       odd sizes and shapes
python -m benchmarks.search letters      a group, or the rows whose name contains a word

faiss brings an older OpenBLAS, which takes a CPU that it does not know for a very old one. If the first line
printed names a kernel older than the CPU, set OPENBLAS_CORETYPE (SkylakeX for AVX-512) to be fair to it.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.search_cases import GROUPS, Case
from benchmarks.search_peers import PEERS
from benchmarks.timing import print_table, race
from knn_core.runtime.parallel import THREADS
from knn_core.search import Index, warm_up

OURS = "ours"
IDLE_SECONDS = (
    0.05  # BLAS and OpenMP threads spin for a while after their work, which would slow the next runner
)


def search(rows: np.ndarray, queries: np.ndarray | None, k: int, metric: str) -> np.ndarray:
    return Index(rows, metric).nearest_rows(queries, k)[0]


def time_runners(runners: dict[str, Callable[[], np.ndarray]]) -> dict[str, float]:
    """Best times. A first round checks the distances, and drops the peers that are far behind."""
    answers: dict[str, np.ndarray] = {}

    def run(name: str) -> None:
        answers[name] = runners[name]()

    def timed(name: str, rounds: int) -> float:
        time.sleep(IDLE_SECONDS)
        return race({name: partial(run, name)}, rounds)[name]

    best = {name: timed(name, 1) for name in runners}
    for name, distances in answers.items():
        # faiss works in float32 on squares, so its small distances are only roughly right.
        slack = 3e-3 * max(1, answers[OURS].max()) if name.startswith("faiss") else 1e-6
        np.testing.assert_allclose(distances, answers[OURS], rtol=1e-6, atol=slack, err_msg=name)
    to_beat = min(seconds for name, seconds in best.items() if name != OURS)
    contenders = [name for name in runners if name == OURS or best[name] < max(2 * to_beat, 0.1)]
    for _ in range(1 if to_beat > 1 else 3):
        for name in contenders:
            best[name] = min(best[name], timed(name, 5 if best[name] < 0.02 else 1))
    return best


def measure(cases: list[Case]) -> Iterator[tuple[str, ...]]:
    for case in cases:
        if (data := case.make()) is None:
            continue
        job = (*data, case.k, case.metric)
        runners = {name: PEERS[name](*job) for name in case.peers}
        runners[OURS] = partial(search, *job)
        seconds = time_runners(runners)
        ours, peer = seconds.pop(OURS), min(seconds, key=seconds.__getitem__)
        times = f"{ours * 1000:,.1f} ms", peer, f"{seconds[peer] * 1000:,.1f} ms"
        yield case.name, *times, f"{seconds[peer] / ours:.2f}x", f"{case.target:g}x"


def main() -> None:
    warm_up()
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(f"{THREADS} threads; BLAS kernels: {', '.join(sorted(kernels))}\n")
    every_case = [case for group in GROUPS.values() for case in group]
    for word in sys.argv[1:] or ["targets", "methods"]:
        cases = GROUPS.get(word) or [case for case in every_case if word in case.name]
        print_table(("work", OURS, "fastest peer", "its time", "ratio", "target"), measure(cases))


if __name__ == "__main__":
    main()
