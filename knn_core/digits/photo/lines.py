"""Reading order: lines from top to bottom, each from left to right."""

import numpy as np
from scipy.spatial import KDTree

from knn_core.digits.photo.marks import Mark, digit_height

_STEEPEST = 0.6  # about 30 degrees


def reading_order(digits: list[Mark], slope: float) -> list[list[Mark]]:
    centres = np.array([digit.centre for digit in digits])
    heights = np.array([digit.height for digit in digits])
    levels = centres[:, 1] - slope * centres[:, 0]
    lines: list[list[int]] = []
    # Where each line has got to and how tall it is there, so that one which bends is still followed.
    line_levels, line_heights = np.zeros(len(digits)), np.zeros(len(digits))
    for digit in np.argsort(centres[:, 0] + slope * centres[:, 1]).tolist():
        misses = np.abs(line_levels[: len(lines)] - levels[digit]) / np.maximum(
            line_heights[: len(lines)], heights[digit]
        )
        if lines and misses.min() < 0.65:
            line = int(misses.argmin())
            lines[line].append(digit)
        else:
            line = len(lines)
            lines.append([digit])
        line_levels[line], line_heights[line] = (
            levels[lines[line][-2:]].mean(),
            heights[lines[line][-2:]].mean(),
        )
    lines.sort(key=lambda line: levels[line].mean())
    return [[digits[digit] for digit in line] for line in lines]


def line_slope(digits: list[Mark]) -> float:
    """The slope of the lines, from the steps between digits that stand side by side."""
    centres, height = np.array([digit.centre for digit in digits]), digit_height(digits)
    if len(centres) < 3:
        return 0.0
    _, nearest = KDTree(centres * [1, 1.5]).query(centres * [1, 1.5], min(len(centres), 3))
    across, down = (centres[nearest[:, 1:]] - centres[:, None]).reshape(-1, 2).T
    beside = (np.abs(down) < _STEEPEST * np.abs(across)) & (np.abs(across) < 4 * height)
    if beside.sum() < 0.7 * len(centres):
        return 0.0
    return float(np.median(down[beside] / across[beside]))
