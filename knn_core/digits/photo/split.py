"""Splitting characters that touch, at the cuts that leave the pieces most like training examples."""

from itertools import combinations

import numpy as np

from knn_core.digits.photo.judge import GOOD, MOST_TRIALS, SHORTEST_CLEAR, Judge
from knn_core.digits.photo.marks import Mark

# Widths, in heights of the mark.
_NARROWEST_PAIR, _WIDEST_ROW = 0.7, 12
_NARROWEST_PIECE, _WIDEST_PIECE, _MEAN_PIECE = 0.1, 1.1, 0.42
_SHORTEST_PIECE = 0.6
_CUT_SLANTS = (-0.15, 0.1, 0.35)
_CUTS_PER_HEIGHT = 7
_TOO_WIDE = 0.5  # misfit to the training set's proportions
# The wider the mark, the less likely it is one character: at these aspects, pieces must be this much nearer.
_ASPECTS, _MARGINS = (0.7, 1.2, 1.8), (0.25, 0.1, -0.1)
_WIDEST_ALONE = 1.7  # a picture's only mark is far more often one character, up to this aspect
_WORST_PIECES = 1.0
# One poor piece spoils a cut. Any sliver looks like a 1, so each piece also has a price.
_POWER, _PRICE = 4, 0.15


def split_touching(marks: list[Mark], judge: Judge) -> list[Mark]:
    characters, trials = [], 0
    for mark in marks:
        if trials > MOST_TRIALS or not _may_be_several(mark, judge):
            characters.append(mark)
            continue
        cuttings = [_pieces(mark, slant) for slant in _CUT_SLANTS]
        pieces = [piece for cutting in cuttings for piece in cutting.values()]
        trials += len(pieces)
        judge.learn(pieces)
        most = max(2, mark.aspect / _MEAN_PIECE)
        cost, parts = min((_best_cut(cutting, most, judge) for cutting in cuttings), key=lambda cut: cut[0])
        # Width says nothing against a mark that is as wide as some character of the training set.
        aspect = mark.aspect if judge.misfit(mark) else min(mark.aspect, _ASPECTS[1])
        worst = GOOD if len(marks) == 1 and aspect < _WIDEST_ALONE else _WORST_PIECES
        is_better = cost < min(judge[mark] - np.interp(aspect, _ASPECTS, _MARGINS), worst)
        characters += parts if is_better else [mark]
    return characters


def _may_be_several(mark: Mark, judge: Judge) -> bool:
    if not _NARROWEST_PAIR < mark.aspect <= _WIDEST_ROW or mark.elongation < SHORTEST_CLEAR:
        return False
    return judge[mark] > GOOD or (mark.aspect > _WIDEST_PIECE and judge.misfit(mark) > _TOO_WIDE)


def _pieces(mark: Mark, slant: float) -> dict[tuple[int, int], Mark]:
    """Every stretch between two cuts that could be a character, by the numbers of its cuts."""
    rows, columns = np.indices(mark.mask.shape)
    along = columns + (slant * rows).astype(int)
    along -= along[mark.mask].min()
    ink = np.bincount(along[mark.mask])
    # One cut in each short stretch, where it crosses the least ink.
    step = max(2, mark.height // _CUTS_PER_HEIGHT)
    cuts = [
        0,
        *(at + int(ink[at : at + step].argmin()) for at in range(step, len(ink) - step, step)),
        len(ink),
    ]
    pieces = {}
    for (i, start), (j, stop) in combinations(enumerate(cuts), 2):
        if _NARROWEST_PIECE <= (stop - start) / mark.height <= _WIDEST_PIECE and stop - start < len(ink):
            mask = mark.mask & (along >= start) & (along < stop)
            if mask.any(axis=1).sum() > _SHORTEST_PIECE * mark.height:
                pieces[i, j if stop < len(ink) else -1] = Mark.trimmed(mark.top, mark.left, mask)
    return pieces


def _best_cut(pieces: dict[tuple[int, int], Mark], most: float, judge: Judge) -> tuple[float, list[Mark]]:
    """The mean distance of the best chain of pieces from the first cut to the last (-1), and the chain."""
    chains: dict[int, tuple[float, list[Mark]]] = {0: (0.0, [])}
    for (start, stop), piece in pieces.items():
        if start in chains:
            cost = chains[start][0] + judge[piece] ** _POWER + _PRICE
            if stop not in chains or cost < chains[stop][0]:
                chains[stop] = (cost, [*chains[start][1], piece])
    if -1 not in chains or len(chains[-1][1]) > most:
        return np.inf, []
    parts = chains[-1][1]
    return float(np.mean([judge[part] ** _POWER for part in parts]) ** (1 / _POWER)), parts
