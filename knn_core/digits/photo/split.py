"""Parting digits that touch, at the cuts that leave the most digit-like pieces."""

from itertools import combinations

import numpy as np

from knn_core.digits.photo.judge import MOST_TRIALS, Judge
from knn_core.digits.photo.marks import Mark

_CUT_SLANTS = (-0.15, 0.1, 0.35)


def part_touching(marks: list[Mark], judge: Judge) -> list[Mark]:
    digits, trials = [], 0
    for mark in marks:
        is_suspect = mark.width > 0.7 * mark.height and (judge[mark] > 0.8 or mark.width > 1.5 * mark.height)
        is_blot = mark.length < 5 * mark.stroke
        if not is_suspect or is_blot or trials > MOST_TRIALS or mark.width > 12 * mark.height:
            digits.append(mark)
            continue
        cuttings = [_pieces(mark, slant) for slant in _CUT_SLANTS]
        pieces = [piece for cutting in cuttings for piece in cutting.values()]
        trials += len(pieces)
        judge.learn(pieces)
        most = max(2, 2.4 * mark.width / mark.height)
        cost, parts = min((_best_cut(cutting, most, judge) for cutting in cuttings), key=lambda cut: cut[0])
        # The wider the mark, the less likely it is one digit.
        margin = np.interp(mark.width / mark.height, (0.7, 1.2, 1.8), (0.25, 0.1, -0.1))
        # A picture of one mark is far more often one digit, so there the parts must be good.
        worst = 0.8 if len(marks) == 1 and mark.width < 1.7 * mark.height else 1.0
        digits += parts if cost < min(judge[mark] - margin, worst) else [mark]
    return digits


def _pieces(mark: Mark, slant: float) -> dict[tuple[int, int], Mark]:
    """Every stretch between two cuts that could be a digit, by the numbers of its cuts."""
    rows, columns = np.indices(mark.mask.shape)
    along = columns + (slant * rows).astype(int)
    along -= along[mark.mask].min()
    ink = np.bincount(along[mark.mask])
    # One cut in each short stretch, where it crosses the least ink.
    step = max(2, mark.height // 7)
    cuts = [
        0,
        *(at + int(ink[at : at + step].argmin()) for at in range(step, len(ink) - step, step)),
        len(ink),
    ]
    pieces = {}
    for (i, start), (j, stop) in combinations(enumerate(cuts), 2):
        if 0.1 * mark.height <= stop - start <= 1.1 * mark.height and stop - start < len(ink):
            mask = mark.mask & (along >= start) & (along < stop)
            if mask.any(axis=1).sum() > 0.6 * mark.height:
                pieces[i, j if stop < len(ink) else -1] = Mark.trimmed(mark.top, mark.left, mask)
    return pieces


def _best_cut(pieces: dict[tuple[int, int], Mark], most: float, judge: Judge) -> tuple[float, list[Mark]]:
    """The mean distance of the best chain of pieces from the first cut to the last (-1), and the chain."""
    chains: dict[int, tuple[float, list[Mark]]] = {0: (0.0, [])}
    for (start, stop), piece in pieces.items():
        if start in chains:
            # Any sliver looks like a 1, so each piece has a price on top of its distance.
            cost = chains[start][0] + judge[piece] ** 4 + 0.15
            if stop not in chains or cost < chains[stop][0]:
                chains[stop] = (cost, [*chains[start][1], piece])
    if -1 not in chains or len(chains[-1][1]) > most:
        return np.inf, []
    parts = chains[-1][1]
    return float(np.mean([judge[part] ** 4 for part in parts]) ** 0.25), parts
