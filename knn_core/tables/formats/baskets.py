"""Files with one basket to a line: items in any order, and any number of them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from knn_core.limits import CELLS, MEGABYTE, ROWS, UPLOAD_MB
from knn_core.tables.formats.decoding import decode
from knn_core.tables.formats.dialect import (
    COMMENT,
    head_of,
    named_separator,
    sample_rows,
    split_line,
    standardize,
)
from knn_core.tables.formats.workbook import is_workbook, read_sheet
from knn_core.tables.options import ReadOptions

_SEPARATORS = ("\t", ";", ",", "|", "，", "；")
_LINES_JUDGED = 1_000
_DIGITS = "0123456789"


class BasketFile(NamedTuple):
    name: str
    text: bytes  # with one `delimiter` between items
    delimiter: str
    sample: list[list[str]]  # the first baskets, with any blank cells between their items
    first_line: int  # of the baskets, from 1
    first_cell: int  # 1 if each line starts with its number or its size

    @property
    def is_plainly_baskets(self) -> bool:
        """Lines differ in length and hold a value once, and values keep to no column, as a table's do."""
        lines = self.sample
        lengths, places = Counter(map(len, lines)), defaultdict(set)
        for line in lines:
            for place, cell in enumerate(line):
                places[cell].add(place)
        cells = [cell for line in lines for cell in line]
        return (
            len(lines) > 2
            and max(lengths.values()) <= 0.8 * len(lines)
            and sum("" in line or len(set(line)) < len(line) for line in lines) <= 0.15 * len(lines)
            and sum(len(places[cell]) > 1 for cell in cells) >= 0.25 * len(cells)
        )

    def lines(self) -> dict[int, list[str]]:
        """Each line's items, by its number."""
        ROWS.check(self.text.count(b"\n"), self.name)
        CELLS.check(
            10 * self.text.count(self.delimiter.encode()), f"{self.name}, at ten cells for each item,"
        )
        lines = self.text.replace(b"\r", b"").decode().split("\n")[self.first_line - 1 :]
        return {
            number: [cell for cell in split_line(line, self.delimiter)[self.first_cell :] if cell.strip()]
            for number, line in enumerate(lines, self.first_line)
            if not COMMENT.match(line)
        }


def open_baskets(data: bytes, name: str, options: ReadOptions, head_only: bool = False) -> BasketFile:
    UPLOAD_MB.check(len(data) / MEGABYTE, name)
    if is_workbook(data):
        text, delimiter = read_sheet(data, name, options.sheet, formatted=False).text, ","
    else:
        text = decode(data, name, options.encoding)[0]
        text = (head_of(text) if head_only else text).replace("、".encode(), "，".encode())
        text = text.partition(b"\n")[2] if text[:5].lower().lstrip(b'"').startswith(b"sep=") else text
        separator = named_separator(options.separator) if options.separator else _guess_separator(text)
        text, delimiter = standardize(text, separator)
    rows = [row for row in sample_rows(text, delimiter, _LINES_JUDGED) if not row.is_comment]
    has_header = bool(rows) and (
        _is_header(rows[0].cells, [row.cells for row in rows[1:]])
        if options.header is None
        else options.header
    )
    lines = [_without_padding(row.cells) for row in rows[has_header:]]
    start = int(_starts_with_a_number(lines))
    first_line = rows[0].end + 1 if has_header else 1
    return BasketFile(name, text, delimiter, [line[start:] for line in lines], first_line, start)


def _guess_separator(text: bytes) -> str:
    """The mark that most lines hold. Spaces part only numbered items, since names and sentences hold them."""
    lines = head_of(text).splitlines()[:_LINES_JUDGED]
    holding = {mark: sum(mark.encode() in line for line in lines) for mark in _SEPARATORS}
    if not any(holding.values()) and all(word.isdigit() for line in lines for word in line.split()):
        return " "
    return max(holding, key=holding.__getitem__)


def _without_padding(cells: list[str]) -> list[str]:
    return cells[: max(place + 1 for place, cell in enumerate(cells) if cell)]


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Such as `item 1, item 2, item 3`, or a lone `items`: names that no basket holds."""
    names = [cell for cell in first if cell]
    stems = Counter(name.rstrip(_DIGITS) for name in names if name[-1] in _DIGITS and not name.isdigit())
    is_numbered = 2 * max(stems.values(), default=0) > len(names) > 1
    is_title = len(names) == 1 and names[0].lower() in ("items", "products", "basket", "baskets", "商品")
    return (is_numbered or is_title) and not any(set(names).intersection(line) for line in others)


def _starts_with_a_number(lines: list[list[str]]) -> bool:
    """A count, or an id such as `17` or `T17`, before items that are not written like it."""
    stems = {line[0].rstrip(_DIGITS) if line[0][-1:].isdigit() else None for line in lines}
    items = [cell for line in lines for cell in line[1:]]
    is_numbered = len(stems) == 1 and None not in stems
    return is_numbered and 2 * sum(cell.rstrip(_DIGITS) in stems for cell in items) < len(items)
