"""The `knn-workbench` command."""

import atexit
import gc
import json
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module

from knn_core.cli.parser import build_parser
from knn_core.cli.paths import settle_paths
from knn_core.cli.report import Report, printable
from knn_core.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    # Python would spend a tenth of a small job's time on collecting the libraries' garbage at exit.
    atexit.register(gc.freeze)
    try:
        args = build_parser().parse_args(argv)
        settle_paths(args)
        # Each command loads only the libraries that it needs.
        command = import_module(f"knn_core.cli.{args.command or 'dashboard'}")
        report: Report | None = command.run(args)
        if report is not None:
            _show([json.dumps(report.fields, allow_nan=False)] if args.json else map(printable, report.lines))
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print(
            "There is not enough memory for this job; try fewer rows, columns or values of k.",
            file=sys.stderr,
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _show(lines: Iterable[str]) -> None:
    try:
        print("\n".join(lines), flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
