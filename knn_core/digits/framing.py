"""One digit's ink, of any size and from any pen, to a 32x32 bitmap."""

import numpy as np
from PIL import Image

from knn_core.digits.bitmaps import SIDE

# Thinner strokes are widened to this many of the bitmap's pixels, so that a ballpoint looks like a felt pen.
THINNEST_STROKE = 3.8
# But a character of many strokes is widened only until it inks this share, or they would run together.
_MOST_INK = 0.5
# Strokes are widened on a grid this much finer than the bitmap.
_FINE = 3


def stroke_width(mask: np.ndarray) -> float:
    """The mean width of the strokes in a boolean image: twice their area over their outline."""
    area = np.count_nonzero(mask)
    edges = 4 * area - 2 * (
        np.count_nonzero(mask[1:] & mask[:-1]) + np.count_nonzero(mask[:, 1:] & mask[:, :-1])
    )
    # Counting pixel edges overstates a curved outline by 4/pi.
    return 2 * area / max(edges * np.pi / 4, 1)


def frame(ink: np.ndarray) -> np.ndarray:
    """(32, 32) uint8 that the digit fills, from an image of 0 to 1 that is above a half on the strokes."""
    mask = ink > 0.5
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    height, width = rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0]
    centre = (columns[0] + width / 2, rows[0] + height / 2)
    side = max(height, width)
    stroke = stroke_width(mask) * SIDE / side
    length = np.count_nonzero(mask) * (SIDE / side) ** 2 / stroke
    wanted = min(THINNEST_STROKE, _MOST_INK * SIDE**2 / length)
    if stroke >= wanted:
        return (_square(ink, centre, side, SIDE) > 0.5).astype(np.uint8)

    growth = (wanted - stroke) / 2
    fine = _square(ink, centre, side * SIDE / (SIDE - 2 * growth), SIDE * _FINE)
    # A hairline comes out of the shrinking paler than a half.
    strokes = fine >= min(0.5, 0.4 * stroke * _FINE, fine.max())
    widened = _widen(strokes, growth * _FINE + 0.25)
    return (np.asarray(Image.fromarray(widened * np.uint8(255)).reduce(_FINE)) > 127).astype(np.uint8)


def _widen(mask: np.ndarray, radius: float) -> np.ndarray:
    """Everything within `radius` of the mask: a disc, laid down row by row from its tips inwards."""
    widened, row, reach = np.zeros_like(mask), mask.copy(), 0
    for down in range(int(radius), -1, -1):
        while (reach + 1) ** 2 + down**2 <= radius**2:
            reach += 1
            row[:, reach:] |= mask[:, :-reach]
            row[:, :-reach] |= mask[:, reach:]
        widened[down:] |= row[: len(mask) - down]
        widened[: len(mask) - down] |= row[down:]
    return widened


def _square(ink: np.ndarray, centre: tuple[float, float], side: float, size: int) -> np.ndarray:
    """The square around `centre` (x, y), which may reach past the image, scaled to (size, size)."""
    left, top = centre[0] - side / 2, centre[1] - side / 2
    x, y, reach = int(left) - 2, int(top) - 2, int(side) + 6
    cut = Image.fromarray(ink.astype(np.float32)).crop((x, y, x + reach, y + reach))
    box = (left - x, top - y, left - x + side, top - y + side)
    return np.asarray(cut.resize((size, size), Image.Resampling.BICUBIC, box))
