"""How a text's lines split into cells."""

import io
import re
import string
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from knn_core.errors import InputError
from knn_core.tables.columns.cells import BLANKS
from knn_core.tables.columns.numerals import looks_numeric
from knn_core.tables.options import SEPARATORS
from knn_core.wording import quote

SAMPLE_ROWS = 200
SAMPLE_CELLS = 10_000
SAMPLE_BYTES = 1 << 18
COMMENT = re.compile(r"\s*(#+(\s(?!of )|$)|##|%(\s|%|$)|//|```)")
_RULE = re.compile(r"[-=:+_| ]*[-=_]{3}[-=:+_| ]*")
_FULL_WIDTH = {"，": ",", "；": ";"}
# What is left in a cell when its line was split at the wrong mark.
_UNSPLIT = re.compile(r"[\t;,|，；]|^[-+.0-9eE]+\s+[-+.0-9]+(\s|$)|\S  +\S|\" \"")
_LINES_SCORED = 60
_SENTENCE_END = re.compile(r"""[^\W\d][.!?。！？]+["'”’)]?$""")
_SPACE, _TAB, _NEWLINE, _QUOTE = b' \t\n"'


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    end: int  # its last line
    is_comment: bool = False  # then `cells` lack the comment mark

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def named_separator(choice: str) -> str:
    separator = SEPARATORS.get(choice, choice.replace("\\t", "\t"))
    if separator not in (*SEPARATORS.values(), *string.punctuation.replace('"', "")):
        raise InputError(
            f"The separator must be one punctuation mark or one of {', '.join(SEPARATORS)}, "
            f"not {quote(choice)}."
        )
    return separator


def standardize(text: bytes, separator: str) -> tuple[bytes, str]:
    """The same lines with exactly one byte between cells, which is what CSV parsers take; and that byte."""
    if separator in (" ", "  "):
        return b"".join(_squeeze(block, len(separator)) for block in _blocks_of_lines(text)), "\t"
    if separator in _FULL_WIDTH:
        text, separator = (
            text.replace(separator.encode(), _FULL_WIDTH[separator].encode()),
            _FULL_WIDTH[separator],
        )
    mark = separator.encode()
    # A quote opens a cell only right after the separator.
    if b'"' in text and re.search(re.escape(mark) + b' "[^"]', text[:SAMPLE_BYTES]):
        cell = re.compile(rb'(^|%b) *+("[^"]*+(?:""[^"]*+)*+")' % re.escape(mark), re.MULTILINE)
        text = b"".join(cell.sub(rb"\1\2", block) for block in _blocks_of_lines(text))
    return text, separator


def _blocks_of_lines(text: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + SAMPLE_BYTES) + 1 or len(text)
        yield text[start:end]
        start = end


def _squeeze(text: bytes, shortest_gap: int) -> bytes:
    """One tab for each gap between cells, and none at the ends of a line."""
    text = text.replace(b"\r", b"")
    if not text.isascii():
        text = text.replace("\u3000".encode(), b"\t").replace("\xa0".encode(), b" ")
    letters = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    gap = (letters == _SPACE) | (letters == _TAB)
    if b'"' in text:
        gap &= ~_inside_quotes(letters)
    if shortest_gap > 1:
        gap[1:-1] &= gap[2:] | gap[:-2] | (letters[1:-1] == _TAB)
    letters = np.where(gap, np.uint8(_TAB), letters)
    gap[1:] &= gap[:-1].copy()
    if gap.any():
        letters = letters[~gap]
    ends = letters == _NEWLINE
    margin = (letters[1:-1] == _TAB) & (ends[2:] | ends[:-2])
    return (letters[1:-1][~margin] if margin.any() else letters[1:-1]).tobytes()


def _inside_quotes(letters: np.ndarray) -> np.ndarray:
    """Nothing counts as quoted if a quote opens in the middle of a word, as in 5'11"."""
    is_quote = letters == _QUOTE
    before_opening = letters[np.flatnonzero(is_quote)[::2] - 1]
    return np.logical_xor.accumulate(is_quote & np.isin(before_opening, list(b' \t\n"')).all())


def head_of(text: bytes) -> bytes:
    """Enough whole lines to guess from; more if the last of them would end inside a quoted cell."""
    is_open = text.count(b'"', 0, text.find(b"\n", SAMPLE_BYTES) + 1) % 2
    end = -1 if is_open else text.find(b"\n", SAMPLE_BYTES, 8 * SAMPLE_BYTES)
    return text[: end if end > 0 else 8 * SAMPLE_BYTES]


def sample_rows(text: bytes, delimiter: str, most: int = SAMPLE_ROWS) -> list[Row]:
    """The first rows that hold anything, trimmed."""
    head = head_of(text).decode(errors="ignore")
    lines = io.StringIO(head, newline="\n").readlines()
    rows: list[Row] = []
    position = offset = cells_seen = table_rows = 0
    while position < len(lines) and table_rows < most and (cells_seen < SAMPLE_CELLS or table_rows < 12):
        comment = COMMENT.match(lines[position])
        if comment and _is_a_name(lines[position : position + 3], delimiter):
            comment = None
        if comment:
            cells, used = lines[position][comment.end() :].split(delimiter), 1
        else:
            record = _patterns(delimiter)[0].match(head, offset) if '"' in lines[position] else None
            if not record and rows and len(head) > 7 * SAMPLE_BYTES and lines[position].count('"') % 2:
                break  # a document that the sample cuts off
            line = record[0] if record else lines[position]
            cells, used = split_line(line, delimiter), line.count("\n", 0, -1) + 1
        row = Row(position + 1, [cell.strip(BLANKS) for cell in cells], position + used, bool(comment))
        # Elsewhere than in Markdown, single dashes are a row of gaps.
        if row.filled and not _RULE.fullmatch(("" if delimiter == "|" else " ").join(row.cells)[:200]):
            rows.append(row)
            table_rows += not comment
            cells_seen += len(cells)
        offset += sum(map(len, lines[position : position + used]))
        position += used
    return rows


def _is_a_name(lines: list[str], delimiter: str) -> bool:
    """Whether the first line's comment mark starts a column's name: `#` above row numbers, or `% fat`."""
    if len({line.count(delimiter) for line in lines}) > 1 or len(lines) < 3 or delimiter not in lines[0]:
        return False
    mark, *below = (line.partition(delimiter)[0] for line in lines)
    return (
        below in (["0", "1"], ["1", "2"])
        if mark == "#"
        else mark.startswith("% ") and "%" not in below[0][:1]
    )


@cache
def _patterns(delimiter: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A record whose quotes all close at the end of a cell; and any one cell, after its delimiter.

    The `csv` module would do, but for its process-wide limit on a cell's length, which documents exceed.
    """
    mark, inside = re.escape(delimiter), '[^"]*+(?:""[^"]*+)*+'
    cell = rf'(?:"{inside}"|(?!")[^{mark}\n]*+)'
    return re.compile(rf"{cell}(?:{mark}{cell})*+\r?(?:\n|\Z)"), re.compile(
        rf'{mark}(?:"({inside})"?)?([^{mark}]*)'
    )


def is_well_quoted(record: str, delimiter: str) -> bool:
    return bool(_patterns(delimiter)[0].fullmatch(record))


def split_line(record: str, delimiter: str, quoted: bool = True) -> list[str]:
    if not quoted or '"' not in record:
        return record.split(delimiter)
    cells = _patterns(delimiter)[1].findall(delimiter + record)
    return [inside.replace('""', '"') + rest for inside, rest in cells]


def usual_width(rows: list[Row]) -> int:
    """The number of cells in most rows. In a tie the later rows win, since titles come first."""
    widths = Counter(len(row.cells) for row in reversed(rows) if not row.is_comment)
    return max(widths, key=lambda width: widths[width] * (1 if width > 1 else 0.3), default=1)


def rank_separators(text: bytes) -> list[str]:
    """Those that the text holds, first the one that splits most lines alike and leaves the fewest others.

    Where none makes a table, the first is one that leaves the lines whole.
    """
    lines = (
        line
        for line in io.BytesIO(head_of(text))
        if line.strip() and not COMMENT.match(line[:9].decode("latin-1"))
    )
    # A quoted cell may run over many lines, which count as one.
    taken, records, is_open = [], 0, False
    for line in lines:
        taken.append(line)
        is_open ^= line.count(b'"') % 2 == 1
        records += not is_open
        if records == _LINES_SCORED:
            break
    sample = b"".join(taken)
    present = [mark for mark in SEPARATORS.values() if mark.encode() in sample or mark == " "]
    scores = {mark: _score(sample, mark) for mark in present}
    ranked = sorted(present, key=lambda mark: -scores[mark])
    if scores[ranked[0]] > 0:
        return ranked
    return ["," if usual_width(sample_rows(sample, ",")) == 1 else "\t", *ranked]


def _score(sample: bytes, separator: str) -> float:
    rows = sample_rows(*standardize(sample, separator), _LINES_SCORED)
    mark = separator.encode()
    may_be_prose = separator in " ，；" or (
        separator in ",;" and 2 * sample.count(mark + b" ") > sample.count(mark)
    )
    width = usual_width(rows)
    alike = [row for row in rows if len(row.cells) == width]
    if width == 1 or (may_be_prose and _is_prose(rows, alike, separator)):
        return 0
    cells = [cell for row in alike for cell in row.cells[:100]]
    unsplit = sum(bool(_UNSPLIT.search(cell[:200])) and not looks_numeric(cell) for cell in cells)
    return len(alike) / len(rows) * (1 - 0.6 * unsplit / len(cells))


def _is_prose(rows: list[Row], alike: list[Row], separator: str) -> bool:
    """Whether these are sentences, cut at their own spaces or commas."""
    columns = list(zip(*(row.cells for row in alike), strict=True))
    numeric = sum(2 * sum(map(looks_numeric, column)) > len(column) for column in columns[:100])
    is_ragged = len(alike) < 0.7 * len(rows)
    are_sentences = 2 * sum(bool(_SENTENCE_END.search(row.cells[-1][-4:])) for row in rows) > len(rows)
    if separator == " ":
        has_labels = any(2 * len(set(column)) <= len(column) for column in (columns[0], columns[-1]))
        if numeric:
            ends_alike = 2 * len(set(columns[-1])) <= len(columns[-1])
            return are_sentences and not ends_alike and 3 * numeric <= len(columns[:100])
        return is_ragged or (are_sentences and (not has_labels or len(columns) > 3))
    if numeric:
        return False
    # A table of texts has a header of short names, or a column of labels or ids.
    has_header = rows[0] is alike[0] and not any(map(is_phrase, rows[0].cells))
    has_labels = any(not any(map(is_phrase, column)) for column in columns)
    return (is_ragged or are_sentences) and not has_header and (not has_labels or len(alike) < len(rows) / 2)


def is_phrase(cell: str) -> bool:
    return " " in cell or (len(cell) > 4 and cell[0] >= "\u3040")
