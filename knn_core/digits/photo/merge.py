"""Joining the pieces of one digit.

Layout alone cannot tell a 4 in two strokes from a 1 beside a 6. So each join is put to the training set, and
kept if the result lies nearer to a known example than its pieces do.
"""

from collections import defaultdict

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from knn_core.digits.photo.filters import highest
from knn_core.digits.photo.judge import MOST_TRIALS, Judge
from knn_core.digits.photo.marks import Mark, digit_height, typical

_CRUMB_GAPS = (3.0, 1.5)  # in stroke widths
_JOINING_ROUNDS = 5


def join_broken(marks: list[Mark], judge: Judge) -> list[Mark]:
    return _join_pieces(_join_crumbs(marks, judge), judge)


def _join_crumbs(marks: list[Mark], judge: Judge) -> list[Mark]:
    """Mend digits from a pen that skipped. No two of their many crumbs look like anything by themselves."""
    stroke = typical([mark.stroke for mark in marks], [mark.length for mark in marks])
    judge.learn(marks)
    whole = [mark for mark in marks if judge.is_good(mark)]
    tallest = 1.6 * digit_height(whole) if len(whole) >= 4 else np.inf
    for reach in _CRUMB_GAPS:
        clusters = [cluster for cluster in _clusters(marks, reach * stroke) if len(cluster) > 1]
        unions = {Mark.union(cluster): cluster for cluster in clusters}
        crumbled = [
            union
            for union, cluster in unions.items()
            if union.width < 1.4 * union.height
            and union.height < tallest
            and max(mark.length for mark in cluster) < 0.7 * union.length
        ]
        judge.learn([mark for union in crumbled for mark in (union, *unions[union])])
        mended = [union for union in crumbled if _are_crumbs(unions[union], union, judge)]
        used = {mark for union in mended for mark in unions[union]}
        marks = [mark for mark in marks if mark not in used] + mended
    return marks


def _are_crumbs(pieces: list[Mark], union: Mark, judge: Judge) -> bool:
    whole = [mark for mark in pieces if mark.height > 0.75 * union.height]
    digits = [mark for mark in pieces if judge.is_good(mark) and judge[mark] < judge[union]]
    return len(whole) < 2 and len(digits) < 2 and judge[union] < 1.05


def _clusters(marks: list[Mark], gap: float) -> list[list[Mark]]:
    """The marks, grouped so that each is within `gap` of another in its group."""
    if len(marks) == 1:
        return [marks]
    page = Mark.union(marks)
    numbers, _ = ndimage.label(highest(page.mask, int(gap) | 1))
    clusters = defaultdict(list)
    for mark in marks:
        clusters[numbers[mark.top - page.top, mark.left - page.left + mark.mask[0].argmax()]].append(mark)
    return list(clusters.values())


def _join_pieces(marks: list[Mark], judge: Judge) -> list[Mark]:
    tried: dict[tuple[Mark, Mark], Mark | None] = {}
    trials = 0
    for _ in range(_JOINING_ROUNDS):
        height = digit_height(marks)
        is_page = sum(mark.height > 0.7 * height for mark in marks) >= 4
        pairs = _close_pairs(marks, height, is_page)
        for pair in pairs:
            if pair not in tried and trials < MOST_TRIALS:
                tried[pair] = Mark.union(pair) if _gap(*pair) < _widest_gap(*pair, height) else None
                trials += 1
        unions = {pair: union for pair in pairs if (union := tried.get(pair))}
        judge.learn([*marks, *unions.values()])
        gains = {pair: _gain(*pair, union, height, judge) for pair, union in unions.items()}
        free = dict.fromkeys(marks)
        for first, second in sorted(gains, key=gains.__getitem__, reverse=True):
            if gains[first, second] > 0 and first in free and second in free:
                del free[first], free[second]
                free[unions[first, second]] = None
        if len(free) == len(marks):
            break
        marks = list(free)
    judge.learn(marks)
    return marks


def _close_pairs(marks: list[Mark], height: float, is_page: bool) -> list[tuple[Mark, Mark]]:
    """Pairs no larger together than a digit. Without a page to go by, a digit may be in halves."""
    centres = np.array([mark.centre for mark in marks])
    _, nearest = KDTree(centres).query(centres, range(1, min(len(marks), 7) + 1))
    pairs = []
    for i, j in sorted(
        {(min(i, j), max(i, j)) for i, row in enumerate(nearest.tolist()) for j in row if i != j}
    ):
        a, b = marks[i], marks[j]
        tall, wide = max(a.bottom, b.bottom) - min(a.top, b.top), max(a.right, b.right) - min(a.left, b.left)
        tallest = max(height, a.height, b.height) * (1.45 if is_page else 2.6)
        apart = max(wide - a.width - b.width, tall - a.height - b.height)
        if (
            tall <= tallest
            and wide <= max(1.5 * max(tall, 0.8 * height), a.width, b.width)
            and apart < _widest_gap(a, b, height)
        ):
            pairs.append((a, b))
    return pairs


def _widest_gap(a: Mark, b: Mark, height: float) -> float:
    is_whole = min(a.height, b.height) > 0.7 * height and _overlap(a, b) < 0.3
    return (0.15 if is_whole else 0.3) * max(height, a.height, b.height)


def _gap(a: Mark, b: Mark) -> float:
    """The shortest way from the ink of one to the ink of the other, near enough."""
    first, second = (np.argwhere(mark.mask) + np.array([mark.top, mark.left]) for mark in (a, b))
    first, second = first[:: len(first) // 150 + 1], second[:: len(second) // 150 + 1]
    return float(np.sqrt(np.square(first[:, None] - second).sum(axis=2).min()))


def _overlap(a: Mark, b: Mark) -> float:
    """The share of the narrower mark's columns that the other also covers."""
    return (min(a.right, b.right) - max(a.left, b.left)) / min(a.width, b.width)


def _gain(a: Mark, b: Mark, union: Mark, height: float, judge: Judge) -> float:
    """Above 0 if the two are better read as one digit."""
    small, large = sorted((a, b), key=lambda mark: mark.height)
    is_digit = any(map(judge.is_good, (a, b)))
    if judge.is_good(small) and large.stroke > 2.5 * small.stroke:  # not from the same pen
        return 0
    if large.height < 0.6 * height and not is_digit:  # both are fragments
        return 1.2 - judge[union]
    if small.height < 0.55 * large.height:  # a bar or a broken end, unless it spoils the digit
        is_part = _overlap(a, b) > 0.3 and small.length > 0.1 * large.length
        return judge[large] + (0.25 if is_part else 0.08) - judge[union]
    if union.height > 1.2 * large.height and _overlap(a, b) > 0.3:  # one above the other
        return max(judge[a], judge[b], 0.7) + 0.1 - judge[union]
    if small.is_straight and _overlap(a, b) > 0.1:  # the stem of a 4 or a 9
        return min(judge[large], 0.9) - judge[union]
    return min(max(judge[a], judge[b]) - 0.1, 0.85) - judge[union]
