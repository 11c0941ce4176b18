"""The second half of reading: from columns of cells to features and a target."""

from dataclasses import dataclass, field, replace

import numpy as np

from knn_core.dataset import CATEGORY, DATE, NUMBER, UNKNOWN_CLASS, Dataset
from knn_core.errors import InputError
from knn_core.tables import roles
from knn_core.tables.built_in import DATING_CLASSES, DATING_TARGET, dating_names
from knn_core.tables.cells import Cells, Ids
from knn_core.tables.dates import holds_dates
from knn_core.tables.features import ALL_ROWS, Encoder, side_by_side
from knn_core.tables.numerals import LARGEST
from knn_core.tables.options import ReadOptions
from knn_core.tables.parsing import GUESS_ALL, Parsed, parse
from knn_core.tables.roles import LEFT_OUT, NOMINAL, NUMERIC, TARGET, Role
from knn_core.tables.schema import FEATURE, ID, Field, Format, Schema
from knn_core.wording import bounded, count_of, name_lines, quote, quote_all, shorten

MOST_EXAMPLES = 3
MOST_LONE_CLASSES = 1_000  # with about one row each


@dataclass(frozen=True)
class Column:
    name: str
    role: str  # "numeric", "nominal", "left out" or "target"
    reason: str
    is_date: bool  # its numbers are days since 1970
    cells: Cells = field(repr=False)

    # These take a pass over the column, which only a preview needs.
    @property
    def gaps(self) -> int:
        return self.cells.gaps + (
            len(self.cells.unreadable) if self.role == NUMERIC and not self.is_date else 0
        )

    @property
    def distinct(self) -> int:
        return self.cells.distinct

    @property
    def example(self) -> str:
        """The first few different values."""
        texts = dict.fromkeys(filter(None, map(self.cells.text, range(min(len(self.cells), 12)))))
        return ", ".join(map(shorten, list(texts)[:MOST_EXAMPLES]))


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    dataset: Dataset
    shown: Dataset  # the same arrays, under the names to display
    lines: np.ndarray  # the file line of each row of the dataset
    columns: tuple[Column, ...]  # every column of the file
    notes: tuple[str, ...]
    parsed: Parsed

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def options(self) -> ReadOptions:
        return self.schema.options


def read_table(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Table:
    return interpret(parse(data, name, options), options)


def interpret(parsed: Parsed, options: ReadOptions = GUESS_ALL) -> Table:
    """Uses the options on meaning only."""
    _check_shape(parsed)
    real_names = dating_names(parsed)
    choices = roles.resolve_choices(parsed, options, real_names)
    target, why = roles.choose_target(parsed, choices)
    encoder = Encoder(parsed, options.match_case)
    answers, classes = _read_target(encoder, target, _task(parsed, target, options, choices), options)
    answered = ~np.isnan(answers) if classes is None else answers != UNKNOWN_CLASS
    role_of = roles.feature_roles(parsed, target, choices, answered)

    used = {position: role for position, role in role_of.items() if role.name != LEFT_OUT}
    rows = ALL_ROWS if answered.all() else answered
    features = [_read_feature(encoder, position, role, rows) for position, role in used.items()]
    all_roles = sorted((role_of | {target: Role(TARGET, why)}).items())
    fields = tuple(_field(parsed, i, role, classes, real_names) for i, role in all_roles)
    decimal = (parsed.decimal or ".") if parsed.decimal_is_known else None
    schema = Schema(
        parsed.name,
        fields,
        Format(parsed.encoding, parsed.sheet, parsed.separator, decimal, parsed.header),
        options,
        tuple(DATING_CLASSES.items()) if fields[target].shown_name == DATING_TARGET else (),
    )
    ids = {f.name: cells for f, cells in zip(fields, parsed.cells, strict=True) if f.role == ID}
    dataset = Dataset(
        values=side_by_side([values for values, _ in features]),
        target=answers[rows],
        classes=classes,
        columns=tuple(parsed.columns[position] for position in used),
        categories=tuple(categories for _, categories in features),
        target_name=parsed.columns[target],
        kinds=tuple(field.kind for field in schema.features),
        lines=parsed.lines[rows],
        ids=Ids(ids if rows is ALL_ROWS else {name: cells.take(answered) for name, cells in ids.items()}),
    )
    columns = tuple(
        Column(parsed.columns[i], role.name, role.reason, role.is_date, parsed.cells[i])
        for i, role in all_roles
    )
    notes = [
        *parsed.notes,
        *_unanswered_note(parsed.lines[~answered]),
        *_role_notes(parsed, role_of),
        *encoder.notes,
    ]
    return Table(schema, dataset, schema.shown(dataset), parsed.lines[rows], columns, bounded(notes), parsed)


def _field(
    parsed: Parsed, position: int, role: Role, classes: tuple[str, ...] | None, real_names: dict[str, str]
) -> Field:
    cells, name = parsed.cells[position], parsed.columns[position]
    is_number = {NUMERIC: True, NOMINAL: False, TARGET: classes is None}.get(role.name, cells.is_numeric)
    known = Field(
        name,
        DATE if role.is_date else NUMBER if is_number else CATEGORY,
        FEATURE if role.name in (NUMERIC, NOMINAL) else ID if role.is_id else role.name,
        parsed.written_names[position],
        real_names.get(name),
    )
    if role.is_date or not (is_number or cells.is_numeric):
        return known
    low, high = np.clip(cells.span, -LARGEST, LARGEST).tolist()
    span = (low, high) if low <= high else None
    return replace(known, span=span, unit=cells.numerals.unit, has_words=cells.word_count > 0)


def _unanswered_note(lines: np.ndarray) -> list[str]:
    return (
        [f"Left out {count_of(len(lines), 'row')} without a target: {name_lines(lines)}."]
        if len(lines)
        else []
    )


def _check_shape(parsed: Parsed) -> None:
    if not len(parsed.lines):
        raise InputError(f"{parsed.name} has a header but no rows of data.")
    if len(parsed.columns) < 2:
        hint = "; if it has more, choose the separator" if parsed.separator else ""
        raise InputError(
            f"{parsed.name} has only one column, and a table needs a feature and a target{hint}."
        )


def _task(parsed: Parsed, target: int, options: ReadOptions, choices: roles.Choices) -> str:
    if options.task:
        return options.task
    if target in choices.nominal | choices.numeric:
        return "classification" if target in choices.nominal else "regression"
    return roles.guess_task(parsed.columns[target], parsed.cells[target])


def _read_target(
    encoder: Encoder, target: int, task: str, options: ReadOptions
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    parsed = encoder.parsed
    cells, name = parsed.cells[target], parsed.columns[target]
    subject = f"{parsed.name}: the target, {quote(name)},"
    advice = "choose another column as the target"
    if not options.target and len(cells) >= roles.ROWS_TO_JUDGE_IDS:
        if holds_dates(cells):
            raise InputError(f"{subject} holds dates; {advice}.")
        if roles.is_named_like_id(name) and roles.differs_in_nearly_every_row(cells):
            raise InputError(f"{subject} looks like an id; {advice}.")
    if task == "regression":
        if cells.numeric_share < 0.5:
            raise InputError(f"{subject} does not hold numbers, which regression needs.")
        numbers = encoder.numbers(target)
        if np.count_nonzero(~np.isnan(numbers)) < 2:
            raise InputError(f"{subject} has a number in fewer than two rows.")
        return numbers, None
    is_meant = (options.task or cells.is_numeric) and cells.distinct <= MOST_LONE_CLASSES
    if not is_meant and roles.differs_in_nearly_every_row(cells):
        raise InputError(f"{subject} differs in nearly every row, so it has no classes to learn; {advice}.")
    labels = encoder.labels(target)
    if not labels.names:
        raise InputError(f"{subject} has no values; {advice}.")
    if len(labels.names) == 1:
        # Above nothing but words, a first row of data can pass for a header.
        in_doubt = parsed.header and options.header is None and not any(c.is_numeric for c in parsed.cells)
        hint = ", so choose 'no header' if the first row is data" if in_doubt else ""
        raise InputError(
            f"{subject} has a single class, {quote(labels.names[0])}; at least two are needed{hint}."
        )
    return labels.codes, labels.names


def _read_feature(
    encoder: Encoder, position: int, role: Role, rows: np.ndarray | slice
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    if role.name == NOMINAL:
        coded = encoder.categories(position, rows=rows)
        return coded.codes, coded.names
    values = encoder.numbers(position, role.is_date)[rows]
    if np.isnan(values[0]) and np.isnan(values).all():
        raise InputError(
            f"{encoder.parsed.name}: column {quote(encoder.parsed.columns[position])} has no number in any "
            "row with a target; drop it, or make it nominal."
        )
    return values, None


def _role_notes(parsed: Parsed, role_of: dict[int, Role]) -> list[str]:
    left_out: dict[str, list[str]] = {}
    hints = []
    for position, role in role_of.items():
        cells, name = parsed.cells[position], parsed.columns[position]
        if role.is_guessed_out:
            left_out.setdefault(role.reason, []).append(name)
        if role.reason == "chosen" or role.is_date:
            continue
        if role.name == NUMERIC and roles.looks_like_serial_numbers(cells, position):
            hints.append(f"{quote(name)} looks like an id but is used as a feature; drop it if it is one.")
        elif (
            not cells.is_numeric
            and not cells.declared_nominal
            and cells.numeric_share > 0.5
            and (cells.distinct > 10 or cells.word_count == 1)
        ):
            hints.append(
                f"{quote(name)} is not numeric, because {1 - cells.numeric_share:.0%} of its cells are text "
                f"such as {quote(cells.text(cells.unreadable[0]))}; make it numeric to treat those as gaps."
            )
    return [*(f"Left out {quote_all(names)}: {reason}." for reason, names in left_out.items()), *hints]
