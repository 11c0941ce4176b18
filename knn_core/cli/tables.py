"""What the commands share about tables: arguments in, tables and their description out."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from knn_core.dataset import CATEGORY, TEXT, Dataset
from knn_core.errors import InputError
from knn_core.model.model_file import is_model_file
from knn_core.model.pipeline import Model
from knn_core.runtime.files import read_file, write_file
from knn_core.tables import Queries, ReadOptions, Table, interpret, parse, read_queries, to_csv, to_xlsx
from knn_core.wording import count_of, quote_all

ROLE_FLAGS = ("drop", "keep", "nominal", "numeric", "text", "id")


def format_options(args: Namespace) -> ReadOptions:
    return ReadOptions(
        encoding=args.encoding,
        sheet=args.sheet,
        separator=args.separator,
        decimal=args.decimal,
        header=None if args.header is None else args.header == "yes",
        missing=tuple(args.missing),
    )


def second_file_options(args: Namespace) -> ReadOptions:
    """Where both files are one workbook, the training sheet is not the one to answer."""
    first = getattr(args, "train", None) or next(iter(getattr(args, "files", ())), None)
    is_same = first is not None and first.resolve() == args.test.resolve()
    return replace(format_options(args), sheet=args.test_sheet or (None if is_same else args.sheet))


def listed_columns(arguments: list[str], names: Sequence[str]) -> tuple[str, ...]:
    """Each argument is one column's name, which may hold commas, or else a list with commas."""
    return tuple(
        part.strip()
        for argument in arguments
        for part in ([argument] if argument in names else argument.split(","))
    )


def load_table(path: Path, args: Namespace) -> Table:
    data, options = read_file(path), format_options(args)
    if is_model_file(data):
        raise InputError(f"{path} is a saved model, not a table; use it with: knn-workbench predict -m.")
    parsed = parse(data, str(path), options)
    del data  # it would add to the peak memory
    roles: dict[str, Any] = {flag: listed_columns(getattr(args, flag), parsed.columns) for flag in ROLE_FLAGS}
    others = {flag: getattr(args, flag) for flag in ("target", "task", "match_case", "group", "time")}
    return interpret(parsed, replace(options, **roles, **others))


def load_queries(path: Path, training: Table | Model, args: Namespace) -> Queries:
    """Its notes start with its name, since they are printed beside the training table's."""
    options = second_file_options(args)
    if isinstance(training, Model):
        queries = training.read(path, options)
    else:
        queries = read_queries(read_file(path), str(path), training, options)
    return replace(queries, notes=tuple(f"{queries.name}: {note}" for note in queries.notes))


def write_table(path: Path, frame: pd.DataFrame) -> None:
    write_file(path, to_xlsx(frame) if path.suffix.lower() == ".xlsx" else to_csv(frame))


def _names(training: Dataset, kind: str) -> list[str]:
    return [training.columns[column] for column in training.columns_of(kind)]


def training_fields(training: Dataset, notes: Sequence[str]) -> dict[str, object]:
    """The JSON keys that describe the training rows."""
    columns = {
        "features": list(training.columns),
        "nominal": _names(training, CATEGORY),
        "text": _names(training, TEXT),
        "target": training.target_name,
    }
    return {
        "rows": len(training),
        **({} if training.holds_bitmaps else columns),
        "task": training.task,
        "notes": list(notes),
    }


def training_lines(name: str, training: Dataset, notes: Sequence[str]) -> Iterator[str]:
    """The same as the opening lines of a report."""
    if training.holds_bitmaps:
        yield f"{name}: {count_of(len(training), 'digit')}"
    else:
        kind = "a number" if training.classes is None else f"{len(training.classes):,} classes"
        target = f", target {training.target_name} ({kind})" if training.target_name else ""
        features = count_of(len(training.columns), "feature")
        yield f"{name}: {count_of(len(training), 'row')}, {features}{target}"
    for title, kind in ("Nominal", CATEGORY), ("Text", TEXT):
        if names := _names(training, kind):
            yield f"{title}: {quote_all(names)}"
    yield from (f"Note: {note}" for note in notes)
