"""The 32x32 bitmap that every digit becomes, and the book's text format for it."""

import re
from collections.abc import Callable

import numpy as np

from knn_core.errors import InputError
from knn_core.limits import CELLS

SIDE = 32
PIXELS = SIDE * SIDE
# Enough for a bitmap in UTF-32 with separators; a longer text file is something else.
LONGEST_TEXT = 40_000
_SEPARATORS = b' \t,;"\x1a'
_FEWEST_TABLE_COLUMNS = 64
_NUMBER = re.compile(rb"[\d.]+")
_UNKNOWN_KIND = "is not a text bitmap, a picture, a zip or one of MNIST's formats"

# From (n, 32, 32) bitmaps to the shape distance from each to its nearest training example.
Strangeness = Callable[[np.ndarray], np.ndarray]


def check_count(digits: int, name: str) -> None:
    """Each pixel counts as a cell."""
    if digits * PIXELS > CELLS.value:
        raise InputError(f"{name} is over the limit of {CELLS.value // PIXELS:,} digits.")


def looks_like_bitmap(data: bytes) -> bool:
    """Whether it was meant as one, unlike a README beside the bitmaps."""
    start = data[:LONGEST_TEXT].translate(None, _SEPARATORS + b"\0\r\n")
    return start.count(b"0") + start.count(b"1") > max(0.8 * len(start), SIDE)


def is_table(data: bytes) -> bool:
    """Whether it has lines of far more fields than a bitmap's."""
    lines = data[:LONGEST_TEXT].replace(b"\0", b"").splitlines()[:8]
    return any(len(line) > 100 and len(_NUMBER.findall(line)) >= _FEWEST_TABLE_COLUMNS for line in lines)


def parse_bitmap(data: bytes, name: str) -> np.ndarray:
    """(32, 32) uint8 from 32 lines of 32 zeros and ones. Blank lines and separators are passed over."""
    if len(data) > LONGEST_TEXT:
        raise InputError(f"{name} {_UNKNOWN_KIND}.")
    if not data.isascii() or b"\0" in data:
        data = _as_utf8(data, name)
    lines = data.translate(None, _SEPARATORS).splitlines()
    rows = [line for line in lines if line]
    cells = b"".join(rows)
    if len(rows) != SIDE or set(map(len, rows)) != {SIDE} or cells.translate(None, b"01"):
        raise InputError(_first_fault(lines, name))
    if b"1" not in cells:
        raise InputError(f"{name} is blank: the bitmap has no 1 in it.")
    return (np.frombuffer(cells, np.uint8) & 1).reshape(SIDE, SIDE)


def format_bitmap(bitmap: np.ndarray) -> bytes:
    return b"".join(row.tobytes() + b"\n" for row in bitmap + np.uint8(ord("0")))


def _as_utf8(data: bytes, name: str) -> bytes:
    from knn_core.tables import decode  # Arrow comes with it, and is slow to import

    try:
        return decode(data, name, None)[0].replace("\xa0".encode(), b" ")
    except InputError as error:
        raise InputError(f"{name} {_UNKNOWN_KIND}.") from error


def _first_fault(lines: list[bytes], name: str) -> str:
    for number, line in enumerate(lines, 1):
        if stray := line.translate(None, b"01"):
            character = stray.decode(errors="replace")[0]
            return f"{name}, line {number}: a bitmap holds only 0 and 1, not {character!r}."
        if len(line) not in (0, SIDE):
            return f"{name}, line {number}: a bitmap's line has {SIDE} characters, not {len(line)}."
    filled = [number for number, line in enumerate(lines, 1) if line]
    if not filled:
        return f"{name} is empty."
    place = filled[min(SIDE, len(filled) - 1)]
    return f"{name}, line {place}: a bitmap has {SIDE} lines, not {len(filled)}."
