"""Whether a table's first row names the columns."""

import re
from itertools import pairwise

from knn_core.tables.columns.dates import looks_like_date
from knn_core.tables.columns.names import TARGETS
from knn_core.tables.columns.numerals import PLACEHOLDER, is_missing, is_plain, looks_numeric
from knn_core.tables.formats.dialect import Row, is_phrase

CellAbove = tuple[str, list[str]]  # a cell of the first row, and the column below it
_SHORT_NAME = re.compile(r"[\w ]{1,5}|[^\W\u3040-\u9fff]+( \w+)?")
UNIT = re.compile(r"[(\[（].*[)\]）]|[^A-Z]{0,3}|.*[/%°$€].*|(?i:units?|years?|days?|miles|lit(re|er)s)")


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(looks_like_date(cell))


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_value(cell) or re.match(PLACEHOLDER, cell))


def mostly_numbers(column: list[str]) -> bool:
    filled = [cell for cell in column[:40] if not is_missing(cell)]
    return 2 * sum(map(is_value, filled)) > len(filled)


def _are_row_names(column: list[str]) -> bool:
    is_fitting = all(cell.isdecimal() for cell in column) or not mostly_numbers(column)
    return is_fitting and len(set(column)) == len(column)


def fit_names(cells: list[str], columns: list[list[str]]) -> list[str]:
    """One name for each column. R and pandas write no name above the row names."""
    width = len(columns)
    if len(cells) == width - 1 and any(columns[-1]):
        is_labelled_in_front = mostly_numbers(columns[-1]) and not mostly_numbers(columns[0])
        if is_labelled_in_front or _are_row_names(columns[0]):
            return ["", *cells]
    return (cells + [""] * width)[:width]


def is_header(cells: list[str], columns: list[list[str]]) -> bool:
    if not columns[0]:
        return not any(map(is_value, cells))
    numeric: list[CellAbove] = []
    nominal: list[CellAbove] = []
    for cell, column in zip(cells, columns, strict=True):
        if mostly_numbers(column):
            numeric.append((cell, column))
        elif cell and any(column):
            nominal.append((cell, column))
    words = sum(_names_numbers(cell, column) for cell, column in numeric)
    numbers = [
        (cell, column) for cell, column in numeric if is_value(cell) and not _names_numbers(cell, column)
    ]
    recurring = sum(cell in column for cell, column in nominal)
    if words > len(numbers) + recurring or (words and not numbers and len(nominal) > 2 * recurring):
        return True
    if _heads_an_index(cells, columns[0]) and not (numbers and recurring):
        return True
    if not numbers and any(
        (cell in TARGETS or cell.lower() == "class") and cell not in column for cell, column in nominal
    ):
        return True
    if recurring:
        # A header may share a word with one column of many, as `class` does in a column of classes.
        return not numeric and len(nominal) >= 5 * recurring and _all_repeat(nominal)
    if numbers:
        has_words = words > 0 or (bool(nominal) and len(columns[0]) > 9)
        return _are_column_numbers(cells, columns) or _are_numbered_names(numbers, has_words)
    if len(columns) == 1 and nominal and any(map(is_phrase, columns[0])):
        return bool(_SHORT_NAME.fullmatch(cells[0]))  # and not the first sentence
    # Only gaps stand above any numbers, so there it takes more rows to trust the words.
    only_an_index = len(numeric) == 1 and numeric[0][0] == cells[0] == "" and _are_row_names(columns[0])
    return bool(nominal) and (not numeric or only_an_index or (len(columns[0]) > 9 and _all_repeat(nominal)))


def _heads_an_index(cells: list[str], first_column: list[str]) -> bool:
    """A full row but for a blank corner, above row numbers or row names."""
    if cells[0] or not all(cells[1:]) or len(first_column) < 2:
        return False
    numbers = [str(number) for number in range(len(first_column) + 1)]
    are_names = len(first_column) > 3 and all(map(is_word, first_column)) and _are_row_names(first_column)
    return are_names or first_column in (numbers[:-1], numbers[1:])


def _names_numbers(cell: str, column: list[str]) -> bool:
    """Whether the cell is a word above a column of numbers. `2nd` is one, unless they have units too."""
    if is_word(cell):
        return cell not in column
    return (
        cell[-1:].isalpha()
        and is_value(cell)
        and all(is_plain(below) or is_missing(below) for below in column)
    )


def _all_repeat(nominal: list[CellAbove]) -> bool:
    return all(2 * len(set(column)) <= len(column) for _, column in nominal)


def _are_column_numbers(cells: list[str], columns: list[list[str]]) -> bool:
    """Pandas' `0,1,2`, perhaps with an index before and named columns after; unless it could be data."""
    start = 0 if cells[0] else 1
    count = next((i for i, cell in enumerate(cells[start:]) if cell != str(i)), len(cells) - start)
    rest = cells[start + count :]
    if count < 2 or not all(map(is_word, rest)):
        return False
    numbered = list(zip(cells, columns, strict=True))[start : start + count]
    if start or any(not cell.isdecimal() for _, column in numbered for cell in column if cell):
        return not rest or start == 1 or count > 2 or len(columns[0]) > 9
    # Above whole numbers, it takes some rows to show that these do not belong.
    return (count > 3 or len(columns[0]) > 9) and sum(cell not in column for cell, column in numbered) > 1


def _are_numbered_names(numbers: list[CellAbove], beside_words: bool) -> bool:
    """Years, dates, wavelengths or item numbers: in order, and unlike the values below them."""
    if all(looks_like_date(cell) and not any(map(looks_like_date, column[:5])) for cell, column in numbers):
        return True
    if not all(is_plain(cell) for cell, _ in numbers):
        return False
    values = [float(cell) for cell, _ in numbers]
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    years = all(1900 <= value <= 2100 and value.is_integer() for value in values)
    in_order = (len(steps) == 1 and 0 not in steps and len(values) > 2) or (
        len(values) > 9 and min(steps) > 0
    )
    if years and len(set(values)) == len(values) > 1:
        return all(_is_far(value, column) for value, (_, column) in zip(values, numbers, strict=True))
    return (
        beside_words
        and in_order
        and any(_is_far(value, column) for value, (_, column) in zip(values, numbers, strict=True))
    )


def _is_far(value: float, column: list[str]) -> bool:
    below = [float(cell) for cell in column if is_plain(cell)]
    if len(below) < 3:
        return False
    spread = max(below) - min(below)
    all_fractions = value.is_integer() and sum(number.is_integer() for number in below) < len(below) / 4
    return all_fractions or not min(below) - spread <= value <= max(below) + spread


def commented_header(rows: list[Row], first: Row, width: int) -> list[str] | None:
    """NumPy writes the header as a comment right above the data, with whatever separator it was given."""
    for row in rows:
        if row.is_comment and row.line == first.line - 1:
            for names in (row.cells, re.split("[,;]", " ".join(row.cells))):
                if len(names) == width and all(is_word(name) and not name.endswith(":") for name in names):
                    return [name.strip(", ") for name in names]
    return None


def is_second_header(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether the first row of `columns` holds words above all their numbers too."""
    above_numbers = [
        (cell, column[1:]) for cell, column in zip(cells, columns, strict=True) if mostly_numbers(column[1:])
    ]
    words = sum(is_word(cell) and cell not in column for cell, column in above_numbers)
    is_data = any(cell and cell in column[1:] for cell, column in zip(cells, columns, strict=True))
    return words > 0 and not is_data and not any(is_value(cell) for cell, _ in above_numbers)


def join_headers(upper: list[str], first: Row, second: Row) -> tuple[list[str], Row]:
    """Names above units, or groups above names: the names, and the row that gave them."""
    units = sum(bool(UNIT.fullmatch(cell[:40])) for cell in second.cells)
    if first.filled >= second.filled and len(first.cells) == len(upper) and 2 * units > len(upper):
        return [name or unit for name, unit in zip(upper, second.cells, strict=True)], first
    if len(first.cells) != len(upper):
        return second.cells, second
    return [name or group for group, name in zip(upper, second.cells, strict=True)], second
