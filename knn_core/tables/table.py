"""The second half of reading: from columns of cells to features and a target."""

from dataclasses import dataclass, replace

import numpy as np

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT, UNKNOWN_CLASS, Dataset
from knn_core.errors import InputError
from knn_core.tables.built_in import DATING_CLASSES, DATING_TARGET, dating_names
from knn_core.tables.columns.categories import code_texts
from knn_core.tables.columns.cells import Ids, spell
from knn_core.tables.columns.choices import Choices, resolve_choices
from knn_core.tables.columns.dates import holds_dates
from knn_core.tables.columns.encoder import Encoder, Values, side_by_side
from knn_core.tables.columns.extremes import MISSING_CODES, find_missing_codes, find_squeezer
from knn_core.tables.columns.names import is_named_like_id
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.columns.roles import CHOSEN, DECLARED, choose_roles, column_as, notes_on
from knn_core.tables.columns.summary import Column
from knn_core.tables.columns.target import guess_target, guess_task
from knn_core.tables.columns.texts import ROWS_TO_JUDGE_IDS, differs_in_nearly_every_row, is_free_text
from knn_core.tables.formats.parsing import parse
from knn_core.tables.options import GUESS_ALL, NO_TARGET, ReadOptions
from knn_core.tables.schema import GROUP, ID, TARGET, TIME, Field, Format, Schema
from knn_core.wording import bounded, count_of, name_lines, quote

MOST_LONE_CLASSES = 1_000  # with about one row each


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    dataset: Dataset
    shown: Dataset  # the same arrays, under the names to display
    columns: tuple[Column, ...]  # every column of the file
    notes: tuple[str, ...]
    parsed: Parsed
    target_guess: str | None  # the note that says so, if the target was guessed

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def lines(self) -> np.ndarray:
        """The file line of each row of the dataset."""
        assert self.dataset.lines is not None
        return self.dataset.lines

    @property
    def options(self) -> ReadOptions:
        return self.schema.options


def read_table(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Table:
    return interpret(parse(data, name, options), options)


def interpret(parsed: Parsed, options: ReadOptions = GUESS_ALL) -> Table:
    """Uses the options on meaning only."""
    _check_shape(parsed, options)
    return _Reading(parsed, options).table()


def _check_shape(parsed: Parsed, options: ReadOptions) -> None:
    if not len(parsed.lines):
        raise InputError(f"{parsed.name} has a header but no rows of data.")
    if options.target == NO_TARGET:
        return
    if len(parsed.columns) > 1:
        if options.separator is None and options.header is None and _reads_like_prose(parsed):
            raise InputError(f"{parsed.name} reads like sentences; if it is a table, choose its separator.")
        return
    if is_free_text("text", parsed.cells[0]):
        raise InputError(f"{parsed.name} holds only sentences, and a table needs a feature and a target.")
    hint = "; if it has more, choose the separator" if parsed.separator else ""
    raise InputError(f"{parsed.name} has only one column, and a table needs a feature and a target{hint}.")


def _reads_like_prose(parsed: Parsed) -> bool:
    """A few lines that happen to have as many spaces or commas each, but no number and no label in common."""
    has_phrases = parsed.separator in (",", ";") and all(" " in name for name in parsed.written_names)
    if parsed.sheet or not (has_phrases or (parsed.separator == " " and len(parsed.columns) > 2)):
        return False
    ends = (parsed.cells[0], parsed.cells[-1])
    return not any(c.numeric_share for c in parsed.cells) and all(c.distinct == len(c) for c in ends)


class _Reading:
    """A training file on its way to a `Table`: first the target, then the rows that have one."""

    def __init__(self, parsed: Parsed, options: ReadOptions) -> None:
        self.source, self.options = parsed, options
        self.real_names = dating_names(parsed)
        self.choices: Choices = resolve_choices(parsed, options, self.real_names)
        self.encoder = Encoder(parsed, options)
        for position in range(len(parsed.columns)):
            if position not in self.choices.nominal + self.choices.text:
                self.encoder.read_durations(position)
        self.columns: dict[int, Column] = {}

    @property
    def parsed(self) -> Parsed:
        return self.encoder.parsed

    def table(self) -> Table:
        target, why = self._choose_target()
        answers, classes = np.full(len(self.parsed.lines), np.nan), None
        answered = np.ones(len(answers), bool)
        if target is not None:
            answers, classes = self._read_target(target, why)
            answered = ~np.isnan(answers) if classes is None else answers != UNKNOWN_CLASS
        others = choose_roles(self.parsed, target, self.choices, answered)
        for position, column in others.items():
            self._describe(position, column)
        columns = tuple(column for _, column in sorted(self.columns.items()))
        schema = self._schema(tuple(column.field for column in columns))
        dataset = self._dataset(schema, answers, classes, answered)
        shown = schema.shown(dataset)
        is_guess = why not in (CHOSEN, DECLARED)
        guess = f"The target is a guess: {quote(shown.target_name)} is {why}." if is_guess else None
        notes = [
            guess,
            *self.parsed.notes,
            self._unanswered_note(answered),
            *notes_on(others),
            *self.encoder.notes,
        ]
        return Table(schema, dataset, shown, columns, bounded(filter(None, notes)), self.source, guess)

    def _choose_target(self) -> tuple[int | None, str]:
        if self.choices.target or self.options.target == NO_TARGET:
            return next(iter(self.choices.target), None), CHOSEN
        return guess_target(self.parsed, self.choices)

    def _task(self, target: int) -> str:
        if self.options.task:
            return self.options.task
        if target in self.choices.nominal + self.choices.numeric:
            return "classification" if target in self.choices.nominal else "regression"
        return guess_task(self.parsed.columns[target], self.parsed.cells[target])

    def _read_target(self, target: int, why: str) -> Values:
        parsed, options = self.parsed, self.options
        cells, name = parsed.cells[target], parsed.columns[target]
        subject = f"{parsed.name}: the target, {quote(name)},"
        advice = "choose another column as the target"
        if why != CHOSEN and len(cells) >= ROWS_TO_JUDGE_IDS:
            if holds_dates(cells):
                raise InputError(f"{subject} holds dates; {advice}.")
            if is_named_like_id(name) and differs_in_nearly_every_row(cells):
                raise InputError(f"{subject} looks like an id; {advice}.")
        if self._task(target) == "regression":
            if cells.numeric_share < 0.5:
                raise InputError(f"{subject} does not hold numbers, which regression needs.")
            self._describe(target, column_as(parsed, target, TARGET, NUMBER, why))
            numbers = self.encoder.numbers(target)
            if np.count_nonzero(~np.isnan(numbers)) < 2:
                raise InputError(f"{subject} has a number in fewer than two rows.")
            return numbers, None
        is_meant = (options.task or cells.is_numeric) and cells.distinct <= MOST_LONE_CLASSES
        if not is_meant and differs_in_nearly_every_row(cells):
            raise InputError(
                f"{subject} differs in nearly every row, so it has no classes to learn; {advice}."
            )
        self._describe(target, column_as(parsed, target, TARGET, CATEGORY, why))
        labels = self.encoder.labels(target)
        if not labels.names:
            raise InputError(f"{subject} has no values; {advice}.")
        if len(labels.names) == 1:
            # Above nothing but words, a first row of data can pass for a header.
            in_doubt = (
                parsed.header and options.header is None and not any(c.is_numeric for c in parsed.cells)
            )
            hint = ", so choose 'no header' if the first row is data" if in_doubt else ""
            raise InputError(
                f"{subject} has a single class, {quote(labels.names[0])}; at least two are needed{hint}."
            )
        return labels.codes, labels.names

    def _unanswered_note(self, answered: np.ndarray) -> str | None:
        lines = self.parsed.lines[~answered]
        if not len(lines):
            return None
        return f"Left out {count_of(len(lines), 'row')} without a target: {name_lines(lines)}."

    def _describe(self, position: int, column: Column) -> None:
        """Add to the column's field how its values are written, and make gaps of its missing codes."""
        cells, field = column.cells, replace(column.field, shown_name=self.real_names.get(column.name))
        is_read = field.is_feature or field.role in (TARGET, TIME)
        if field.kind == DATE and is_read:
            day_first = self.encoder.is_day_first(position)
            field = replace(field, day_first=day_first, date_format=cells.declared.date_format)
        may_have_codes = field.kind == NUMBER and is_read and position not in self.choices.keep
        if may_have_codes and MISSING_CODES.intersection(cells.span):
            field = replace(field, missing_codes=find_missing_codes(cells.read_numbers()))
            self.encoder.blank_codes(position, field.missing_codes, "; keep the column if it is a real value")
            cells = self.parsed.cells[position]
        if (field.kind == NUMBER or cells.is_numeric) and not np.isnan(cells.span[0]):
            field = replace(field, span=cells.span, unit=cells.unit, has_words=cells.word_count > 0)
        self.columns[position] = Column(field, column.reason, cells)

    def _schema(self, fields: tuple[Field, ...]) -> Schema:
        parsed = self.parsed
        decimal = (parsed.decimal or ".") if parsed.decimal_is_known else None
        written = Format(parsed.encoding, parsed.sheet, parsed.separator, decimal, parsed.header)
        is_dating = any(field.role == TARGET and field.shown_name == DATING_TARGET for field in fields)
        return Schema(parsed.name, fields, written, self.options, tuple(DATING_CLASSES.items()) * is_dating)

    def _dataset(
        self, schema: Schema, answers: np.ndarray, classes: tuple[str, ...] | None, answered: np.ndarray
    ) -> Dataset:
        features = [position for position, field in enumerate(schema.fields) if field.is_feature]
        values, categories = side_by_side(
            (self._read_feature(position, answered) for position in features),
            int(np.count_nonzero(answered)),
            len(features),
        )
        position_of = {field.role: position for position, field in enumerate(schema.fields)}
        return Dataset(
            values=values,
            target=answers[_rows(answered)],
            classes=classes,
            columns=tuple(field.name for field in schema.features),
            categories=categories,
            target_name=schema.target.name if schema.target else "",
            kinds=tuple(field.kind for field in schema.features),
            lines=self.parsed.lines[_rows(answered)],
            ids=self._ids(schema.fields, answered),
            groups=self._read_groups(position_of[GROUP], answered) if GROUP in position_of else None,
            times=self._read_times(position_of[TIME], answered) if TIME in position_of else None,
        )

    def _read_feature(self, position: int, answered: np.ndarray) -> Values:
        field, cells = self.columns[position].field, self.parsed.cells[position]
        if field.kind == TEXT:
            return code_texts(cells if answered.all() else cells.take(answered))
        if field.kind == CATEGORY:
            coded = self.encoder.categories(position, rows=None if answered.all() else answered)
            return coded.codes, coded.names
        values = self._read_numbers(position, answered)
        if field.kind == NUMBER and (found := find_squeezer(values)):
            lines = self.parsed.lines[answered][values == found[0]]
            self.encoder.notes.append(
                f"In {quote(field.name)}, {spell(found[0])} squeezes all other values into "
                f"{'under 1%' if found[1] < 0.01 else f'{found[1]:.0%}'} of the scale: {name_lines(lines)}; "
                "if it stands for a gap, name it as a missing value."
            )
        return values, None

    def _read_numbers(self, position: int, answered: np.ndarray) -> np.ndarray:
        field = self.columns[position].field
        if field.kind == DATE:
            values = self.encoder.days(position, field.day_first, field.date_format)[_rows(answered)]
        else:
            values = self.encoder.numbers(position)[_rows(answered)]
        if np.isnan(values[0]) and np.isnan(values).all():
            raise InputError(
                f"{self.parsed.name}: column {quote(field.name)} has no {field.kind} "
                "in any row with a target; drop it, or make it nominal."
            )
        return values

    def _ids(self, fields: tuple[Field, ...], answered: np.ndarray) -> Ids:
        """The chosen ones first, and a mere index last, since the first is what a row is called by."""
        guessed = [
            position
            for position, field in enumerate(fields)
            if field.role == ID or (field.role == GROUP and is_named_like_id(field.name))
        ]
        guessed.sort(key=lambda p: fields[p].role == GROUP or fields[p].written_name in ("", "Unnamed: 0"))
        ids = {fields[p].name: self.source.cells[p] for p in (*self.choices.id, *guessed)}
        return Ids(ids if answered.all() else {name: cells.take(answered) for name, cells in ids.items()})

    def _read_groups(self, position: int, answered: np.ndarray) -> np.ndarray:
        coded, name = self.encoder.categories(position, rows=answered), quote(self.parsed.columns[position])
        if len(coded.names) < 2:
            raise InputError(f"{self.parsed.name}: the group, {name}, is the same in every row.")
        if not coded.names[0]:
            lines = name_lines(self.parsed.lines[answered][coded.codes == 0])
            self.encoder.notes.append(f"Rows without a {name} count as one more group: {lines}.")
        return coded.codes

    def _read_times(self, position: int, answered: np.ndarray) -> np.ndarray:
        name = quote(self.parsed.columns[position])
        if self.columns[position].field.kind not in (NUMBER, DATE):
            raise InputError(f"{self.parsed.name}: the time, {name}, holds neither dates nor numbers.")
        times = self._read_numbers(position, answered)
        unknown, earliest = np.isnan(times), np.nanmin(times)
        if earliest == np.nanmax(times):
            raise InputError(f"{self.parsed.name}: the time, {name}, is the same in every row.")
        if unknown.any():
            lines = name_lines(self.parsed.lines[answered][unknown])
            self.encoder.notes.append(
                f"Rows without a {name} count as the earliest, and are never tested: {lines}."
            )
        return np.where(unknown, earliest, times)


def _rows(answered: np.ndarray) -> np.ndarray | slice:
    """An index that copies nothing where it takes every row."""
    return slice(None) if answered.all() else answered
