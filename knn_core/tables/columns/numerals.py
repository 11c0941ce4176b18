"""Numbers as people write them: `1.234,5`, `１２`, `(3)`, `$40`, `12 kg`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "?", "na", "n/a", "nan", "null", "#n/a", "<na>")
# These stand where a number should be, so they do not make a column of numbers nominal.
PLACEHOLDER = r"(?i)^([-–—−./*]+|[+-]?(inf|infinity|∞)|-nan|#[a-z/0]+[!?]|#+|\\n)$"
PLAIN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
# Squares of anything larger overflow in a distance.
LARGEST = 1e150

_LONGEST_DRESSED = 40
_CURRENCY = "[$€£¥₹₩₽]"
_UNIT = r"[$€£¥₹₩₽%‰]|(?:[^\W\d_]|[°/])+"
# Written to mean the same to `re`, which reads samples, and to Arrow, which reads columns.
_DRESSED = (
    rf"^(?P<sign>[+-]?) ?(?P<currency>(?:[A-Z]{{0,2}}{_CURRENCY})?) ?"
    r"(?P<digits>[+-]?[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?(?:[eE][+-]?[0-9]+)?)"
    r" ?(?P<unit>(?:{unit})?)$"
)
_DRESSED_SAMPLE = re.compile(_DRESSED.replace("{unit}", _UNIT))
_DRESSED_COLUMN = _DRESSED.replace("{unit}", _UNIT.replace(r"[^\W\d_]", r"\pL") + "[23]?")
_STARTS_LIKE_A_NUMBER = rf"^[-+−–(－＋（ ]*(?:[A-Z]{{0,2}}{_CURRENCY}|[￥＄])?[-+−., ]*[0-9０-９]"
_RANGE_OR_DATE = "[0-9][-/:][0-9]"
_REWRITES = (("[−–]", "-"), ("’", "'"), (r"^\((.*)\)$", r"-\1"), (r"^([^-]*[0-9])-$", r"-\1"))
_GROUP_MARKS = {".": "[,' ]", ",": "[.' ]"}


def _digits_pattern(decimal: str) -> str:
    mark, point = _GROUP_MARKS[decimal], re.escape(decimal)
    # Groups of three, or the Indian 12,34,567.
    whole = (
        rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|[1-9][0-9]?(?:{mark}[0-9]{{2}})+{mark}[0-9]{{3}})"
    )
    return rf"^[+-]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?$"


_DIGITS = {decimal: re.compile(_digits_pattern(decimal)) for decimal in _GROUP_MARKS}
is_plain = re.compile(PLAIN).fullmatch


def is_missing(cell: str) -> bool:
    return cell[:5].lower() in MISSING


def _decimals_that_fit(cell: str) -> list[str]:
    if len(cell) > _LONGEST_DRESSED:
        return []
    parts = _DRESSED_SAMPLE.match(unicodedata.normalize("NFKC", cell).replace("−", "-").strip("()'"))
    return [decimal for decimal, digits in _DIGITS.items() if parts and digits.match(parts["digits"])]


def looks_numeric(cell: str) -> bool:
    """For a cell of the sample from which the layout is guessed."""
    return bool(is_plain(cell) or _decimals_that_fit(cell))


def guess_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells call for; None if each of them reads either way."""
    fits = [_decimals_that_fit(cell) for cell in cells if "." in cell or "," in cell]
    points, commas = fits.count(["."]), fits.count([","])
    return None if points == commas == 0 else "," if commas > points else "."


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(texts, pattern), dtype=bool)


def _matches_among(texts: pa.Array, among: np.ndarray, pattern: str) -> np.ndarray:
    found = among.copy()
    found[among] = matches(texts if among.all() else texts.filter(among), pattern)
    return found


def _cast(texts: pa.Array, valid: np.ndarray) -> np.ndarray:
    numbers = np.full(len(texts), np.nan)
    numbers[valid] = (texts if valid.all() else texts.filter(valid)).cast(pa.float64()).to_numpy()
    return numbers


def _read_digits(digits: pa.Array, decimal: str) -> np.ndarray:
    valid = matches(digits, _DIGITS[decimal].pattern)
    for mark in {",", ".", "'", " "} - {decimal}:
        digits = pc.replace_substring(digits, mark, "")
    return _cast(pc.replace_substring(digits, decimal, "."), valid)


@dataclass(frozen=True, eq=False)
class Numerals:
    values: np.ndarray  # NaN where a text is not a number
    unit: str = ""  # what was written beside the numbers
    two_way: int | None = None  # a text like `1,234`, when nothing in the column says how to read it


def read_numerals(texts: pa.Array, decimal: str) -> Numerals:
    """The number in each trimmed text. A column that only makes sense with the other decimal mark gets it."""
    likely = matches(texts, _STARTS_LIKE_A_NUMBER)
    if not likely.any():
        return Numerals(np.full(len(texts), np.nan))
    plain = _matches_among(texts, likely, f"^{PLAIN}$")
    values = _cast(texts, plain)
    dressed = likely & ~plain
    dressed &= ~_matches_among(texts, dressed, _RANGE_OR_DATE)
    if decimal == "." and not dressed.any():
        return Numerals(values)

    # Bare whole numbers read the same either way, and most columns that get here have few other cells.
    pointed = _matches_among(texts, plain, r"\.")
    either_way = _matches_among(texts, pointed, r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$")
    rows = np.flatnonzero(dressed | either_way)
    signs, digits, units = _undress(texts.take(rows))
    readings = {mark: signs * _read_digits(digits, mark) for mark in _GROUP_MARKS}
    support = {mark: int((~np.isnan(reading)).sum()) for mark, reading in readings.items()}
    support["."] += int((pointed & ~either_way).sum())
    first, second = sorted(readings, key=lambda mark: (-support[mark], mark != decimal))
    values[rows] = np.where(np.isnan(readings[first]), readings[second], readings[first])

    unit, foreign = _common_unit(units, ~np.isnan(values[rows]), int((~np.isnan(values)).sum()))
    values[rows[foreign]] = np.nan
    differ = rows[~np.isnan(readings["."]) & ~np.isnan(readings[","]) & matches(digits, ",") & ~foreign]
    undecided = support["."] == support[","] and len(differ)
    return Numerals(values, unit, int(differ[0]) if undecided else None)


def _undress(texts: pa.Array) -> tuple[np.ndarray, pa.Array, pa.Array]:
    """Each text's sign, digits and unit."""
    if matches(texts, "^[+-]?[0-9.,]*[0-9]$").all():
        return np.ones(len(texts)), texts, pa.repeat("", len(texts))
    texts = pc.utf8_normalize(texts, "NFKC")
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    sign, currency, digits, unit = (
        part.fill_null("") for part in pc.extract_regex(texts, _DRESSED_COLUMN).flatten()
    )
    return np.where(matches(sign, "-"), -1.0, 1.0), digits, pc.binary_join_element_wise(currency, unit, "")


def _common_unit(units: pa.Array, read: np.ndarray, numbers: int) -> tuple[str, np.ndarray]:
    """The column's one unit, and which texts carry another: `5more` among 2, 3 and 4 is no number."""
    marked = read & matches(units, ".")
    if not marked.any():
        return "", marked
    counts = pc.value_counts(units.filter(marked)).flatten()
    count, unit = max(zip(counts[1].to_pylist(), counts[0].to_pylist(), strict=True))
    is_sign = not unit[-1].isalnum()
    if not is_sign and count < 0.75 * numbers:
        return "", marked
    return unit, marked & pc.not_equal(units, unit).to_numpy(zero_copy_only=False)
