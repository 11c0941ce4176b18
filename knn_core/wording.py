"""Pieces of sentences that stay short whatever the file holds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

LONGEST_QUOTE = 40
MOST_LISTED = 5
MOST_NOTES = 20


def shorten(text: str) -> str:
    """One short printable line. It keeps the end, which is where a survey's questions differ."""
    half = LONGEST_QUOTE // 2
    short = text if len(text) <= LONGEST_QUOTE else f"{text[: half - 1]}…{text[-half:]}"
    return "".join(letter if letter.isprintable() else " " for letter in short)


def quote(text: str) -> str:
    return f"'{shorten(text)}'"


def count_of(count: Any, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listing(items: Sequence[str], total: int | None = None) -> str:
    """`a, b and c`, or the first few of `total` and how many more there are."""
    shown = list(items[:MOST_LISTED])
    more = (total or len(items)) - len(shown)
    *most, last = [*shown, f"{more:,} more"] if more else shown
    return f"{', '.join(most)} and {last}" if most else last


def quote_all(names: Sequence[str]) -> str:
    return listing([quote(name) for name in names[:MOST_LISTED]], len(names))


def name_lines(lines: Any) -> str:
    """`line 4`, or `lines 4, 9 and 12`."""
    numbers = listing([str(line) for line in lines[:MOST_LISTED]], len(lines))
    return f"line {numbers}" if len(lines) == 1 else f"lines {numbers}"


def bounded(notes: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(notes))
    if len(distinct) <= MOST_NOTES:
        return distinct
    return (
        *distinct[: MOST_NOTES - 1],
        f"There are {len(distinct) - MOST_NOTES + 1:,} more notes like these.",
    )


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A plain-text table, line by line."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
