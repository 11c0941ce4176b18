"""MNIST-style tables: one digit to a row, as a label and a square of grey values."""

import re
from dataclasses import replace
from math import isqrt

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import check_count
from knn_core.digits.files.greys import SMALLEST_SIDE, grey_bitmaps
from knn_core.digits.sets import packed_set
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress
from knn_core.tables import Cells, Parsed, parse
from knn_core.wording import name_lines, quote

_LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y")
_ID_NAMES = ("", "id", "index", "imageid")


def read_pixel_table(data: bytes, name: str, progress: Progress) -> tuple[Dataset, list[str]]:
    """The digits, and a sentence for each kind of row that was left out."""
    parsed = parse(data, name)
    check_count(len(parsed.lines), name)
    label_cells, pixel_cells = _columns(parsed)
    greys, usable, problems = _greys(pixel_cells, parsed)
    rows, values = grey_bitmaps(greys, usable, progress)
    if len(blank := np.setdiff1d(usable, rows)):
        problems.append(f"{name}, {name_lines(parsed.lines[blank])}: the digit is blank.")
    labels = tuple("" if label_cells is None else _label(label_cells, row) for row in rows.tolist())
    names = tuple(f"{name}, line {line}" for line in parsed.lines[rows].tolist())
    skipped = [f"{name}: {note}" for note in parsed.notes if parsed.skipped]
    return packed_set(values, labels, names), [*skipped, *problems]


def _columns(parsed: Parsed) -> tuple[Cells | None, list[Cells]]:
    """The labels, if there are any, and the pixels."""
    if not len(parsed.lines):
        raise InputError(f"{parsed.name} has a header but no digits.")
    filled = [column for column, cells in enumerate(parsed.cells) if not cells.is_blank]
    columns = [parsed.cells[column] for column in filled]
    names = [parsed.written_names[column].lower() for column in filled]
    # Columns with names like `pixel12` or `3x7` may come in any order, and among others.
    places = {column: list(map(int, re.findall("[0-9]{1,9}", name))) for column, name in enumerate(names)}
    pixels = sorted((column for column in places if places[column]), key=places.__getitem__)
    if not _is_square(len(pixels)):
        pixels = _pixels_by_position(columns, names, parsed.name)
    others = sorted(set(places) - set(pixels))
    named = [column for column in others if names[column] in _LABEL_NAMES]
    unnamed = [column for column in others if not (parsed.header and names[column] in _ID_NAMES)]
    labels = named or unnamed[-1:]
    return columns[labels[0]] if labels else None, [columns[column] for column in pixels]


def _is_square(count: int) -> bool:
    return count >= SMALLEST_SIDE**2 and isqrt(count) ** 2 == count


def _pixels_by_position(cells: list[Cells], names: list[str], name: str) -> list[int]:
    """All columns but a label at either end, and a row number before them."""
    has_label = not set(names).isdisjoint(_LABEL_NAMES)
    spare = next((spare for spare in range(has_label, 3) if _is_square(len(cells) - spare)), None)
    if spare is None:
        raise InputError(
            f"{name} has {len(cells):,} filled columns, but a table of digits has a label and then "
            "a square of grey values, such as MNIST's 784."
        )
    # Without a name to go by, the corner pixel is the end that never varies.
    starts_with_paper = spare and cells[spare - 1].distinct == 1 and cells[spare - 1].text(0) in ("0", "255")
    is_last = spare and (names[-1] in _LABEL_NAMES or (starts_with_paper and cells[-1].distinct > 1))
    return list(range(spare - 1, len(cells) - 1) if is_last else range(spare, len(cells)))


def _greys(columns: list[Cells], parsed: Parsed) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """(rows, side, side), in bytes if they fit; and the rows in which every cell holds a number."""
    greys, is_bad = np.zeros((len(columns), len(parsed.lines)), np.uint8), np.zeros(len(parsed.lines), bool)
    for position, cells in enumerate(columns):
        # On a copy, so that the numbers are not also kept in double precision.
        numbers = replace(cells).numbers.clip(-1e30, 1e30)
        is_bad |= np.isnan(numbers)
        numbers = np.nan_to_num(numbers, copy=False)
        if greys.dtype == np.uint8 and (numbers != numbers.clip(0, 255).round()).any():
            greys = greys.astype(np.float32)
        greys[position] = numbers
    problems = []
    if is_bad.any():
        row, lines = int(is_bad.argmax()), name_lines(parsed.lines[is_bad])
        example = next(cells.text(row) for cells in columns if np.isnan(replace(cells).numbers[row]))
        problems.append(f"{parsed.name}, {lines}: a grey value must be a number, not {quote(example)}.")
    side = isqrt(len(columns))
    return greys.T.reshape(-1, side, side), np.flatnonzero(~is_bad), problems


def _label(cells: Cells, row: int) -> str:
    number = float(cells.numbers[row])
    return "" if cells.missing[row] else str(int(number)) if number.is_integer() else cells.text(row)
