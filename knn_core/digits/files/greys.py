"""Small grey images, such as MNIST's, to bitmaps."""

import numpy as np

from knn_core.digits.bitmaps import SIDE
from knn_core.digits.framing import frame
from knn_core.digits.photo.filters import rim
from knn_core.digits.sets import ROW_BYTES, packed
from knn_core.runtime.parallel import Progress

SMALLEST_SIDE = 8
_FAINTEST_INK = 0.1  # of the usual darkest stroke
_SAMPLED = 500
_LARGEST = 1e30


def grey_bitmaps(greys: np.ndarray, rows: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Those of the rows of (images, height, width) that are not blank, and their packed bitmaps.

    The greys stay in their own type and are converted one image at a time, which keeps a large set small.
    """
    values, is_inked = np.zeros((len(rows), ROW_BYTES), np.uint8), np.zeros(len(rows), bool)
    if len(rows):
        paper, contrast = _tones(_bounded(greys[rows[:: len(rows) // _SAMPLED + 1]]))
    for done, row in enumerate(rows.tolist()):
        ink = ((_bounded(greys[row]) - paper) / contrast).clip(0, 1).astype(np.float32)
        if (darkest := ink.max()) > _FAINTEST_INK:
            # 32x32 zeros and ones are the book's format, and stay as they are.
            is_bitmap = ink.shape == (SIDE, SIDE) and np.isin(ink, (0, 1)).all()
            values[done], is_inked[done] = packed(ink > 0.5 if is_bitmap else frame(ink / darkest)), True
        progress(done / len(rows))
    return rows[is_inked], values[is_inked]


def _bounded(greys: np.ndarray) -> np.ndarray:
    return greys.astype(float).clip(-_LARGEST, _LARGEST) if greys.dtype.kind == "f" else greys.astype(float)


def _tones(sample: np.ndarray) -> tuple[float, float]:
    """The grey of the paper, and the step from it to full ink, whatever range and sign the file uses."""
    low, high = np.median(sample.min(axis=(1, 2))), np.median(sample.max(axis=(1, 2)))
    if low == high:
        low, high = sample.min(), sample.max()
    contrast = max(float(high - low), 1 / _LARGEST)
    is_white_paper = np.median(rim(sample.transpose(1, 2, 0))) > (low + high) / 2
    return (float(high), -contrast) if is_white_paper else (float(low), contrast)
