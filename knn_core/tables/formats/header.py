"""Where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from knn_core.tables.columns.cells import Declared
from knn_core.tables.columns.dates import looks_like_date
from knn_core.tables.columns.names import TARGETS
from knn_core.tables.columns.numerals import PLACEHOLDER, is_missing, is_plain, looks_numeric
from knn_core.tables.formats.dialect import Row, is_phrase, usual_width
from knn_core.tables.formats.orange import read_header_rows, read_prefixes
from knn_core.wording import name_lines

CellAbove = tuple[str, list[str]]  # a cell of the first row, and the column below it
MOST_TITLE_ROWS = 30
_SHORT_NAME = re.compile(r"[\w ]{1,5}|[^\W\u3040-\u9fff]+( \w+)?")
_UNIT = re.compile(r"[(\[（].*[)\]）]|[^A-Z]{0,3}|.*[/%°$€].*|(?i:units?|years?|days?|miles|lit(re|er)s)")


@dataclass(frozen=True)
class Layout:
    width: int
    names: list[str] | None  # as written, so perhaps blank or repeated; None without a header
    rows: list[Row]  # the first rows of data
    first_line: int  # where the data starts
    notes: list[str]
    declared: list[Declared] = field(default_factory=list)  # for each column, if there is a header


@dataclass(frozen=True)
class Expected:
    """What training tells of a second file."""

    count_names: Callable[[list[str]], int]  # of training's in a row; 0 if too few to make it a header
    widths: frozenset[int]  # that a file without names may have


def find_layout(rows: list[Row], header: bool | None, expected: Expected | None) -> Layout:
    """`rows` are the first of the file, and at least one is no comment."""
    table = [row for row in rows if not row.is_comment]
    if header is not False and (orange := read_header_rows(table)):
        declared, last = orange
        layout = _below(rows, table[0].cells, [row for row in table if row.line <= last.line])
        return replace(layout, declared=declared)
    named = naming_row(table, expected) if expected and header is not False else None
    layout = _guess_layout(rows, table, header) if named is None else _named_layout(rows, table[named:])
    if layout.names is not None:
        names, declared = read_prefixes(layout.names)
        return replace(layout, names=names, declared=declared)
    if expected is None:
        return layout
    # Without a header, only an empty line tells a title from a short row.
    ends = [
        row.end
        for row, below in pairwise(table)
        if row.end + 1 < below.line <= layout.first_line and not all(map(_is_value, row.cells))
    ]
    data = [row for row in table if row.line > max(ends, default=0)]
    # Most rows may lack their last fields.
    widths = Counter(len(row.cells) for row in data if len(row.cells) in expected.widths)
    fitting = [width for width, _ in widths.most_common() if width >= layout.width]
    width = layout.width if layout.width in fitting or not fitting else fitting[0]
    return replace(_below(rows, [""] * width, [], data[0].line - 1), names=None)


def naming_row(table: list[Row], expected: Expected) -> int | None:
    """The place of the row that names training's columns, if there are only titles above it."""
    for position, row in enumerate(table[:MOST_TITLE_ROWS]):
        names, width = expected.count_names(row.cells), len(row.cells)
        # A sentence may hold a column's name too, so a few names count only above rows of their width.
        are_most = 2 * names > width and (width > 1 or position == 0)
        alike = sum(len(below.cells) == width for below in table[position + 1 :])
        if not names or not (are_most or 2 * alike >= len(table) - position - 1):
            continue
        if len(table) == 1 and all(map(_is_value, row.cells)):
            return None
        titles = (len(above.cells) != width or above.filled < row.filled for above in table[:position])
        return position if all(titles) else None
    return None


def _named_layout(rows: list[Row], table: list[Row]) -> Layout:
    """The header is the first of `table`, and gives the width unless all rows agree on a greater one."""
    first, *below = table
    widths = {len(row.cells) for row in below}
    width = len(first.cells)
    if len(widths) == 1 and len(below) > 2 and width > 1:
        width = max(width, *widths)
    columns = _columns_of([row for row in below if len(row.cells) == width], width)
    has_units = (
        len(columns[0]) > 1
        and len(below[0].cells) == width
        and all(_UNIT.fullmatch(cell[:40]) for cell in below[0].cells)
        and _is_second_header(below[0].cells, columns)
    )
    end = table[int(has_units)].end
    layout = _below(rows, _fit(first.cells, columns), [first], end)
    # Below the header, a full row that starts like a comment is a row.
    full = [row.line for row in rows if row.is_comment and row.line > end and len(row.cells) == width]
    return replace(layout, first_line=min([layout.first_line, *full]))


def _guess_layout(rows: list[Row], table: list[Row], header: bool | None) -> Layout:
    width = usual_width(rows)
    table = table[_count_titles(table, width) :]
    first, below = table[0], [row for row in table[1:] if len(row.cells) == width]
    if not any(map(_is_value, first.cells)) and any(map(_mostly_numbers, _columns_of(below, width))):
        below = [row for row in below if row.cells != first.cells]  # files joined end to end
    columns = _columns_of(below, width)
    upper = _fit(first.cells, columns)
    if not (_is_header(upper, columns) if header is None else header):
        names = None if header is False else _commented_header(rows, first, width)
        return replace(_below(rows, upper, [], first.line - 1), names=names)
    if len(below) > 1 and below[0] is table[1] and _is_second_header(below[0].cells, columns):
        joined, used = _join_headers(upper, first, below[0])
        return _below(rows, joined, [used], below[0].end)
    return _below(rows, upper, [first])


def _below(rows: list[Row], names: list[str], used: list[Row], end: int | None = None) -> Layout:
    """The data starts after line `end`, by default the last of the `used` rows, which gave the names."""
    end = used[-1].end if end is None else end
    data = [row for row in rows if row.line > end and not row.is_comment]
    passed = [row.line for row in rows if row.line <= end and row not in used and not row.is_comment]
    notes = [f"Passed over {name_lines(passed)}, above the data."] if passed else []
    first_line = data[0].line if data else rows[-1].end + 1
    return Layout(len(names), names, [row for row in data if len(row.cells) == len(names)], first_line, notes)


def _columns_of(rows: list[Row], width: int) -> list[list[str]]:
    return [[row.cells[column] for row in rows] for column in range(width)]


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(looks_like_date(cell))


def _is_word(cell: str) -> bool:
    return not (is_missing(cell) or _is_value(cell) or re.match(PLACEHOLDER, cell))


def _mostly_numbers(column: list[str]) -> bool:
    filled = [cell for cell in column[:40] if not is_missing(cell)]
    return 2 * sum(map(_is_value, filled)) > len(filled)


def _count_titles(rows: list[Row], width: int) -> int:
    """How many rows come before the table: they have another width, or are nearly empty."""
    fills = sorted(row.filled for row in rows if len(row.cells) == width)
    usual_fill = fills[len(fills) // 2]
    for position, row in list(enumerate(rows))[_end_of_prose(rows, width) :]:
        fits = len(row.cells) == width or (
            abs(len(row.cells) - width) <= max(1, row.cells.count(""))
            and row.filled <= width
            and (row.filled > 1 or row.line + 1 == rows[min(position + 1, len(rows) - 1)].line)
            and sum(map(_is_word, row.cells)) > row.filled / 2
        )
        if fits and not (position < MOST_TITLE_ROWS and _is_title(rows, position, usual_fill)):
            return position
    return next(position for position, row in enumerate(rows) if len(row.cells) == width)


def _end_of_prose(rows: list[Row], width: int) -> int:
    """Past a paragraph above the first numbers, a line of which may have the table's width by chance."""
    prose: list[int] = []
    for position, row in enumerate(rows):
        is_wordy = 2 * sum(map(_is_word, row.cells)) > row.filled
        starts_a_run = all(len(later.cells) == width for later in rows[position : position + 3])
        if starts_a_run and any(map(_is_value, row.cells)):
            return prose[-1] + 1 if len(prose) > 1 else 0
        if abs(len(row.cells) - width) > max(1, row.cells.count("")) and is_wordy and row.filled > 1:
            prose.append(position)
    return 0


def _is_title(rows: list[Row], position: int, usual_fill: int) -> bool:
    row = rows[position]
    if position + 1 == len(rows) or row.filled >= usual_fill:
        return False
    label = next(cell for cell in row.cells if cell)
    if row.filled == 1:
        return _is_word(label) and (usual_fill > 2 or bool(row.cells[0]))
    # `Exported:,2024-05-01,,` is told from a row with gaps by the full row of names that follows.
    if row.filled > 2 or not _is_word(label):
        return False
    following = rows[position + 1 : position + MOST_TITLE_ROWS]
    all_words = [sum(map(_is_word, later.cells)) >= usual_fill for later in following]
    return any(all_words[:-1]) and not all_words[-1]


def _are_row_names(column: list[str]) -> bool:
    is_fitting = all(cell.isdecimal() for cell in column) or not _mostly_numbers(column)
    return is_fitting and len(set(column)) == len(column)


def _fit(cells: list[str], columns: list[list[str]]) -> list[str]:
    """One name for each column. R and pandas write no name above the row names."""
    width = len(columns)
    if len(cells) == width - 1 and any(columns[-1]):
        is_labelled_in_front = _mostly_numbers(columns[-1]) and not _mostly_numbers(columns[0])
        if is_labelled_in_front or _are_row_names(columns[0]):
            return ["", *cells]
    return (cells + [""] * width)[:width]


def _is_header(cells: list[str], columns: list[list[str]]) -> bool:
    if not columns[0]:
        return not any(map(_is_value, cells))
    numeric: list[CellAbove] = []
    nominal: list[CellAbove] = []
    for cell, column in zip(cells, columns, strict=True):
        if _mostly_numbers(column):
            numeric.append((cell, column))
        elif cell and any(column):
            nominal.append((cell, column))
    words = sum(_names_numbers(cell, column) for cell, column in numeric)
    numbers = [
        (cell, column) for cell, column in numeric if _is_value(cell) and not _names_numbers(cell, column)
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
    are_names = len(first_column) > 3 and all(map(_is_word, first_column)) and _are_row_names(first_column)
    return are_names or first_column in (numbers[:-1], numbers[1:])


def _names_numbers(cell: str, column: list[str]) -> bool:
    """Whether the cell is a word above a column of numbers. `2nd` is one, unless they have units too."""
    if _is_word(cell):
        return cell not in column
    return (
        cell[-1:].isalpha()
        and _is_value(cell)
        and all(is_plain(below) or is_missing(below) for below in column)
    )


def _all_repeat(nominal: list[CellAbove]) -> bool:
    return all(2 * len(set(column)) <= len(column) for _, column in nominal)


def _are_column_numbers(cells: list[str], columns: list[list[str]]) -> bool:
    """Pandas' `0,1,2`, perhaps with an index before and named columns after; unless it could be data."""
    start = 0 if cells[0] else 1
    count = next((i for i, cell in enumerate(cells[start:]) if cell != str(i)), len(cells) - start)
    rest = cells[start + count :]
    if count < 2 or not all(map(_is_word, rest)):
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


def _commented_header(rows: list[Row], first: Row, width: int) -> list[str] | None:
    """NumPy writes the header as a comment right above the data, with whatever separator it was given."""
    for row in rows:
        if row.is_comment and row.line == first.line - 1:
            for names in (row.cells, re.split("[,;]", " ".join(row.cells))):
                if len(names) == width and all(_is_word(name) and not name.endswith(":") for name in names):
                    return [name.strip(", ") for name in names]
    return None


def _is_second_header(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether the first row of `columns` holds words above all their numbers too."""
    above_numbers = [
        (cell, column[1:]) for cell, column in zip(cells, columns, strict=True) if _mostly_numbers(column[1:])
    ]
    words = sum(_is_word(cell) and cell not in column for cell, column in above_numbers)
    is_data = any(cell and cell in column[1:] for cell, column in zip(cells, columns, strict=True))
    return words > 0 and not is_data and not any(_is_value(cell) for cell, _ in above_numbers)


def _join_headers(upper: list[str], first: Row, second: Row) -> tuple[list[str], Row]:
    """Names above units, or groups above names: the names, and the row that gave them."""
    units = sum(bool(_UNIT.fullmatch(cell[:40])) for cell in second.cells)
    if first.filled >= second.filled and len(first.cells) == len(upper) and 2 * units > len(upper):
        return [name or unit for name, unit in zip(upper, second.cells, strict=True)], first
    if len(first.cells) != len(upper):
        return second.cells, second
    return [name or group for group, name in zip(upper, second.cells, strict=True)], second
