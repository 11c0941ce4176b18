"""Single values as people type and read them, by the rules of the training file."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from knn_core.dataset import DATE, TEXT
from knn_core.errors import InputError
from knn_core.tables.columns.cells import Cells, spell
from knn_core.tables.columns.parsed import named_columns
from knn_core.tables.queries import read_column
from knn_core.tables.schema import Field, Training
from knn_core.wording import quote

_SECONDS_IN_A_DAY = 86_400


def read_value(training: Training, column: int, typed: str) -> float | str:
    """What is typed for a column of the dataset: a number, a date's days or NaN; or a category or a text.

    A category that training knows comes back in training's spelling, and a missing one as "".
    """
    field, decimal = training.schema.features[column], training.schema.format.decimal
    cells = Cells.of([typed], decimal or ".")
    parsed = named_columns("", [field.name], [cells], np.ones(1, np.int64))
    subject = f"{quote(typed)} is no {field.kind} for {quote(field.shown_name or field.name)}"
    if field.kind != TEXT and not decimal and cells.two_way_row is not None:
        raise InputError(f"The comma in {quote(typed)} could mark decimals or thousands; write it with none.")
    try:
        values, categories = read_column(parsed, training, column)
    except InputError as error:
        unit = f", which is in {quote(field.unit)}" if field.unit else ""
        raise InputError(
            subject + ("; write it as year-month-day." if field.kind == DATE else f"{unit}.")
        ) from error
    if categories is not None:
        return categories[int(values[0])]
    if np.isnan(values[0]) and len(cells.unreadable) and not cells.holds(training.schema.options.missing)[0]:
        raise InputError(f"{subject}.")
    return float(values[0])


def show_values(
    training: Training, column: int, values: Iterable[float], categories: tuple[str, ...] | None = None
) -> list[str]:
    """Values of a column of the dataset, in full, so that `read_value` reads them back. A gap is "".

    Codes from a second file need that file's `categories` for the column.
    """
    field, numbers = training.schema.features[column], np.fromiter(values, np.float64)
    categories = categories or training.dataset.categories[column]
    if categories is not None:
        return [categories[int(code)] for code in numbers]
    if field.kind == DATE:
        return show_dates(numbers)
    decimal = training.schema.format.decimal or "."
    return [_with_unit(spell(number).replace(".", decimal), field, decimal) for number in numbers.tolist()]


def show_dates(days: np.ndarray) -> list[str]:
    """Days since 1970, year first, with the time of day where any has one. A time alone has no date."""
    known = days[~np.isnan(days)]
    moments = np.rint(days * _SECONDS_IN_A_DAY).astype("datetime64[s]")
    texts = np.datetime_as_string(moments, "s" if (known % 1).any() else "D").tolist()
    start = len("1970-01-01T") if (known % 1).any() and ((known >= 0) & (known < 1)).all() else 0
    return ["" if text == "NaT" else text[start:].replace("T", " ") for text in texts]


def _with_unit(number: str, field: Field, decimal: str) -> str:
    if not number or not field.unit:
        return number
    if unicodedata.category(field.unit[-1]) == "Sc" and decimal == ".":
        return field.unit + number
    return number + ("" if field.unit in "%‰°" else " ") + field.unit
