"""Merging the pieces of a character whose strokes should have met.

Layout alone cannot tell a 4 in two strokes from a 1 beside a 6. So each merge is put to the training set, and
kept if the result lies nearer to a known example than its pieces do.
"""

from collections import defaultdict

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from knn_core.digits.photo.filters import highest
from knn_core.digits.photo.judge import MOST_TRIALS, Judge
from knn_core.digits.photo.marks import Mark, pen_width, writing_height

_PAGE = 4  # this many whole characters show how tall the writing is

# Crumbs, from a pen that skipped.
_CRUMB_GAPS = (3.0, 1.5)  # in stroke widths
_CRUMBLED_ASPECT, _CRUMBLED_HEIGHT = 1.4, 1.6  # at most; the second in heights of the writing
_LONGEST_CRUMB, _TALLEST_CRUMB = 0.7, 0.75  # shares of the whole
_CRUMBLED_DISTANCE = 1.05

# Pairs. Lengths are in heights of the writing.
_ROUNDS, _NEIGHBOURS = 5, 7
_WHOLE, _FRAGMENT = 0.7, 0.6  # a mark's height: above the first, or below the second
_TALLEST_ON_PAGE, _TALLEST_ALONE = 1.45, 2.6
_WIDEST_ASPECT, _LEAST_HEIGHT = 1.5, 0.8
_GAP_BETWEEN_WHOLES, _GAP_TO_PIECE = 0.15, 0.3
_GAP_SAMPLES = 150  # pixels of each mark
_ABOVE, _LEANING = 0.3, 0.1  # shares of columns in common
_OTHER_PEN = 2.5  # times as broad
_BAR_HEIGHT, _BAR_LENGTH = 0.55, 0.1  # shares of the larger piece: at most, and at least
_STACKED_HEIGHT = 1.2  # times the larger piece

# The shape distance that a union must beat, or its allowance over a piece's, by the kind of pair.
_FRAGMENTS_DISTANCE = 1.2
_BAR_ALLOWANCE, _SPECK_ALLOWANCE = 0.25, 0.08
_STACKED_DISTANCE, _STACKED_ALLOWANCE = 0.7, 0.1
_STEM_DISTANCE = 0.9
_BESIDE_DISTANCE, _BESIDE_ALLOWANCE = 0.85, -0.1


def merge_broken(marks: list[Mark], judge: Judge) -> list[Mark]:
    return _merge_pairs(_merge_crumbs(marks, judge), judge)


def _merge_crumbs(marks: list[Mark], judge: Judge) -> list[Mark]:
    """Mend characters from a pen that skipped. No two of their crumbs look like anything by themselves."""
    stroke = pen_width(marks)
    judge.learn(marks)
    whole = [mark for mark in marks if judge.is_good(mark)]
    tallest = _CRUMBLED_HEIGHT * writing_height(whole) if len(whole) >= _PAGE else np.inf
    for reach in _CRUMB_GAPS:
        clusters = [cluster for cluster in _clusters(marks, reach * stroke) if len(cluster) > 1]
        unions = {Mark.union(cluster): cluster for cluster in clusters}
        crumbled = [
            union
            for union, cluster in unions.items()
            if union.aspect < _CRUMBLED_ASPECT
            and union.height < tallest
            and max(mark.length for mark in cluster) < _LONGEST_CRUMB * union.length
        ]
        judge.learn([mark for union in crumbled for mark in (union, *unions[union])])
        mended = [union for union in crumbled if _are_crumbs(unions[union], union, judge)]
        used = {mark for union in mended for mark in unions[union]}
        marks = [mark for mark in marks if mark not in used] + mended
    return marks


def _are_crumbs(pieces: list[Mark], union: Mark, judge: Judge) -> bool:
    whole = [mark for mark in pieces if mark.height > _TALLEST_CRUMB * union.height]
    characters = [mark for mark in pieces if judge.is_good(mark) and judge[mark] < judge[union]]
    return len(whole) < 2 and len(characters) < 2 and judge[union] < _CRUMBLED_DISTANCE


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


def _merge_pairs(marks: list[Mark], judge: Judge) -> list[Mark]:
    tried: dict[tuple[Mark, Mark], Mark | None] = {}
    for _ in range(_ROUNDS):
        height = writing_height(marks)
        pairs = _close_pairs(marks, height)
        for pair in pairs:
            if pair not in tried and len(tried) < MOST_TRIALS:
                tried[pair] = Mark.union(pair) if _gap(*pair) < _widest_gap(*pair, height) else None
        unions = {pair: union for pair in pairs if (union := tried.get(pair))}
        judge.learn([*marks, *unions.values()])
        gains = {
            pair: _distance_to_beat(*pair, union, height, judge) - judge[union]
            for pair, union in unions.items()
        }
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


def _close_pairs(marks: list[Mark], height: float) -> list[tuple[Mark, Mark]]:
    """Pairs no larger together than a character. Without a page to go by, one may be in halves."""
    is_page = sum(mark.height > _WHOLE * height for mark in marks) >= _PAGE
    centres = np.array([mark.centre for mark in marks])
    _, nearest = KDTree(centres).query(centres, range(1, min(len(marks), _NEIGHBOURS) + 1))
    pairs = []
    for i, j in sorted(
        {(min(i, j), max(i, j)) for i, row in enumerate(nearest.tolist()) for j in row if i != j}
    ):
        a, b = marks[i], marks[j]
        tall, wide = max(a.bottom, b.bottom) - min(a.top, b.top), max(a.right, b.right) - min(a.left, b.left)
        tallest = max(height, a.height, b.height) * (_TALLEST_ON_PAGE if is_page else _TALLEST_ALONE)
        widest = max(_WIDEST_ASPECT * max(tall, _LEAST_HEIGHT * height), a.width, b.width)
        apart = max(wide - a.width - b.width, tall - a.height - b.height)
        if tall <= tallest and wide <= widest and apart < _widest_gap(a, b, height):
            pairs.append((a, b))
    return pairs


def _widest_gap(a: Mark, b: Mark, height: float) -> float:
    are_whole = min(a.height, b.height) > _WHOLE * height and _overlap(a, b) < _ABOVE
    return (_GAP_BETWEEN_WHOLES if are_whole else _GAP_TO_PIECE) * max(height, a.height, b.height)


def _gap(a: Mark, b: Mark) -> float:
    """The shortest way from the ink of one to the ink of the other, near enough."""
    first, second = (
        np.argwhere(mark.mask)[:: mark.area // _GAP_SAMPLES + 1] + np.array([mark.top, mark.left])
        for mark in (a, b)
    )
    return float(np.sqrt(np.square(first[:, None] - second).sum(axis=2).min()))


def _overlap(a: Mark, b: Mark) -> float:
    """The share of the narrower mark's columns that the other also covers."""
    return (min(a.right, b.right) - max(a.left, b.left)) / min(a.width, b.width)


def _distance_to_beat(a: Mark, b: Mark, union: Mark, height: float, judge: Judge) -> float:
    """The two are one character if their union is nearer than this to an example."""
    small, large = sorted((a, b), key=lambda mark: mark.height)
    if judge.is_good(small) and large.stroke > _OTHER_PEN * small.stroke:
        return 0
    if large.height < _FRAGMENT * height and not any(map(judge.is_good, (a, b))):
        return _FRAGMENTS_DISTANCE
    if small.height < _BAR_HEIGHT * large.height:  # a bar or a broken end, unless it spoils the character
        is_bar = _overlap(a, b) > _ABOVE and small.length > _BAR_LENGTH * large.length
        return judge[large] + (_BAR_ALLOWANCE if is_bar else _SPECK_ALLOWANCE)
    if union.height > _STACKED_HEIGHT * large.height and _overlap(a, b) > _ABOVE:
        return max(judge[a], judge[b], _STACKED_DISTANCE) + _STACKED_ALLOWANCE
    if small.is_straight and _overlap(a, b) > _LEANING:  # the stem of a 4 or a 9
        return min(judge[large], _STEM_DISTANCE)
    return min(max(judge[a], judge[b]) + _BESIDE_ALLOWANCE, _BESIDE_DISTANCE)
