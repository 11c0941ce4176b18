"""One column of a file, seen as numbers or as words."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.tables.counting import count_numbers, count_texts
from knn_core.tables.numerals import LARGEST, MISSING, PLACEHOLDER, Numerals, matches, read_numerals

# Spaces of every width, and the invisible marks that exports and web pages leave.
BLANKS = " \t\n\r\v\f\0\x1a\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
# Spreadsheets run a cell that starts like this. Downloads put an apostrophe first, and reading removes it.
FORMULA_START = r"'*[\s\x{3000}]*[=+\-@＝＋－＠\t\r]"
NUMERIC_SHARE = 0.9
_SAMPLE = 20_000


def unguard(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^'({FORMULA_START})", r"\1")


def tidy(texts: pa.Array) -> pa.Array:
    """Trimmed, and out of the single quotes that some programs put around a value."""
    texts = pc.utf8_trim(unguard(texts), BLANKS)
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, "^'([^']*)'$", r"\1")


def spell(number: float | None) -> str:
    """The shortest spelling: `1`, not `1.0` or `-0`; nothing for a gap."""
    return "" if number is None or math.isnan(number) else repr(number + 0).removesuffix(".0")


def _are_missing(texts: pa.Array) -> np.ndarray:
    found = pc.binary_length(texts).to_numpy() <= max(map(len, MISSING))
    found[found] = pc.is_in(pc.ascii_lower(texts.filter(found)), pa.array(MISSING))
    return found


def _spread(findings: np.ndarray, places: np.ndarray | None) -> np.ndarray:
    """From one finding per listed text to one per row, as a view where all are the same."""
    if places is None:
        return findings
    if len(findings) and (np.isnan(findings).all() or (findings == findings[0]).all()):
        return np.broadcast_to(findings[0], len(places))
    return findings.take(places)


@dataclass(frozen=True, eq=False)
class Words:
    """A column as a list of trimmed texts, and each row's place in the list."""

    texts: pa.Array
    places: np.ndarray
    has_repeats: bool = True  # whether the list may hold a text twice, as trimming can make it


@dataclass(frozen=True, eq=False)
class Cells:
    """Each view is worked out once, when first asked for, so a change of role reads nothing again."""

    raw: pa.ChunkedArray  # text, or numbers with nulls where every cell was a plain number or missing
    decimal: str = "."
    declared_nominal: bool = False  # ARFF states each column's type

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, kept: np.ndarray) -> Self:
        """The rows where `kept` is True."""
        return replace(self, raw=self.raw.filter(kept))

    def text(self, row: int) -> str:
        cell = self.raw[int(row)].as_py()
        return cell.strip(BLANKS) if isinstance(cell, str) else spell(cell)

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.raw.type)

    @cached_property
    def words(self) -> Words:
        coded = self.raw.dictionary_encode(null_encoding="encode").combine_chunks()
        if self.is_text:
            texts = tidy(coded.dictionary)
            return Words(texts, coded.indices.to_numpy(), has_repeats=not texts.equals(coded.dictionary))
        spelled = [spell(cell) for cell in coded.dictionary.to_pylist()]
        return Words(pa.array(spelled, pa.string()), coded.indices.to_numpy())

    @cached_property
    def _listed(self) -> tuple[pa.Array, np.ndarray | None]:
        """Texts to examine, and how to spread the findings over the rows. Repeats are examined once."""
        if len(self.raw[:_SAMPLE].unique()) > 0.9 * _SAMPLE:
            return tidy(self.raw.combine_chunks()), None
        return self.words.texts, self.words.places

    @cached_property
    def _listed_numerals(self) -> Numerals:
        return read_numerals(self._listed[0], self.decimal)

    @cached_property
    def numerals(self) -> Numerals:
        """By row. Infinite and huge numbers are still among the values."""
        if not self.is_text:
            chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in self.raw.chunks]
            return Numerals(np.concatenate([np.zeros(0), *chunks], dtype=np.float64))
        found, places = self._listed_numerals, self._listed[1]
        two_way = found.two_way
        if two_way is not None and places is not None:
            two_way = int(np.argmax(places == two_way))
        return Numerals(_spread(found.values, places), found.unit, two_way)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest number; NaN if there is none."""
        values = self.numerals.values
        return float(np.fmin.reduce(values, initial=np.nan)), float(np.fmax.reduce(values, initial=np.nan))

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where a cell holds no usable number."""
        values = self.numerals.values
        if max(map(abs, self.span)) > LARGEST:
            return np.where(np.abs(values) <= LARGEST, values, np.nan)
        return values

    def _where_no_number(self, test: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """True for each row whose text is no number and passes the test."""
        texts, places = self._listed
        found = np.isnan(self._listed_numerals.values)
        found[found] = test(texts.filter(found))
        return _spread(found, places)

    @cached_property
    def missing(self) -> np.ndarray:
        return self._where_no_number(_are_missing) if self.is_text else np.isnan(self.numerals.values)

    @cached_property
    def unreadable(self) -> np.ndarray:
        """The rows that hold something, but no usable number."""
        if not self.is_text and self.numbers is self.numerals.values:
            return np.zeros(0, np.int64)
        return np.flatnonzero(np.isnan(self.numbers) & ~self.missing)

    @cached_property
    def word_count(self) -> int:
        """The cells that are not a number, nor missing, nor a placeholder such as `-` or `#DIV/0!`."""
        if not self.is_text:
            return 0
        words = self._where_no_number(lambda texts: ~_are_missing(texts) & ~matches(texts, PLACEHOLDER))
        return int(np.count_nonzero(words))

    @cached_property
    def numeric_share(self) -> float:
        if self.is_text and np.isnan(self._listed_numerals.values).all():
            return 0.0
        numbers = len(self) - int(np.count_nonzero(np.isnan(self.numerals.values)))
        return numbers / (numbers + self.word_count) if numbers else 0.0

    @property
    def is_numeric(self) -> bool:
        return not self.declared_nominal and self.numeric_share >= NUMERIC_SHARE

    @cached_property
    def gaps(self) -> int:
        if pa.types.is_integer(self.raw.type):
            return self.raw.null_count
        return int(np.count_nonzero(self.missing))

    @property
    def _fits_int32(self) -> bool:
        """Such numbers sort twice as fast."""
        return pa.types.is_integer(self.raw.type) and not self.gaps and max(map(abs, self.span)) < 2**31

    @cached_property
    def distinct(self) -> int:
        """How many different values there are, gaps aside."""
        if self.is_numeric:
            return count_numbers(self.numbers.astype(np.int32 if self._fits_int32 else np.float64))
        if self.is_text and self._listed[1] is None:
            return count_texts(self._listed[0], ~self.missing)
        texts = self.words.texts.unique() if self.words.has_repeats else self.words.texts
        return int(np.count_nonzero(~_are_missing(texts)))

    @property
    def is_blank(self) -> bool:
        if not self.is_text:
            return self.raw.null_count == len(self)
        return not (len(self) and self.text(0)) and not matches(self.words.texts, "(?s).").any()

    @cached_property
    def texts(self) -> pa.Array:
        """Each row's trimmed text."""
        return tidy(self.raw.cast(pa.string()).fill_null("").combine_chunks())


@dataclass(frozen=True, eq=False)
class Ids(Mapping[str, pa.Array]):
    """The id columns' texts by name. Most runs show none, so they are spelled out on first use."""

    columns: dict[str, Cells]

    def __getitem__(self, name: str) -> pa.Array:
        return self.columns[name].texts

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
