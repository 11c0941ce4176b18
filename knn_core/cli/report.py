"""What a command prints."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knn_core.runtime.parallel import Progress

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Report:
    fields: dict[str, object]  # printed with --json
    lines: Iterable[str]  # printed otherwise; a generator costs nothing under --json


def printable(line: str) -> str:
    """The line with nothing that a terminal would obey or could not encode."""
    encoding = sys.stdout.encoding or "utf-8"
    line = _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], line)
    return line.encode(encoding, "backslashreplace").decode(encoding)


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A plain-text table, line by line."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


@contextmanager
def terminal_progress(label: str, warning: str | None = None) -> Iterator["Progress"]:
    """Show a percentage on standard error, if that is a terminal and the job turns out to be long."""
    if warning:
        print(warning, file=sys.stderr)
    start, shown = monotonic(), ""

    def show(share: float) -> None:
        nonlocal shown
        if sys.stderr.isatty() and monotonic() - start > QUIET_SECONDS:
            shown = f"{label} {share:4.0%}"
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)

    yield show
    if shown:
        print("\r" + " " * len(shown) + "\r", end="", file=sys.stderr)
