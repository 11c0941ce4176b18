"""Taking the printed lines out of ruled and squared paper, also where the sheet curls or is seen aslant."""

import numpy as np

from knn_core.digits.photo.filters import running

_STEP = 3  # a line may rise or fall by one pixel in this many: up to 18 degrees
_THICKEST = 13
_FEWEST_LINES = 3
# A line crosses this share of the picture's longer side, or else this share of its width.
_SPAN, _SPAN_OF_WIDTH = 0.45, 0.8
_WIDE_PICTURE, _SINGLE_SPAN = 1.2, 0.7  # a line by itself counts in a picture this wide, across this share
_HALO, _DARKEST_PERCENTILE = 0.22, 99.5  # the share of the darkest ink's contrast that surrounds it
_CREST_FLOOR, _CREST_WINDOW = 0.7, 5
_COUNT_PERCENTILE = 70  # of the columns, by how many lines they cross
_THIN = 30  # the picture's width over a line's thickness, at least
_LONGEST_PEN_STROKE = 100  # in its own thicknesses
_FAINT, _PEN_PERCENTILE = 0.85, 99  # a faint line has less than this share of the pen's contrast
_SHORTEST_SHARE, _SHORTEST_PIXELS = 1 / 8, 40  # of a faint line's stretch
_BRANCH_WINDOW, _BRANCH_SLACK = 31, 3 * _STEP
_AS_FAINT = 1.4  # times the lines' contrast


def without_ruling(contrast: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The contrast less that of thin lines which cross most of the picture."""
    height, width = contrast.shape
    # The halo around dark writing would link its digits into a line. Lines that faint do no harm.
    floor = np.maximum(floor, np.uint8(_HALO * np.percentile(contrast[::2, ::2], _DARKEST_PERCENTILE)))
    shortest = min(_SPAN * max(height, width), _SPAN_OF_WIDTH * width)
    across, count = _lines(contrast, floor, shortest, may_be_single=width > _WIDE_PICTURE * height)
    if not count:
        return contrast
    cleaned = _erase(contrast, across)
    if count > 1:
        down, count = _lines(np.ascontiguousarray(contrast.T), floor.T, _SPAN * height, may_be_single=True)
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
    crests = narrow > floor * np.float32(_CREST_FLOOR)
    crests &= narrow > running(np.maximum, narrow, _CREST_WINDOW, 0) // 2
    # Digits that stand on a line hide it for a stretch, so a path may pass through any ink.
    lengths = _path_lengths(crests, crests | (contrast > floor))
    longest = crests & (lengths > shortest)
    crossings = (longest[1:] & ~longest[:-1]).sum(axis=0)
    count = int(np.percentile(crossings, _COUNT_PERCENTILE))
    is_thin = longest.sum() < crossings.sum() * width / _THIN
    spans_all = may_be_single and np.count_nonzero(crossings) > _SINGLE_SPAN * width
    if not is_thin or _are_pen_strokes(longest, crossings) or not (count >= _FEWEST_LINES or spans_all):
        return longest, 0
    darkness = np.median(running(np.maximum, contrast, 3, 0)[longest])
    # Faint lines may be broken, so short stretches count. With dark ones a digit's bar would go too.
    if count >= _FEWEST_LINES and darkness < _FAINT * np.percentile(contrast[crests], _PEN_PERCENTILE):
        longest = crests & (
            lengths > max(_SHORTEST_SHARE * width, _SHORTEST_PIXELS, 2 * len(contrast) / count)
        )
    else:  # a digit's foot that branches off a line ends sooner than the line does
        longest &= lengths >= running(np.maximum, lengths, _BRANCH_WINDOW, 0) - _BRANCH_SLACK
    # Only what is about as faint as a line goes, so a darker stroke along a line is left.
    return running(np.maximum, longest, _CREST_WINDOW, 0) & (contrast <= _AS_FAINT * darkness), count


def _are_pen_strokes(lines: np.ndarray, crossings: np.ndarray) -> bool:
    """Whether they end inside the picture, and are short for their thickness, as in a close-up of 三."""
    if crossings[:_STEP].any() or crossings[-_STEP:].any():
        return False
    return bool(np.count_nonzero(crossings) < _LONGEST_PEN_STROKE * lines.sum() / crossings.sum())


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
