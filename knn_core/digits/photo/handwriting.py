"""A picture of handwriting to bitmaps, line by line."""

import io
import threading
from typing import NamedTuple

import numpy as np
from PIL import Image

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.components import find_marks
from knn_core.digits.photo.grouping import Grouping, group_digits
from knn_core.digits.photo.ink import possible_inks
from knn_core.digits.photo.lines import line_slope, reading_order
from knn_core.digits.photo.marks import Mark, digit_height
from knn_core.digits.photo.pictures import open_picture
from knn_core.errors import InputError
from knn_core.runtime.parallel import THREADS

PREVIEW_SIDE = 1_000
# In likeness to writing: enough to try no other pen, and enough to prefer a less likely one.
CONVINCING, CLEARLY_BETTER = 0.15, 0.1
# A large picture takes a hundred megabytes while it is read, so visitors take turns.
_turn = threading.BoundedSemaphore(THREADS)


class Page(NamedTuple):
    """The digits of one picture, in reading order."""

    bitmaps: np.ndarray  # (digits, 32, 32)
    boxes: np.ndarray  # (digits, 4): left, top, right and bottom, as shares of the picture's sides
    line_lengths: tuple[int, ...]


def read_page(data: bytes, name: str, strangeness: Strangeness) -> Page:
    with _turn:
        digits, shape, _ = _best_grouping(data, name, strangeness)
    if not digits:
        raise _blank(name)
    slope = line_slope(digits)
    lines = reading_order(digits, slope)
    digits = [digit for line in lines for digit in line]
    boxes = np.array([(digit.left, digit.top, digit.right, digit.bottom) for digit in digits])
    return Page(
        _upright_bitmaps(digits, slope, strangeness), boxes / np.tile(shape[::-1], 2), tuple(map(len, lines))
    )


def read_character(data: bytes, name: str) -> np.ndarray | None:
    """The bitmap of a picture that shows one character, in however many pieces. None if it shows a row."""
    with _turn:
        marks = find_marks(next(possible_inks(open_picture(data, name))), name)
    if not marks:
        raise _blank(name)
    main = max(marks, key=lambda mark: mark.length)
    height = digit_height(marks)
    large = [mark for mark in marks if mark.size > 0.5 * height]
    if len(large) >= 3 and Mark.union([main, *large]).size > 3 * max(height, main.size):
        return None
    near = [mark for mark in marks if Mark.union([main, mark]).size < 1.5 * main.size + 2 * mark.size]
    return Mark.union(near).bitmap


def preview(data: bytes, name: str) -> bytes:
    """A small upright JPEG of the picture, without its metadata."""
    with _turn:
        picture, file = open_picture(data, name), io.BytesIO()
    picture.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), Image.Resampling.BILINEAR)
    picture.info.clear()
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()


def _best_grouping(data: bytes, name: str, strangeness: Strangeness) -> Grouping:
    """The digits under the first guess at the pen, unless they are poor and another is clearly better."""
    best = Grouping([], (), 0.0)
    for guess, ink in enumerate(possible_inks(open_picture(data, name))):
        if marks := find_marks(ink, name):
            grouping = group_digits(marks, ink, strangeness)
            if guess == 0 or grouping.likeness > best.likeness + CLEARLY_BETTER:
                best = grouping
        if best.likeness > CONVINCING:
            break
    return best


def _upright_bitmaps(digits: list[Mark], slope: float, strangeness: Strangeness) -> np.ndarray:
    """On sloping lines the sheet may be turned, or only the hand climbing. The examples say which."""
    bitmaps = np.array([digit.bitmap for digit in digits])
    if abs(slope) < 0.1:
        return bitmaps
    turned = np.array([digit.turned(np.degrees(np.arctan(slope))).bitmap for digit in digits])
    return turned if strangeness(turned).mean() < strangeness(bitmaps).mean() else bitmaps


def _blank(name: str) -> InputError:
    return InputError(f"{name} looks blank: no handwriting stands out from a plain background.")
