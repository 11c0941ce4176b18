"""A second file, of rows to test on or to predict, read the way its training table was."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from knn_core.dataset import DATE, TEXT, UNKNOWN_CLASS, Dataset
from knn_core.errors import InputError
from knn_core.runtime.caching import lazy
from knn_core.tables.columns.categories import code_texts, is_placeholder
from knn_core.tables.columns.cells import Ids
from knn_core.tables.columns.encoder import Encoder, Values, side_by_side
from knn_core.tables.columns.extremes import MISSING_CODES, find_missing_codes
from knn_core.tables.columns.parsed import OVERLONG, Parsed
from knn_core.tables.formats.frames import FRAME_NAME, parse_frame
from knn_core.tables.matching import Positions, match_columns, names_a_feature, parse_like
from knn_core.tables.options import GUESS_ALL, ReadOptions
from knn_core.tables.overlap import are_training_rows
from knn_core.tables.schema import Field, Training
from knn_core.wording import bounded, count_of, name_lines, quote, quote_all

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHEETS_TRIED = 10


@dataclass(frozen=True, eq=False)
class Queries:
    name: str
    dataset: Dataset  # one row for each row of the file, under the training set's names and codes
    lines: np.ndarray
    notes: tuple[str, ...]
    parsed: Parsed
    # True for a row with no feature's value, or that is no row of data. Its true answer counts as unknown.
    unanswerable: np.ndarray
    is_training: bool  # its rows with an answer are the training rows, so a score on them flatters

    @lazy
    def cells(self) -> "pd.DataFrame":
        """The file's own columns, as text."""
        texts = [cells.as_seen for cells in self.parsed.cells]
        return pa.table(texts, names=list(self.parsed.columns)).to_pandas()


def read_queries(data: bytes, name: str, training: Training, options: ReadOptions = GUESS_ALL) -> Queries:
    """Uses the format options only."""
    parsed = parse_like(data, name, training, options)
    if options.sheet is not None or len(parsed.sheets) < 2:
        return _interpret_like(parsed, training)
    # Of a workbook, the sheet to answer has new rows, and at best training's names.
    fitting = []
    try:
        fitting.append(_interpret_like(parsed, training))
    except InputError:
        if names_a_feature(parsed, training):
            raise
    why = "holds the training rows" if fitting and fitting[0].is_training else "lacks training's names"

    def faults(queries: Queries) -> tuple[bool, bool]:
        return queries.is_training, not names_a_feature(queries.parsed, training)

    for sheet in [sheet for sheet in parsed.sheets if sheet != parsed.sheet][:_MOST_SHEETS_TRIED]:
        if fitting and not any(faults(fitting[-1])):
            break
        with suppress(InputError):
            other = read_queries(data, name, training, replace(options, sheet=sheet))
            note = f"Read sheet {quote(sheet)}, as {quote(parsed.sheet or '')} {why}."
            fitting.append(replace(other, notes=(note, *other.notes)))
    return min(fitting, key=faults) if fitting else _interpret_like(parsed, training)


def frame_queries(frame: "pd.DataFrame", training: Training, name: str = FRAME_NAME) -> Queries:
    """One query for each row of the frame."""
    parsed = parse_frame(frame, name, every_row=True)
    is_numbered = list(frame.columns) == list(range(len(frame.columns)))
    if is_numbered and not {field.name for field in training.schema.features} <= set(parsed.columns):
        parsed = replace(parsed, written_names=("",) * len(parsed.columns))
    return _interpret_like(parsed, training)


def read_column(parsed: Parsed, training: Training, column: int) -> Values:
    """A file's only column, as this column of the training set."""
    return _Reading(parsed, training).feature(0, column)


def _interpret_like(parsed: Parsed, training: Training) -> Queries:
    known, features = training.dataset, training.schema.features
    found, match_notes = match_columns(parsed, training)
    odd_rows = _odd_rows(parsed, training, found)
    unanswerable = np.zeros(len(parsed.lines), bool)
    for rows in odd_rows.values():
        unanswerable[rows] = True
    blanked = tuple(cells.blanked(unanswerable) for cells in parsed.cells)
    reading = _Reading(replace(parsed, cells=blanked), training)
    values, categories = side_by_side(
        (reading.feature(found[field.name], column) for column, field in enumerate(features)),
        len(parsed.lines),
        len(features),
    )
    answers, classes = reading.answers(found.get(known.target_name))
    ids = Ids({name: parsed.cells[found[name]] for name in known.ids if name in found})
    dataset = Dataset(
        values, answers, classes, known.columns, categories, known.target_name, known.kinds, parsed.lines, ids
    )
    is_training = are_training_rows(dataset, known)
    odd_rows["no feature has a value"] = empty = _rows_without_values(
        dataset, known, np.flatnonzero(~unanswerable)
    )
    unanswerable[empty] = True
    if unanswerable.any():
        unknown = np.nan if classes is None else np.int32(UNKNOWN_CLASS)
        dataset = replace(dataset, target=np.where(unanswerable, unknown, answers))

    notes = [*parsed.notes, *match_notes]
    if is_training and dataset.answered.any():
        notes.append(
            "These are the training rows, each its own nearest neighbour, so a score on them flatters."
        )
    for reason, rows in odd_rows.items():
        if len(rows):
            notes.append(f"No answer can be given for {name_lines(parsed.lines[rows])}, where {reason}.")
    unanswered = parsed.lines[~dataset.answered & ~unanswerable]
    if len(unanswered) and dataset.answered.any():
        notes.append(f"No answer is given in {count_of(len(unanswered), 'row')}: {name_lines(unanswered)}.")
    notes += reading.encoder.notes
    return Queries(parsed.name, dataset, parsed.lines, bounded(notes), parsed, unanswerable, is_training)


def _odd_rows(parsed: Parsed, training: Training, found: Positions) -> dict[str, np.ndarray]:
    """A text that is the only feature, and in the last column, may hold the separator without quotes."""
    only_text = training.dataset.kinds == (TEXT,)
    ends_in_text = only_text and found[training.dataset.columns[0]] == len(parsed.columns) - 1
    return {why: rows for why, rows in parsed.odd_rows.items() if not (ends_in_text and why == OVERLONG)}


def _rows_without_values(dataset: Dataset, training: Dataset, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` that hold only gaps, and placeholders that are no category of training's."""
    for column, (categories, known) in enumerate(zip(dataset.categories, training.categories, strict=True)):
        values = dataset.values[rows, column]
        if categories is None:
            rows = rows[np.isnan(values)]
        else:
            codes, seen = np.unique(values).astype(int).tolist(), len(known or ())
            gaps = [c for c in codes if not categories[c] or (c >= seen and is_placeholder(categories[c]))]
            rows = rows[np.isin(values, gaps)]
    return rows


class _Reading:
    """Reads a second file's columns by the types and codes of training's."""

    def __init__(self, parsed: Parsed, training: Training) -> None:
        self.encoder = Encoder(parsed, training.schema.options)
        self.schema, self.known = training.schema, training.dataset
        self.features = self.schema.features

    def feature(self, position: int, column: int) -> Values:
        field, known = self.features[column], self.known.categories[column]
        if known is None:
            values = self._numbers(position, field, self.known.values[:, column])
            self._refuse_words(position, field, values)
            return values, None
        if field.kind == TEXT:
            return code_texts(self.encoder.parsed.cells[position], known)
        coded = self.encoder.categories(position, known)
        if unseen := [category for category in coded.names[len(known) :] if category]:
            self.encoder.notes.append(
                f"{quote(field.name)} has categories that training never saw: {quote_all(unseen)}."
            )
        return coded.codes, coded.names

    def answers(self, position: int | None) -> Values:
        classes, target, encoder = self.known.classes, self.schema.target, self.encoder
        if position is None or target is None:
            rows = len(encoder.parsed.lines)
            return np.full(rows, np.nan if classes is None else np.int32(UNKNOWN_CLASS)), classes
        if classes is None:
            cells = encoder.parsed.cells[position]
            if cells.word_count:
                encoder.blank(
                    position, cells.holds(list(filter(is_placeholder, cells.words.texts.to_pylist())))
                )
            values = self._numbers(position, target, self.known.target)
            self._refuse_words(position, target, values)
            return values, None
        labels = encoder.labels(position, classes)
        if shown := dict(self.schema.shown_classes):
            # The dating data comes with numbered classes and with named ones.
            twins = shown | {name: number for number, name in shown.items()}
            renamed = encoder.labels(position, tuple(twins.get(label, label) for label in classes))
            labels = min(labels, renamed, key=lambda coded: len(coded.names))
        if unseen := labels.names[len(classes) :]:
            encoder.notes.append(
                f"Training never saw {quote_all(unseen)} as a class, so those rows count as errors."
            )
        return labels.codes, classes + unseen

    def _numbers(self, position: int, field: Field, trained: np.ndarray) -> np.ndarray:
        encoder = self.encoder
        if field.kind == DATE:
            date_format = encoder.parsed.cells[position].declared.date_format or field.date_format
            day_first = None if date_format else encoder.is_day_first(position, field.day_first)
            return encoder.days(position, day_first, date_format)
        encoder.read_durations(position, expected=True)
        # A code counts as a gap even if training had no gap to write it for.
        ends = MISSING_CODES.intersection(encoder.parsed.cells[position].span)
        strangers = [code for code in ends if field.span and not field.span[0] <= code <= field.span[1]]
        if field.missing_codes or strangers:
            new_codes = set(find_missing_codes(np.append(trained, strangers))) if strangers else set()
            encoder.blank_codes(position, sorted({*field.missing_codes, *new_codes.intersection(strangers)}))
        return self._on_trainings_scale(position, field, encoder.numbers(position))

    def _refuse_words(self, position: int, field: Field, values: np.ndarray) -> None:
        """Words in most rows and no number in any mean that this is another column."""
        parsed = self.encoder.parsed
        cells = parsed.cells[position]
        words = len(cells) - cells.gaps if field.kind == DATE else cells.word_count
        if not np.isnan(values).all() or 2 * words <= len(cells):
            return
        if not field.has_words or len(cells) > 2:
            row = int(np.argmax(~cells.missing))
            raise InputError(
                f"{parsed.name}: column {quote(parsed.columns[position])} has {quote(cells.text(row))} "
                f"on line {parsed.lines[row]}, where {self.schema.name} has {field.kind}s."
            )

    def _on_trainings_scale(self, position: int, field: Field, values: np.ndarray) -> np.ndarray:
        parsed, notes, training = self.encoder.parsed, self.encoder.notes, self.schema.name
        unit, name = parsed.cells[position].unit, quote(parsed.columns[position])
        if unit and field.unit and unit.casefold() != field.unit.casefold():
            raise InputError(
                f"{parsed.name}: column {name} is in {quote(unit)}, "
                f"but in {training} it is in {quote(field.unit)}."
            )
        # A workbook stores 45% as 0.45, while its CSV export says 45%.
        trained_on_shares = _are_shares(np.array(field.span or ()))
        if unit == "%" and not field.unit and trained_on_shares and not _are_shares(values):
            notes.append(f"The percentages in {name} are divided by 100, as in {training}.")
            return values / 100
        if field.unit == "%" and not unit and parsed.sheet and not trained_on_shares and _are_shares(values):
            notes.append(f"The shares in {name} are read as percentages, as in {training}.")
            return values * 100
        return values


def _are_shares(values: np.ndarray) -> bool:
    return not (np.abs(values) > 1).any()
