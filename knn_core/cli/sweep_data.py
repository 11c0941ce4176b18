"""The files that `sweep` is given, loaded: a table or digits."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from knn_core.cli.report import terminal_progress
from knn_core.cli.tables import load_queries, load_table, second_file_options
from knn_core.dataset import Dataset
from knn_core.digits.files import paths as files
from knn_core.errors import InputError
from knn_core.export.origin import DigitsOrigin, Origin, TableOrigin
from knn_core.tables import Table


class Data(NamedTuple):
    origin: Origin
    training: Dataset
    test: Dataset | None
    notes: tuple[str, ...]
    table: Table | None = None


def load_data(args: Namespace) -> Data:
    if args.digits:
        if args.test:
            raise InputError("With --digits, keep the test digits in a test folder and give --test-folder.")
        return load_digits(args.files, args.pixels, args.test_folder)
    if len(args.files) != 1:
        raise InputError(f"sweep takes one table, but {len(args.files)} files were given (see --help).")
    if args.pixels or args.test_folder:
        raise InputError("--pixels and --test-folder go with --digits only.")
    table = load_table(args.files[0], args)
    origin = TableOrigin.of(table)
    if args.test is None:
        return Data(origin, table.dataset, None, table.notes, table)
    queries = load_queries(args.test, table, args)
    origin = replace(origin, test=queries.name, test_options=second_file_options(args))
    return Data(origin, table.dataset, queries.dataset, table.notes + queries.notes, table)


def load_digits(paths: Sequence[Path | str], pixels: bool = False, test_folder: bool = False) -> Data:
    """Scripts exported by version 0.1 call this too."""
    with terminal_progress("Reading") as progress:
        digits = files.load_digits(paths, pixels, test_folder, progress)
    origin = DigitsOrigin(digits.name, pixels, tuple(map(str, paths)))
    return Data(origin, digits.training, digits.test, digits.notes)
