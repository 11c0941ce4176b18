"""The files that `sweep` is given, loaded: a table or digits."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from knn_core.cli.tables import load_queries, load_table, second_file_options
from knn_core.dataset import Dataset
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
    """Labelled digits from files, folders and zips; with no paths, the built-in ones."""
    # A table's sweep should not wait for the picture libraries.
    from knn_core.cli.digits import digit_files
    from knn_core.digits import built_in_digits, digit_dataset
    from knn_core.digits.files.loading import Loaded, load_training, split_roles

    names = tuple(map(str, paths))
    origin = DigitsOrigin(", ".join(names[:3]) or "the built-in digits", pixels, names)
    in_training_folder, others = (
        split_roles(digit_files([Path(path) for path in paths])) if paths else ([], [])
    )
    if test_folder and not in_training_folder:
        raise InputError(f"--test-folder needs a training and a test folder, not found in {origin.name}.")
    loaded = load_training(in_training_folder or others, origin.name) if paths else Loaded(built_in_digits())
    training = digit_dataset(loaded.digits, pixels)
    if not test_folder:
        unused = ["Only the training folder is used; --test-folder tests on the other."] * bool(
            in_training_folder
        )
        return Data(origin, training, None, (*loaded.notes, *unused))
    tested = load_training(others, origin.name)
    return Data(
        origin, training, digit_dataset(tested.digits, pixels, like=training), loaded.notes + tested.notes
    )
