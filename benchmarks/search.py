"""KNNClassifier beside other libraries: fit and predict together, warm, on all cores, held to AVX2.

python -m benchmarks.search              the main cases
python -m benchmarks.search few          a fit for a few queries
python -m benchmarks.search shapes       odd sizes and shapes
python -m benchmarks.search letters      any group, or the rows whose name contains a word

Add --native to use all that the CPU has. Then, if the first line printed names a BLAS kernel older than the
CPU, set OPENBLAS_CORETYPE (SkylakeX for AVX-512) to be fair to faiss.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import faiss
import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.avx2 import hold_to_avx2
from benchmarks.search_cases import GROUPS, Case
from benchmarks.search_peers import PEERS, Runner
from benchmarks.timing import best_of, print_table
from knn_core import KNNClassifier
from knn_core.runtime.parallel import THREADS
from knn_core.search import warm_up

OURS = "ours"
WORDS = np.array(["setosa", "versicolor", "virginica"])
# BLAS and OpenMP threads spin for a while after their work, which would slow the next runner.
IDLE_SECONDS = 0.05


def classify(case: Case, rows: np.ndarray, labels: np.ndarray, queries: np.ndarray | None) -> np.ndarray:
    return KNNClassifier(case.k, case.metric).fit(rows, labels).predict(queries)


def classify_with(peer: Runner, codes: np.ndarray, found: list[np.ndarray]) -> np.ndarray:
    """The least that a peer's user must add: a count of the votes, on labels that are already coded."""
    distances, neighbours = peer()
    found[:] = [distances]
    ballots = codes[neighbours] + len(WORDS) * np.arange(len(neighbours))[:, None]
    votes = np.bincount(ballots.ravel(), minlength=len(WORDS) * len(neighbours))
    return WORDS[votes.reshape(-1, len(WORDS)).argmax(axis=1)]


def time_runners(runners: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Best times. A first round drops the peers that are far behind."""

    def timed(name: str, rounds: int) -> float:
        time.sleep(IDLE_SECONDS)
        return best_of(runners[name], rounds)

    best = {name: timed(name, 1) for name in runners}
    to_beat = min(seconds for name, seconds in best.items() if name != OURS)
    contenders = [name for name in runners if name == OURS or best[name] < max(1.3 * to_beat, 0.02)]
    for _ in range(1 if to_beat > 0.5 else 3):
        for name in contenders:
            best[name] = min(best[name], timed(name, 5 if best[name] < 0.02 else 1))
    return best


def measure(cases: list[Case]) -> Iterator[tuple[str, ...]]:
    for case in cases:
        if (data := case.make()) is None:
            continue
        rows, queries = data
        codes = np.random.default_rng(0).integers(0, len(WORDS), len(rows))
        found: dict[str, list[np.ndarray]] = {name: [] for name in case.peers}
        runners: dict[str, Callable[[], object]] = {
            name: partial(classify_with, PEERS[name](*data, case.k, case.metric), codes, found[name])
            for name in case.peers
        }
        seconds = time_runners(runners | {OURS: partial(classify, case, rows, WORDS[codes], queries)})

        truth = KNNClassifier(case.k, case.metric).fit(rows, codes).kneighbors(queries)[0]
        for name, (distances,) in found.items():
            # faiss works in float32 on squares, so its small distances are only roughly right.
            slack = 3e-3 * max(1, truth.max()) if name.startswith("faiss") else 1e-6
            np.testing.assert_allclose(distances, truth, rtol=1e-6, atol=slack, err_msg=name)
        ours, peer = seconds.pop(OURS), min(seconds, key=seconds.__getitem__)
        times = f"{ours * 1000:,.1f} ms", peer, f"{seconds[peer] * 1000:,.1f} ms"
        yield case.name, *times, f"{seconds[peer] / ours:.2f}x"


def main() -> None:
    hold_to_avx2()
    warm_up()
    KNNClassifier().fit(np.eye(3), WORDS).predict(None)
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"{THREADS} threads; BLAS: {', '.join(sorted(kernels))}; faiss: {faiss.SIMDConfig.get_level_name()}\n"
    )
    every_case = [case for group in GROUPS.values() for case in group]
    for word in sys.argv[1:] or ["main"]:
        cases = GROUPS.get(word) or [case for case in every_case if word in case.name]
        print_table(("work", OURS, "fastest peer", "its time", "ratio"), measure(cases))


if __name__ == "__main__":
    main()
