"""A second file, of rows to test on or to predict, read the way its training table was."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from knn_core.dataset import DATE, UNKNOWN_CLASS, Dataset
from knn_core.errors import InputError
from knn_core.tables.cells import Ids, unguard
from knn_core.tables.features import Encoder, side_by_side
from knn_core.tables.frames import FRAME_NAME, parse_frame
from knn_core.tables.matching import (
    first_row_is_header,
    fits_by_position,
    match_columns,
    splits_a_lone_feature,
)
from knn_core.tables.options import ReadOptions
from knn_core.tables.parsing import GUESS_ALL, Parsed, is_local_encoding, parse_with_margins, without_margins
from knn_core.tables.schema import Field, Training
from knn_core.wording import bounded, count_of, name_lines, quote, quote_all

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Queries:
    name: str
    dataset: Dataset  # every row, under the training set's names and codes
    lines: np.ndarray
    notes: tuple[str, ...]
    parsed: Parsed

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """The file's own columns, as text."""
        texts = [unguard(cells.raw.cast(pa.string()).fill_null("")) for cells in self.parsed.cells]
        return pa.table(texts, names=list(self.parsed.columns)).to_pandas()


def read_queries(data: bytes, name: str, training: Training, options: ReadOptions = GUESS_ALL) -> Queries:
    """Uses the format options only."""
    parsed = _parse_like(data, name, training, options)
    if not len(parsed.lines):
        raise InputError(f"{name} has a header but no rows of data.")
    return _interpret_like(parsed, training)


def frame_queries(frame: "pd.DataFrame", training: Training, name: str = FRAME_NAME) -> Queries:
    """One query for each row of the frame."""
    parsed = parse_frame(frame, name, every_row=True)
    is_numbered = list(frame.columns) == list(range(len(frame.columns)))
    if is_numbered and not {field.name for field in training.schema.features} <= set(parsed.columns):
        parsed = replace(parsed, written_names=("",) * len(parsed.columns))
    return _interpret_like(parsed, training)


def _interpret_like(parsed: Parsed, training: Training) -> Queries:
    schema = training.schema
    found, match_notes = match_columns(parsed, training)
    encoder = Encoder(parsed, schema.options.match_case)
    known = training.dataset
    features = [
        _read_feature(encoder, found[field.name], training, field, categories)
        for field, categories in zip(schema.features, known.categories, strict=True)
    ]
    answers, classes = _read_answers(encoder, found.get(known.target_name), training)
    dataset = replace(
        known,
        values=side_by_side([values for values, _ in features]),
        categories=tuple(categories for _, categories in features),
        target=answers,
        classes=classes,
        lines=parsed.lines,
        ids=Ids({name: parsed.cells[found[name]] for name in known.ids if name in found}),
        groups=None,
        times=None,
    )
    unanswered = parsed.lines[~dataset.answered]
    if 0 < len(unanswered) < len(dataset):
        encoder.notes.append(
            f"No answer is given in {count_of(len(unanswered), 'row')}: {name_lines(unanswered)}."
        )
    return Queries(
        parsed.name, dataset, parsed.lines, bounded([*parsed.notes, *match_notes, *encoder.notes]), parsed
    )


def _parse_like(data: bytes, name: str, training: Training, options: ReadOptions) -> Parsed:
    """A few rows say little about their own format, so the training table helps with the guesses."""
    whole = parse_with_margins(data, name, options, as_text=True)
    like = training.schema.format
    if options.encoding is None and whole.has_local_encoding and is_local_encoding(like.encoding):
        return _parse_like(data, name, training, replace(options, encoding=like.encoding))
    # In `,2,3` the empty column is a missing value if the training table has room for it.
    parsed = whole if fits_by_position(whole, training) else without_margins(whole)
    if not len(parsed.lines) and not parsed.header:
        raise InputError(f"{name} has no rows of data.")
    if options.separator is None and splits_a_lone_feature(parsed, training):
        return _parse_like(data, name, training, replace(options, separator="\t"))
    if options.header is None and parsed.header not in (None, first_row_is_header(parsed, training)):
        return _parse_like(data, name, training, replace(options, header=not parsed.header))
    if not parsed.decimal_is_known and like.decimal and parsed.separator == like.separator:
        columns = tuple(replace(cells, decimal=like.decimal) for cells in parsed.cells)
        parsed = replace(parsed, cells=columns, decimal=like.decimal, decimal_is_known=True)
    return without_margins(parsed) if parsed.header else parsed


def _read_feature(
    encoder: Encoder, position: int, training: Training, field: Field, categories: tuple[str, ...] | None
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    if categories is None:
        return _read_numbers(encoder, position, training, field), None
    coded = encoder.categories(position, categories)
    unseen = [category or "(missing)" for category in coded.names[len(categories) :]]
    if unseen:
        encoder.notes.append(
            f"{quote(field.name)} has categories that training never saw: {quote_all(unseen)}."
        )
    return coded.codes, coded.names


def _read_numbers(encoder: Encoder, position: int, training: Training, field: Field) -> np.ndarray:
    parsed, cells = encoder.parsed, encoder.parsed.cells[position]
    is_date = field.kind == DATE
    values = encoder.numbers(position, is_date)
    subject = f"{parsed.name}: column {quote(parsed.columns[position])}"
    if np.isnan(values).all() and cells.word_count and (is_date or not field.has_words or len(values) > 2):
        row = int(np.argmax(~cells.missing))
        raise InputError(
            f"{subject} has {quote(cells.text(row))} on line {parsed.lines[row]}, "
            f"where {training.schema.name} has {'dates' if is_date else 'numbers'}."
        )
    unit, trained_unit = cells.numerals.unit, field.unit
    if unit and trained_unit and unit.casefold() != trained_unit.casefold():
        raise InputError(
            f"{subject} is in {quote(unit)}, but in {training.schema.name} it is in {quote(trained_unit)}."
        )
    # A workbook stores 45% as 0.45, while its CSV export says 45%.
    if (
        unit == "%"
        and not trained_unit
        and _are_shares(np.array(field.span or ()))
        and not _are_shares(values)
    ):
        encoder.notes.append(
            f"The percentages in {quote(field.name)} are divided by 100, as in {training.schema.name}."
        )
        return values / 100
    if (
        trained_unit == "%"
        and not unit
        and parsed.sheet
        and _are_shares(values)
        and not _are_shares(np.array(field.span or ()))
    ):
        encoder.notes.append(
            f"The shares in {quote(field.name)} are read as percentages, as in {training.schema.name}."
        )
        return values * 100
    return values


def _are_shares(values: np.ndarray) -> bool:
    return not (np.abs(values) > 1).any()


def _read_answers(
    encoder: Encoder, position: int | None, training: Training
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    classes, rows = training.dataset.classes, len(encoder.parsed.lines)
    target = training.schema.target
    if position is None or target is None:
        return (np.full(rows, np.nan) if classes is None else np.full(rows, UNKNOWN_CLASS, np.int32)), classes
    if classes is None:
        return _read_numbers(encoder, position, training, target), None
    labels = encoder.labels(position, classes)
    if shown := dict(training.schema.shown_classes):
        # The dating data comes with numbered classes and with named ones.
        twins = shown | {name: number for number, name in shown.items()}
        renamed = encoder.labels(position, tuple(twins.get(label, label) for label in classes))
        labels = min(labels, renamed, key=lambda coded: len(coded.names))
    unseen = labels.names[len(classes) :]
    if unseen:
        encoder.notes.append(
            f"Training never saw {quote_all(unseen)} as a class, so those rows count as errors."
        )
    return labels.codes, classes + unseen
