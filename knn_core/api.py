"""`knn_core.fit` and `knn_core.load`: a model from a table, or from its file."""

from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like

from knn_core.digits.files.paths import Paths, load_digits
from knn_core.errors import InputError
from knn_core.evaluation.fitting import fit_model
from knn_core.model.digits import DIGITS_K, corrected
from knn_core.model.frames import as_frame
from knn_core.model.pipeline import Model
from knn_core.runtime.files import read_file
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import Settings, chosen_decision, chosen_settings
from knn_core.tables import ReadOptions, Table, interpret, parse, parse_frame
from knn_core.wording import quote_all

COLUMN_LISTS = ("drop", "keep", "nominal", "numeric", "text", "id", "missing")


def fit(
    data: Any = None,
    target: Any = None,
    k: int | None = None,
    tune: bool = False,
    *,
    metric: str | None = None,
    weights: str | None = None,
    scaling: str | None = None,
    clip: bool = False,
    balanced: bool = False,
    seed: int = 0,
    score: str | None = None,
    positive: Any = None,
    threshold: float | None = None,
    cost: tuple[float, float] | None = None,
    digits: bool = False,
    pixels: bool = False,
    **reading: Any,
) -> Model:
    """A model of a table, which is a path or a DataFrame, treated as the pages treat it.

    target: the column to predict; a guess by default. k: 10, or the tuned one.
    positive: the class to catch, from a `threshold` up or at the least `cost` (of a miss, of a false alarm).
    digits: `data` names labelled handwriting, compared by shape or by `pixels`.
    reading: any other field of `ReadOptions`, such as `drop=["name"]` or `group="patient"`.

    The model's `notes` tell what was guessed, left out or lowered.
    """
    settings = chosen_settings(metric, weights, scaling, clip, balanced)
    decision = chosen_decision(positive, threshold, cost)
    choices: dict[str, Any] = {"tune": tune, "seed": seed, "score": score, "decision": decision}
    if digits:
        if reading or target is not None:
            raise InputError("Digits have no columns, so they take no target and no options for reading.")
        return fit_digits(() if data is None else data, pixels, settings, k, **choices)
    if pixels or data is None:
        raise InputError("fit needs a table, or digits=True.")
    if unknown := reading.keys() - {each.name for each in fields(ReadOptions)}:
        raise InputError(f"fit has no option {quote_all(sorted(unknown))}.")
    if is_list_like(target):
        raise InputError(
            "The target is a column's name; with X and y, use TableClassifier or TableRegressor."
        )
    reading |= {name: as_names(reading[name]) for name in reading.keys() & COLUMN_LISTS}
    options = ReadOptions(target=None if target is None else str(target), **reading)
    if isinstance(data, str | PathLike):
        table = interpret(parse(read_file(Path(data)), str(data), options), options)
    else:
        frame = as_frame(data)
        table = interpret(parse_frame(frame, "the DataFrame"), options)
        choices["labels"] = _labels_as_held(frame, table)
    training, schema, notes = table.dataset, table.schema, table.notes
    del table  # its cells would add to the fit's peak memory
    pa.default_memory_pool().release_unused()
    return fit_model(training, settings, k, schema=schema, notes=notes, **choices)


def as_names(given: Any) -> tuple[str, ...]:
    """Of one column, several or none."""
    return () if given is None else tuple(map(str, given if is_list_like(given) else [given]))


def fit_digits(
    paths: Paths,
    pixels: bool,
    settings: Settings,
    k: int | None,
    progress: Progress = no_progress,
    **choices: Any,
) -> Model:
    """Of labelled files, folders and zips, corrections among them; with none, of the built-in digits."""
    found = load_digits(paths, pixels, progress=part_of(progress, 0, 2))
    if k is None and not choices["tune"]:
        k = DIGITS_K
    settings = replace(settings, scaling="none")
    model = fit_model(
        found.examples, settings, k, notes=found.notes, progress=part_of(progress, 1, 2), **choices
    )
    return corrected(model, found.corrections)


def _labels_as_held(frame: pd.DataFrame, table: Table) -> tuple[Any, ...]:
    """Each class as a number or a truth value, if that is what the frame holds."""
    dataset = table.dataset
    if dataset.classes is None or dataset.lines is None:
        return ()
    row_of_class = np.empty(len(dataset.classes), np.int64)
    row_of_class[dataset.target] = dataset.lines - 1
    labels = frame.iloc[row_of_class, table.parsed.columns.index(dataset.target_name)].tolist()
    return tuple(labels) if all(isinstance(label, int | float) for label in labels) else ()


def load(path: str | PathLike[str]) -> Model:
    """Open a file written by `Model.save`, the `fit` command or a page. Opening runs no code."""
    return Model.from_bytes(read_file(Path(path)), str(path))
