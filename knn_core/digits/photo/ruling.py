"""Taking the printed lines out of ruled and squared paper, also where the sheet curls or is seen aslant."""

import numpy as np

from knn_core.digits.photo.filters import running

_STEP = 3  # a line may rise or fall by one pixel in this many: up to 18 degrees
_THICKEST = 13
_FEWEST_LINES = 3


def without_ruling(contrast: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The contrast less that of thin lines which cross most of the picture."""
    height, width = contrast.shape
    # The halo around dark writing would link its digits into a line. Lines that faint do no harm.
    floor = np.maximum(floor, np.uint8(0.22 * np.percentile(contrast[::2, ::2], 99.5)))
    across, count = _lines(
        contrast, floor, min(0.45 * max(height, width), 0.8 * width), may_be_single=width > 1.2 * height
    )
    if not count:
        return contrast
    cleaned = _erase(contrast, across)
    if count > 1:
        down, count = _lines(np.ascontiguousarray(contrast.T), floor.T, 0.45 * height, may_be_single=True)
        if count:
            return np.minimum(cleaned, _erase(contrast.T, down).T)
    return cleaned


def _erase(contrast: np.ndarray, lines: np.ndarray) -> np.ndarray:
    # A stroke that goes in at one side of a line and comes out at the other is whole again.
    bridged = running(np.minimum, running(np.maximum, contrast * ~lines, _THICKEST, 0), _THICKEST, 0)
    return np.minimum(bridged, contrast)


def _lines(
    contrast: np.ndarray, floor: np.ndarray, shortest: float, may_be_single: bool
) -> tuple[np.ndarray, int]:
    """The pixels of the lines that run roughly left to right, and how many lines there are."""
    width = contrast.shape[1]
    narrow = contrast - running(np.maximum, running(np.minimum, contrast, _THICKEST, 0), _THICKEST, 0)
    crests = (narrow > floor * np.float32(0.7)) & (narrow > running(np.maximum, narrow, 5, 0) // 2)
    # Digits that stand on a line hide it for a stretch, so a path may pass through any ink.
    lengths = _path_lengths(crests, crests | (contrast > floor))
    longest = crests & (lengths > shortest)
    crossings = (longest[1:] & ~longest[:-1]).sum(axis=0)
    count = int(np.percentile(crossings, 70))
    is_thin = longest.sum() < crossings.sum() * width / 30
    spans_all = may_be_single and np.count_nonzero(crossings) > 0.7 * width
    if not is_thin or not (count >= _FEWEST_LINES or spans_all):
        return longest, 0
    darkness = np.percentile(running(np.maximum, contrast, 3, 0)[longest], 50)
    # Faint lines may be broken, so short stretches count. With dark ones a digit's bar would go too.
    if count >= _FEWEST_LINES and darkness < 0.85 * np.percentile(contrast[crests], 99):
        longest = crests & (lengths > max(width / 8, 40, 2 * len(contrast) / count))
    else:  # a digit's foot that branches off a line ends sooner than the line does
        longest &= lengths >= running(np.maximum, lengths, 31, 0) - 3 * _STEP
    # Only what is about as faint as a line goes, so a darker stroke along a line is left.
    return running(np.maximum, longest, 5, 0) & (contrast <= 1.4 * darkness), count


def _path_lengths(counted: np.ndarray, passable: np.ndarray) -> np.ndarray:
    """For each pixel, the most counted pixels on any gently sloping path of passable ones through it."""
    gains, is_open = (
        np.ascontiguousarray(running(np.maximum, mask, _STEP, 1)[:, ::_STEP].T)
        for mask in (counted, passable)
    )
    rightwards, leftwards = _path_ends(gains, is_open), _path_ends(gains[::-1], is_open[::-1])[::-1]
    return (_STEP * (rightwards + leftwards - gains)).T.repeat(_STEP, axis=1)[:, : counted.shape[1]]


def _path_ends(gains: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """(steps, rows): the gain of the best path that ends at each place."""
    best = np.zeros((len(gains) + 1, gains.shape[1] + 2), np.int16)
    for step, before in enumerate(best[:-1]):
        reached = np.maximum(np.maximum(before[:-2], before[2:]), before[1:-1])
        best[step + 1, 1:-1] = (reached + gains[step]) * is_open[step]
    return best[1:, 1:-1]
