"""What a command prints."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING

from knn_core.runtime.waiting import Pace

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


@contextmanager
def terminal_progress(label: str) -> Iterator["Progress"]:
    """On standard error: a percentage if that is a terminal, and a sentence once the job proves long."""
    start, pace, shown, warned = monotonic(), Pace(), "", False

    def show(share: float) -> None:
        nonlocal shown, warned
        seconds = monotonic() - start
        left = pace.time_left(share)
        if sys.stderr.isatty() and seconds > QUIET_SECONDS:
            shown = f"{label} {share:4.0%}  {left or ''}".ljust(len(shown))
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)
        elif left and not warned:
            warned = True
            print(f"{label}: {left}", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print("\r" + " " * len(shown) + "\r", end="", file=sys.stderr)
