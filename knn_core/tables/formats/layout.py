"""Where a table starts, how wide it is, and which rows give its names."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from knn_core.tables.columns.cells import Declared
from knn_core.tables.columns.texts import NEARLY_ALL
from knn_core.tables.formats.dialect import Row, usual_width
from knn_core.tables.formats.header import (
    UNIT,
    commented_header,
    fit_names,
    is_header,
    is_second_header,
    is_value,
    is_word,
    join_headers,
    mostly_numbers,
)
from knn_core.tables.formats.orange import read_header_rows, read_prefixes
from knn_core.wording import name_lines

MOST_TITLE_ROWS = 30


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
    # For each feature among the names, the share of its column that is unlike training's.
    misfits: Callable[[list[str], list[list[str]]], list[float]]
    widths: frozenset[int]  # that a file without names may have


def find_layout(rows: list[Row], header: bool | None, expected: Expected | None) -> Layout:
    """`rows` are the first of the file, and at least one is no comment."""
    table = [row for row in rows if not row.is_comment]
    if header is not False and (orange := read_header_rows(table)):
        declared, last = orange
        layout = _below(rows, table[0].cells, [row for row in table if row.line <= last.line])
        return replace(layout, declared=declared)
    layout = _guess_layout(rows, table, header)
    named = naming_row(table, expected) if expected and header is not False else None
    # Only a header of two rows can name more of training's columns than that row.
    if (
        expected
        and named is not None
        and expected.count_names(table[named].cells) >= expected.count_names(layout.names or [])
    ):
        layout = _named_layout(rows, table[named:], expected)
    if layout.names is not None:
        names, declared = read_prefixes(layout.names)
        return replace(layout, names=names, declared=declared)
    if expected is None:
        return layout
    # Without a header, only an empty line tells a title from a short row.
    ends = [
        row.end
        for row, below in pairwise(table)
        if row.end + 1 < below.line <= layout.first_line and not all(map(is_value, row.cells))
    ]
    data = [row for row in table if row.line > max(ends, default=0)]
    # Most rows may lack their last fields.
    widths = Counter(len(row.cells) for row in data)
    fitting = [
        width
        for width, count in widths.most_common()
        if width in expected.widths and (width >= layout.width or count >= widths[layout.width])
    ]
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
        if len(table) == 1 and all(map(is_value, row.cells)):
            return None
        titles = (len(above.cells) != width or above.filled < row.filled for above in table[:position])
        return position if all(titles) else None
    return None


def _fit_names(names: list[str], below: list[Row], expected: Expected) -> list[str]:
    """With a blank one for R's row names, or for further columns that the rows have. Values tell which."""
    width = usual_width(below)
    rows = [row for row in below if len(row.cells) == width]
    if not 1 < len(names) < width or len(rows) < NEARLY_ALL * len(below):
        return names
    columns, padded = _columns_of(rows, width), names + [""] * (width - len(names))
    misfits, shifted = expected.misfits(padded, columns), fit_names(names, columns)
    gain = sum(misfits) - sum(expected.misfits(shifted, columns))
    may_be_names = len(rows) > 2 or columns[0][0] in ("0", "1") or is_word(columns[0][0])
    if shifted != padded and (gain > 0 or (gain == 0 and may_be_names)):
        return shifted
    return padded if len(rows) > 2 and 1 not in misfits else names


def _named_layout(rows: list[Row], table: list[Row], expected: Expected) -> Layout:
    """The header is the first of `table`."""
    first, *below = table
    names = _fit_names(first.cells, below, expected)
    width = len(names)
    columns = _columns_of([row for row in below if len(row.cells) == width], width)
    has_units = (
        len(columns[0]) > 1
        and len(below[0].cells) == width
        and all(UNIT.fullmatch(cell[:40]) for cell in below[0].cells)
        and is_second_header(below[0].cells, columns)
    )
    end = table[int(has_units)].end
    layout = _below(rows, names, [first], end)
    if names[: len(first.cells)] != first.cells:
        layout.notes.append("The header is one name short, so the first column is taken to name the rows.")
    # Below the header, cells that start like a comment are a row.
    marked = [
        row.line for row in rows if row.is_comment and row.line > end and len(row.cells) >= min(width, 2)
    ]
    return replace(layout, first_line=min([layout.first_line, *marked]))


def _guess_layout(rows: list[Row], table: list[Row], header: bool | None) -> Layout:
    width = usual_width(rows)
    table = table[_count_titles(table, width) :]
    first, below = table[0], [row for row in table[1:] if len(row.cells) == width]
    if not any(map(is_value, first.cells)) and any(map(mostly_numbers, _columns_of(below, width))):
        below = [row for row in below if row.cells != first.cells]  # files joined end to end
    columns = _columns_of(below, width)
    upper = fit_names(first.cells, columns)
    if not (is_header(upper, columns) if header is None else header):
        names = None if header is False else commented_header(rows, first, width)
        return replace(_below(rows, upper, [], first.line - 1), names=names)
    if len(below) > 1 and below[0] is table[1] and is_second_header(below[0].cells, columns):
        joined, used = join_headers(upper, first, below[0])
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


def _count_titles(rows: list[Row], width: int) -> int:
    """How many rows come before the table: they have another width, or are nearly empty."""
    fills = sorted(row.filled for row in rows if len(row.cells) == width)
    usual_fill = fills[len(fills) // 2]
    for position, row in list(enumerate(rows))[_end_of_prose(rows, width) :]:
        fits = len(row.cells) == width or (
            abs(len(row.cells) - width) <= max(1, row.cells.count(""))
            and row.filled <= width
            and (row.filled > 1 or row.line + 1 == rows[min(position + 1, len(rows) - 1)].line)
            and sum(map(is_word, row.cells)) > row.filled / 2
        )
        if fits and not (position < MOST_TITLE_ROWS and _is_title(rows, position, usual_fill)):
            return position
    return next(position for position, row in enumerate(rows) if len(row.cells) == width)


def _end_of_prose(rows: list[Row], width: int) -> int:
    """Past a paragraph above the first numbers, a line of which may have the table's width by chance."""
    prose: list[int] = []
    for position, row in enumerate(rows):
        is_wordy = 2 * sum(map(is_word, row.cells)) > row.filled
        starts_a_run = all(len(later.cells) == width for later in rows[position : position + 3])
        if starts_a_run and any(map(is_value, row.cells)):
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
        return is_word(label) and (usual_fill > 2 or bool(row.cells[0]))
    # `Exported:,2024-05-01,,` is told from a row with gaps by the full row of names that follows.
    if row.filled > 2 or not is_word(label):
        return False
    following = rows[position + 1 : position + MOST_TITLE_ROWS]
    all_words = [sum(map(is_word, later.cells)) >= usual_fill for later in following]
    return any(all_words[:-1]) and not all_words[-1]
