"""One column of a file, seen as numbers or as words."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.dataset import NUMBER
from knn_core.runtime.caching import lazy
from knn_core.tables.columns.counting import count_numbers, fingerprints
from knn_core.tables.columns.numerals import (
    LARGEST,
    MISSING,
    PLACEHOLDER,
    Numerals,
    is_plain,
    matches,
    read_numerals,
)

# Spaces of every width, and the invisible marks that exports and web pages leave.
BLANKS = " \t\n\r\v\f\0\x1a\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
# Spreadsheets run a cell that starts like this. Downloads put an apostrophe first, and reading removes it.
FORMULA_START = r"'*[\s\x{3000}]*[=+\-@＝＋－＠\t\r]"
NUMERIC_SHARE = 0.9
FLOAT_DIGITS = 15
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


def _spread(findings: np.ndarray, places: np.ndarray | None) -> np.ndarray:
    """From one finding per listed text to one per row, as a view where all are the same."""
    if places is None:
        return findings
    if len(findings) and (np.isnan(findings).all() or (findings == findings[0]).all()):
        return np.broadcast_to(findings[0], len(places))
    return findings.take(places)


@dataclass(frozen=True)
class Declared:
    """What a file states about a column, as ARFF and Orange's format do."""

    kind: str | None = None  # TEXT says only that it holds neither numbers nor dates
    role: str | None = None
    categories: frozenset[str] = frozenset()  # each is a category of its own, even `NA`
    date_format: str | None = None  # for `strptime`
    missing: tuple[str, ...] = ()  # the format's own spellings of a gap


@dataclass(frozen=True, eq=False)
class Words:
    """A column as a list of trimmed texts, and each row's place in the list."""

    texts: pa.Array
    places: np.ndarray


@dataclass(frozen=True, eq=False)
class Cells:
    """Each view is worked out once, when first asked for, so a change of role reads nothing again."""

    # Text, perhaps dictionary-encoded; or numbers with nulls, where every cell was a plain number or missing.
    raw: pa.ChunkedArray
    decimal: str = "."
    declared: Declared = field(default_factory=Declared)
    formatted: pa.Array | None = None  # as a spreadsheet shows them, where that is not `raw`

    @classmethod
    def of(cls, texts: Sequence[str], decimal: str = ".") -> Self:
        return cls(pa.chunked_array([texts], pa.string()), decimal)

    def __len__(self) -> int:
        return len(self.raw)

    def take(self, kept: np.ndarray) -> Self:
        """The rows where `kept` is True."""
        formatted = None if self.formatted is None else self.formatted.filter(kept)
        return replace(self, raw=self.raw.filter(kept), formatted=formatted)

    def blanked(self, rows: np.ndarray) -> Self:
        """With a gap where `rows` is True."""
        if not rows.any():
            return self
        gap = "" if self.is_text else pa.scalar(None, self.raw.type)
        return replace(self, raw=pc.if_else(rows, gap, self.plain))

    def holds(self, spellings: Sequence[str]) -> np.ndarray:
        """True for each row that holds one of these, in any letter case or as the same number."""
        plain = (spelling.strip().replace(self.decimal, ".") for spelling in spellings)
        found = np.isin(self.read_numbers(), [float(number) for number in plain if is_plain(number)])
        if self.is_text:
            wanted = pc.utf8_lower(tidy(pa.array(spellings, pa.string())))
            found |= np.asarray(pc.is_in(pc.utf8_lower(self.words.texts), wanted))[self.words.places]
        return found

    def text(self, row: int) -> str:
        cell = self.raw[int(row)].as_py()
        return cell.strip(BLANKS) if isinstance(cell, str) else spell(cell)

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.raw.type) or pa.types.is_dictionary(self.raw.type)

    @property
    def plain(self) -> pa.ChunkedArray:
        """`raw`, with no dictionary."""
        return self.raw.cast(pa.string()) if pa.types.is_dictionary(self.raw.type) else self.raw

    @property
    def as_seen(self) -> pa.Array:
        """Each row's text, as the user saw it."""
        if self.formatted is not None:
            return self.formatted
        return unguard(self.raw.cast(pa.string()).fill_null("").combine_chunks())

    @lazy
    def trimmed(self) -> pa.Array:
        return pc.utf8_trim(self.as_seen, BLANKS)

    @lazy
    def words(self) -> Words:
        coded = self.plain.dictionary_encode(null_encoding="encode").combine_chunks()
        places = coded.indices.to_numpy()
        if len(coded.dictionary) <= 2**8:
            places = places.astype(np.uint8)
        if self.is_text:
            return Words(tidy(coded.dictionary), places)
        return Words(pa.array([spell(cell) for cell in coded.dictionary.to_pylist()], pa.string()), places)

    @lazy
    def _listed(self) -> tuple[pa.Array, np.ndarray | None]:
        """Texts to examine, and how to spread the findings over the rows. Repeats are examined once."""
        if len(self) > 0.9 * _SAMPLE and len(self.raw[:_SAMPLE].cast(pa.string()).unique()) > 0.9 * _SAMPLE:
            return tidy(self.plain.combine_chunks()), None
        return self.words.texts, self.words.places

    @lazy
    def _numerals(self) -> Numerals:
        """Of the listed texts. Infinite and huge numbers are still among the values."""
        return read_numerals(self._listed[0], self.decimal)

    @property
    def unit(self) -> str:
        return self._numerals.unit if self.is_text else ""

    @property
    def two_way_row(self) -> int | None:
        """A row like `1,234`, when nothing in the column says how to read it."""
        if not self.is_text or self._numerals.two_way is None:
            return None
        place, places = self._numerals.two_way, self._listed[1]
        return place if places is None else int(np.argmax(places == place))

    def _all_numbers(self) -> np.ndarray:
        if self.is_text:
            return _spread(self._numerals.values, self._listed[1])
        chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in self.raw.chunks]
        return np.concatenate([np.zeros(0), *chunks], dtype=np.float64)

    @lazy
    def _extremes(self) -> tuple[float, float]:
        parts = [self._numerals.values] if self.is_text else map(np.asarray, self.raw.chunks)
        ends = [end.reduce(part) for part in parts if len(part) for end in (np.fmin, np.fmax)]
        return float(np.fmin.reduce([np.nan, *ends])), float(np.fmax.reduce([np.nan, *ends]))

    @property
    def _has_huge(self) -> bool:
        return max(map(abs, self._extremes)) > LARGEST

    def read_numbers(self) -> np.ndarray:
        """NaN where a cell holds no usable number. Not kept, since all columns' would double the memory."""
        values = self._all_numbers()
        return np.where(np.abs(values) <= LARGEST, values, np.nan) if self._has_huge else values

    @lazy
    def numbers(self) -> np.ndarray:
        return self.read_numbers()

    @lazy
    def span(self) -> tuple[float, float]:
        """The lowest and the highest usable number; NaN if there is none."""
        if not self._has_huge:
            return self._extremes
        return float(np.fmin.reduce(self.numbers)), float(np.fmax.reduce(self.numbers))

    def _are_missing(self, texts: pa.Array) -> np.ndarray:
        declared = {category.lower() for category in self.declared.categories} - {"", "?"}
        spellings = pa.array([spelling for spelling in MISSING if spelling not in declared])
        found = pc.binary_length(texts).to_numpy() <= max(map(len, MISSING))
        found[found] = pc.is_in(pc.ascii_lower(texts.filter(found)), spellings)
        return found

    def _where_no_number(self, test: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """True for each row whose text is no number and passes the test."""
        texts, places = self._listed
        found = np.isnan(self._numerals.values)
        found[found] = test(texts if found.all() else texts.filter(found))
        return _spread(found, places)

    @lazy
    def missing(self) -> np.ndarray:
        if self.is_text:
            return self._where_no_number(self._are_missing)
        return np.asarray(self.raw.is_null(nan_is_null=True))

    @lazy
    def gaps(self) -> int:
        if pa.types.is_integer(self.raw.type):
            return self.raw.null_count
        return int(np.count_nonzero(self.missing))

    @lazy
    def unreadable(self) -> np.ndarray:
        """The rows that hold something, but no usable number."""
        if not self.is_text and not self._has_huge:
            return np.zeros(0, np.int64)
        return np.flatnonzero(np.isnan(self.read_numbers()) & ~self.missing)

    @lazy
    def word_count(self) -> int:
        """The cells that are not a number, nor missing, nor a placeholder such as `-` or `#DIV/0!`."""
        if not self.is_text:
            return 0
        words = self._where_no_number(lambda texts: ~self._are_missing(texts) & ~matches(texts, PLACEHOLDER))
        return int(np.count_nonzero(words))

    @lazy
    def numeric_share(self) -> float:
        if math.isnan(self._extremes[0]):
            return 0.0
        if not self.word_count:
            return 1.0
        numbers = np.count_nonzero(_spread(~np.isnan(self._numerals.values), self._listed[1]))
        return numbers / (numbers + self.word_count)

    @lazy
    def outgrows_floats(self) -> bool:
        """Whether it holds numbers so long that many different ones would become the same float."""
        if not self.is_text:
            is_long = pa.types.is_integer(self.raw.type) and max(map(abs, self._extremes)) >= 2**53
            return is_long and replace(self, raw=self.raw.cast(pa.string()).fill_null("")).outgrows_floats
        texts, values = self._listed[0], self._numerals.values
        long = ~np.isnan(values) & (pc.binary_length(texts).to_numpy() > FLOAT_DIGITS)
        different = pc.replace_substring_regex(texts.filter(long), r"(\.[0-9]*?)0+$", r"\1").unique()
        return len(np.unique(values[long])) < NUMERIC_SHARE * len(different)

    @property
    def is_numeric(self) -> bool:
        if self.declared.kind:
            return self.declared.kind == NUMBER and self.numeric_share > 0
        return self.numeric_share >= NUMERIC_SHARE and not self.outgrows_floats

    @lazy
    def is_whole(self) -> bool:
        """Whether none of its numbers has a fraction."""
        if pa.types.is_integer(self.raw.type):
            return True
        numbers = self.read_numbers()
        return not (np.abs(numbers - np.rint(numbers)) > 0).any()

    @lazy
    def _fingerprints(self) -> np.ndarray:
        return fingerprints(self._listed[0])

    @lazy
    def distinct(self) -> int:
        """How many different values there are, gaps aside."""
        if self.is_numeric:
            # Such numbers sort twice as fast.
            fits = pa.types.is_integer(self.raw.type) and not self.gaps and max(map(abs, self.span)) < 2**31
            return count_numbers(self.read_numbers().astype(np.int32 if fits else np.float64))
        if self.is_text and self._listed[1] is None:
            return count_numbers(self._fingerprints[~self.missing])
        return int(np.count_nonzero(~self._are_missing(self.words.texts.unique())))

    def sample(self, size: int) -> list[str]:
        """Up to about `size` different texts of a column of text: the same ones in any order of the rows."""
        texts = self._listed[0]
        if self.distinct > size:
            # The lowest bits of this hash are well mixed even for texts that differ only at their end.
            step = 1 << (self.distinct // size).bit_length()
            texts = texts.filter(self._fingerprints & np.uint64(step - 1) == 0)
        texts = texts.unique()
        return texts.filter(~self._are_missing(texts)).to_pylist()

    @property
    def is_blank(self) -> bool:
        if not self.is_text:
            return self.raw.null_count == len(self)
        return not (len(self) and self.text(0)) and not matches(self.words.texts, "(?s).").any()


@dataclass(frozen=True, eq=False)
class Ids(Mapping[str, pa.Array]):
    """The id columns' texts by name. Most runs show none, so they are spelled out on first use."""

    columns: dict[str, Cells]

    def __getitem__(self, name: str) -> pa.Array:
        return self.columns[name].trimmed

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
