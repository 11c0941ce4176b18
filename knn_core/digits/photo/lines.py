"""Reading order: lines from top to bottom, each from left to right, and the spaces in them."""

import numpy as np
from scipy.spatial import KDTree

from knn_core.digits.photo.marks import Mark, writing_size

# Lengths are in sizes of the writing.
_OFF_LINE = 0.65
_STEEPEST = 0.6  # about 30 degrees
_FARTHEST_NEIGHBOUR = 4
_DOWN_WEIGHT = 1.5  # so that a character's nearest neighbours are those in its own line
_IN_LINES = 0.7  # neighbours side by side, for each character: with fewer they are scattered
_NARROWEST = 0.5  # a 1 is given the room of any other character
# A gap is a space if it is this wide, or fairly wide and this many times the page's narrow gaps.
_WIDE_GAP, _FAIR_GAP, _TIMES_NARROW = 1.05, 0.55, 2
_NARROW_QUANTILE = 0.35


def reading_order(characters: list[Mark], slope: float) -> list[list[Mark]]:
    centres = np.array([mark.centre for mark in characters])
    sizes = np.array([mark.size for mark in characters])
    levels = centres[:, 1] - slope * centres[:, 0]
    lines: list[list[int]] = []
    # Where each line has got to and how tall it is there, so that one which bends is still followed.
    line_levels, line_sizes = np.zeros(len(characters)), np.zeros(len(characters))
    for number in np.argsort(centres[:, 0] + slope * centres[:, 1]).tolist():
        misses = np.abs(line_levels[: len(lines)] - levels[number])
        misses /= np.maximum(line_sizes[: len(lines)], sizes[number])
        if lines and misses.min() < _OFF_LINE:
            line = int(misses.argmin())
            lines[line].append(number)
        else:
            line = len(lines)
            lines.append([number])
        line_levels[line], line_sizes[line] = levels[lines[line][-2:]].mean(), sizes[lines[line][-2:]].mean()
    lines.sort(key=lambda line: levels[line].mean())
    return [[characters[number] for number in line] for line in lines]


def line_slope(characters: list[Mark]) -> float:
    """The slope of the lines, from the steps between characters that stand side by side."""
    centres = np.array([mark.centre for mark in characters])
    if len(centres) < 3:
        return 0.0
    stretched = centres * [1, _DOWN_WEIGHT]
    _, nearest = KDTree(stretched).query(stretched, [2, 3])
    across, down = (centres[nearest] - centres[:, None]).reshape(-1, 2).T
    beside = np.abs(down) < _STEEPEST * np.abs(across)
    beside &= np.abs(across) < _FARTHEST_NEIGHBOUR * writing_size(characters)
    if beside.sum() < _IN_LINES * len(centres):
        return 0.0
    return float(np.median(down[beside] / across[beside]))


def spaces_before(lines: list[list[Mark]]) -> np.ndarray:
    """For each character in reading order, whether it stands apart from the one before it on its line."""
    gaps = np.concatenate([np.r_[np.nan, _gaps(line)] for line in lines])
    if np.isnan(gaps).all():
        return np.zeros(len(gaps), bool)
    narrow = np.nanquantile(gaps, _NARROW_QUANTILE, method="lower")
    return gaps > np.clip(_TIMES_NARROW * narrow, _FAIR_GAP, _WIDE_GAP)


def _gaps(line: list[Mark]) -> np.ndarray:
    size = writing_size(line)
    widths = np.maximum([mark.width / size for mark in line], _NARROWEST)
    return np.diff([mark.centre[0] / size for mark in line]) - (widths[1:] + widths[:-1]) / 2
