"""Recognising dates, times and durations, and turning them into numbers on request."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.dataset import DATE
from knn_core.errors import InputError
from knn_core.tables.columns.cells import NUMERIC_SHARE, Cells
from knn_core.tables.columns.numerals import matches
from knn_core.wording import quote

_GLANCE = 100
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR, _DAY = "[12][0-9]{3}", "[0-3]?[0-9]"
_ZONE = "z|utc|gmt|[+-][0-9]{2}:?(?:[0-9]{2})?"
_TIME = rf"[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}}(?:[.,][0-9]+)?)?(?: ?[ap]m)?(?: ?(?:{_ZONE}))?"
_YEAR_LAST = rf"{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|[0-9]{{2}})"
_CALENDAR = "|".join(
    (
        rf"{_YEAR}[-/.][01]?[0-9][-/.]{_DAY}",
        r"(?:19|20)[0-9]{2}[-/](?:0?[1-9]|1[0-2])",
        rf"{_YEAR}年[01]?[0-9]月(?:{_DAY}[日号])?",
        _YEAR_LAST,
        rf"{_DAY}(?:st|nd|rd|th)?[-/ ]?{_MONTH},?[-/ ]?[0-9]{{2,4}}",
        rf"{_MONTH}[- ](?:{_DAY}(?:st|nd|rd|th)?,?[- ])?{_YEAR}",
    )
)
_WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_MOMENT = rf"(?i)^(?:(?:{_WEEKDAY})?(?:{_CALENDAR})(?:(?:t|,? +){_TIME})?|{_TIME})$"
_DURATION = (
    r"^(?:(?P<days>[0-9]{1,6}) days?,? )?(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])"
    r"(?::(?P<seconds>[0-5][0-9](?:\.[0-9]+)?))?$"
)
_BEYOND_A_CLOCK = r"day|^(2[5-9]|[3-9][0-9]|[0-9]{3,}):.*:"
looks_like_date = re.compile(_MOMENT).match


def holds_dates(cells: Cells) -> bool:
    if cells.declared.kind or not cells.is_text or cells.is_numeric:
        return cells.declared.kind == DATE
    # Most columns of words are cleared by a glance at some cells from top to bottom.
    filled = np.flatnonzero(~cells.missing)
    if not any(looks_like_date(cells.text(row).strip("'")) for row in filled[:: len(filled) // _GLANCE + 1]):
        return False
    is_date = matches(cells.words.texts, _MOMENT)
    return bool(is_date[cells.words.places].sum() >= NUMERIC_SHARE * len(filled))


def holds_durations(cells: Cells, expected: bool) -> bool:
    """Unless they are `expected`, one at least must be no time of day, such as `36:00:00`."""
    if not cells.is_text or cells.numeric_share or cells.gaps == len(cells):
        return False
    if not re.match(_DURATION, cells.text(int(np.argmin(cells.missing)))):
        return False
    texts = cells.words.texts
    all_fit = (matches(texts, _DURATION)[cells.words.places] | cells.missing).all()
    return bool(all_fit and (expected or (not cells.declared.kind and matches(texts, _BEYOND_A_CLOCK).any())))


def in_hours(cells: Cells) -> Cells:
    """A column of durations as numbers."""
    parts = pc.extract_regex(cells.words.texts, _DURATION).flatten()
    days, hours, minutes, seconds = (
        np.asarray(pc.utf8_lpad(part, 1, "0").cast(pa.float64())) for part in parts
    )
    total = (86_400 * days + 3_600 * hours + 60 * minutes + seconds) / 3_600
    return replace(cells, raw=pa.chunked_array([pa.array(total[cells.words.places], from_pandas=True)]))


def days_since_1970(cells: Cells, day_first: bool, date_format: str | None) -> np.ndarray:
    """Each row's date as a number, or NaN. A time alone is a share of a day."""
    written = cells.words.texts
    days = np.full(len(written), np.nan)
    if date_format:
        with suppress(ValueError, re.error):  # the file's format may be none
            days = _read_dates(written, date_format, day_first)
    texts = pc.if_else(matches(written, _MOMENT), written, "")
    as_iso = (
        (rf"^({_DAY})[-/.]({_DAY})[-/.]({_YEAR})", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        ("月$|[日号]", ""),
        ("[年月]", "-"),
        (f"(?i)^({_TIME})$", r"1970-01-01 \1"),
    )
    for pattern, replacement in as_iso:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    year_first = matches(texts, f"^{_YEAR}")
    # The first form is read at once, the others one by one.
    for form, rows in (("ISO8601", year_first), ("mixed", year_first), ("mixed", ~year_first)):
        todo = rows & np.isnan(days)
        if todo.any():
            days[todo] = _read_dates(texts.filter(todo), form, day_first and rows is not year_first)
    return days[cells.words.places]


def _read_dates(texts: pa.Array, form: str, day_first: bool) -> np.ndarray:
    import pandas as pd

    moments = pd.to_datetime(texts.to_pandas(), format=form, dayfirst=day_first, errors="coerce", utc=True)
    since = moments.dt.tz_localize(None).to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return since / np.timedelta64(1, "D")


def is_day_first(cells: Cells, subject: str, usual: bool | None = None) -> bool | None:
    """In dates like 01/02/2024: as the column shows, or else as is `usual`. `subject` starts a refusal."""
    if cells.declared.date_format:
        return None
    texts = cells.words.texts
    year_last = texts.filter(matches(texts, f"^{_YEAR_LAST}"))
    parts = pc.extract_regex(year_last, "^(?P<first>[0-9]+).(?P<second>[0-9]+)").flatten()
    first, second = (part.cast(pa.int32()).to_numpy() for part in parts)
    day_first, month_first = bool((first > 12).any()), bool((second > 12).any())
    if day_first != month_first:
        return day_first
    if (first != second).any() and (usual is None or day_first):
        example = year_last[int(np.argmax(first != second))].as_py()
        raise InputError(
            f"{subject} has dates like {quote(example)} that do not show whether the day or the month "
            "comes first; write them as year-month-day."
        )
    return usual
