"""Every command's arguments. No numeric library is imported here, so `--help` answers at once."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from knn_core.errors import InputError
from knn_core.settings import ALLOWED, CHOICES, DEFAULT_K, METRICS, SCALINGS, SCORES, WEIGHTS, read_k, read_ks

Value = TypeVar("Value")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.prog}: {message} (see --help).")


def _typed(read: Callable[[str], Value]) -> Callable[[str], Value]:
    """Argparse would replace the reader's sentence with one of its own."""

    def reading(text: str) -> Value:
        try:
            return read(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(error) from error

    return reading


one_k, many_ks = _typed(read_k), _typed(read_ks)


def two_costs(text: str) -> tuple[float, float]:
    try:
        miss, false_alarm = map(float, text.split(":"))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"give two numbers such as 5:1, not {text!r}") from error
    return miss, false_alarm


def add_table_arguments(command: argparse.ArgumentParser) -> None:
    columns = command.add_argument_group("columns (by name, or by number from 1)")
    columns.add_argument("--target", metavar="COLUMN", help="the column to predict (default: a guess)")
    columns.add_argument("--task", choices=("classification", "regression"), help="default: a guess")
    columns.add_argument("--match-case", action="store_true", help="keep labels such as Yes and yes apart")
    for flag, meaning in (
        ("--drop", "leave out"),
        ("--keep", "use, though they look like identifiers"),
        ("--nominal", "treat as categories"),
        ("--numeric", "treat as numbers"),
        ("--text", "treat as free text"),
        ("--id", "name the rows by"),
    ):
        columns.add_argument(
            flag,
            action="append",
            default=[],
            metavar="COLUMNS",
            help=f"{meaning} (repeat, or list with commas)",
        )
    columns.add_argument(
        "--group", metavar="COLUMN", help="in tests and tuning, keep each group's rows together"
    )
    columns.add_argument("--time", metavar="COLUMN", help="in tests and tuning, answer only later rows")

    layout = command.add_argument_group("file format (default: a guess)")
    layout.add_argument(
        "--header", choices=("yes", "no"), nargs="?", const="yes", help="the first row holds names"
    )
    layout.add_argument(
        "--no-header", dest="header", action="store_const", const="no", help="same as --header no"
    )
    layout.add_argument("--encoding", help="such as utf-8, gbk or cp1252")
    layout.add_argument("--separator", help="one character, or 'tab' or 'space'")
    layout.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    layout.add_argument("--sheet", help="a workbook's sheet")
    layout.add_argument("--test-sheet", metavar="SHEET", help="the second file's sheet, if it is another")
    layout.add_argument(
        "--missing", action="append", default=[], metavar="VALUE", help="one more spelling of a gap"
    )


def add_distance_arguments(group: Any) -> None:
    group.add_argument("--metric", choices=ALLOWED["metric"], help=f"default: {METRICS[0]}")
    group.add_argument("--scaling", choices=SCALINGS, help=f"default: {SCALINGS[0]}, or none with cosine")


def add_model_arguments(command: argparse.ArgumentParser) -> None:
    model = command.add_argument_group("model")
    add_distance_arguments(model)
    model.add_argument("--weights", choices=WEIGHTS, help=f"default: {WEIGHTS[0]}")
    model.add_argument("--clip", action="store_true", help="pull test values into the training range")
    model.add_argument("--balanced", action="store_true", help="give rare classes as much say as common ones")
    model.add_argument(
        "--tune", action="store_true", help="search for better settings, on training rows only"
    )
    model.add_argument("--seed", type=int, default=0, help="for shuffled splits and tuning (default: 0)")
    scores = [score for of_task in SCORES.values() for score in of_task]
    model.add_argument(
        "--score", choices=scores, help="default: error, rmse in regression, or cost with --cost"
    )

    deciding = command.add_argument_group("deciding")
    deciding.add_argument("--positive", metavar="CLASS", help="the class to catch")
    when = deciding.add_mutually_exclusive_group()
    when.add_argument("--threshold", type=float, metavar="P", help="call it from this probability up")
    when.add_argument(
        "--cost", type=two_costs, metavar="MISS:FALSE_ALARM", help="call it where that costs least"
    )


def add_k_argument(command: argparse.ArgumentParser) -> None:
    hint = f"neighbours (default: {DEFAULT_K}, or the tuned or saved k)"
    command.add_argument("-k", "--kst", dest="k", type=one_k, help=hint)


def add_digit_set_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("files", type=Path, nargs="*", metavar="FILE", help="the table, or digits")
    data = command.add_argument_group("digits")
    data.add_argument("--digits", action="store_true", help="FILE holds digits (default: the built-in ones)")
    data.add_argument("--pixels", action="store_true", help="compare digits by raw pixels")


def add_fit_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL.knn", help="it holds the training rows"
    )
    add_k_argument(command)
    add_model_arguments(command)
    add_table_arguments(command)
    add_digit_set_arguments(command)


def add_predict_arguments(command: argparse.ArgumentParser) -> None:
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("-r", "--train", type=Path, help="the table to learn from")
    source.add_argument("-m", "--model", type=Path, help="a saved model")
    command.add_argument(
        "-t", "--test", type=Path, required=True, help="the rows to answer; the target is optional"
    )
    add_k_argument(command)
    command.add_argument(
        "-o", "--output", type=Path, help="write the test rows and their answers as CSV or .xlsx"
    )
    command.add_argument(
        "--explain", type=int, metavar="LINE", help="explain the answer for this line of TEST"
    )
    add_model_arguments(command)
    add_table_arguments(command)


def add_similar_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help="a table, baskets or a saved model")
    asked = command.add_mutually_exclusive_group()
    asked.add_argument(
        "--to", action="append", metavar="ID", help="this row or item only; repeat it for a basket"
    )
    asked.add_argument("-t", "--test", type=Path, metavar="QUERIES", help="the rows of a second table")
    command.add_argument("-k", type=one_k, default=DEFAULT_K, help="neighbours (default: %(default)s)")
    command.add_argument("-o", "--output", type=Path, help="write the neighbours as CSV or .xlsx")
    chosen = command.add_argument_group("who chose what")
    chosen.add_argument("--items", metavar="COLUMN", help="what was chosen")
    chosen.add_argument("--by", metavar="COLUMN", help="who chose it")
    chosen.add_argument("--baskets", action="store_true", help="each line is a basket (default: a guess)")
    add_distance_arguments(command.add_argument_group("distance"))
    add_table_arguments(command)


def add_sweep_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-k", dest="ks", type=many_ks, default="1-20", help="such as 1-20 (default) or 4,8,12"
    )
    command.add_argument("--baselines", action="store_true", help="test other models on the same splits")
    command.add_argument(
        "--compare", choices=CHOICES, action="append", default=[], help="also sweep its other choices"
    )
    command.add_argument("--show-k", type=one_k, metavar="K", help="show the confusion matrix at this k")

    testing = command.add_argument_group("how to test")
    split = testing.add_mutually_exclusive_group()
    split.add_argument(
        "--folds", type=int, metavar="N", help="shuffled, stratified folds (the default, with 10)"
    )
    split.add_argument("--holdout", type=float, metavar="SHARE", help="test on a shuffled share of the rows")
    split.add_argument("--first-rows", type=float, metavar="SHARE", help="test on the first rows of the file")
    split.add_argument("--loo", action="store_true", help="leave one out")
    split.add_argument("-t", "--test", type=Path, help="test on a separate table")
    split.add_argument("--test-folder", action="store_true", help="test on the digits' own test folder")
    split.add_argument("--textbook", action="store_true", help="scale on all rows, test on the first half")
    testing.add_argument("--repeats", type=int, metavar="N", help="repeat the folds, shuffled anew")

    files = command.add_argument_group("files to write")
    files.add_argument("-o", "--output", type=Path, metavar="CSV", help="the figures for each k")
    files.add_argument("--report", type=Path, metavar="HTML", help="a self-contained report")
    files.add_argument("--script", type=Path, metavar="PY", help="a script that repeats this sweep")
    add_model_arguments(command)
    add_table_arguments(command)
    add_digit_set_arguments(command)


def add_digits_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="files, folders or zips")
    source = command.add_mutually_exclusive_group()
    source.add_argument("-r", "--train", type=Path, help="labelled examples (default: the built-in set)")
    source.add_argument("-m", "--model", type=Path, help="a saved model of digits")
    command.add_argument("-k", type=one_k, help="neighbours (default: 3, or the saved k)")
    command.add_argument("--single", action="store_true", help="each picture shows one character")
    command.add_argument("--pixels", action="store_true", help="compare raw pixels, as the book does")


def build_parser() -> Parser:
    parser = Parser(
        prog="knn-workbench", description="k-nearest neighbours. With no command, open the dashboard."
    )
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501, or the next free one)")
    parser.add_argument("--address", help="the address that it listens on (default: this computer only)")
    parser.add_argument(
        "--tables", type=Path, metavar="FOLDER", help="tables and models to offer every visitor"
    )
    commands = parser.add_subparsers(dest="command", title="commands")
    for name, meaning, add_arguments in (
        ("fit", "save a model of a table or of digits", add_fit_arguments),
        ("predict", "answer the rows of a table", add_predict_arguments),
        ("sweep", "measure the error at each k", add_sweep_arguments),
        ("similar", "find the nearest rows, or items chosen together", add_similar_arguments),
        ("digits", "read handwritten digits", add_digits_arguments),
    ):
        command = commands.add_parser(name, help=meaning, description=meaning.capitalize() + ".")
        command.add_argument("--json", action="store_true", help="print one JSON object")
        add_arguments(command)
    return parser
