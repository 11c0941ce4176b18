"""Texts as counts of their terms: letter sequences, words and pairs of words, in any script.

Counting looks at one text at a time and learns nothing, so all folds of a sweep share the counts.
"""

from __future__ import annotations  # scipy.sparse is slow to load, and so waits for its first use

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse, groupby, pairwise
from typing import NamedTuple

import numpy as np
import scipy

from knn_core.dataset import Dataset
from knn_core.runtime.caching import shared

# A term is known by a hash, and each kind has this many: letter sequences; words and their pairs; phrases.
HASHES = 2**29
# A phrase is a run of syllabic characters. Few texts share a whole one, and those say much the same.
_KIND_WEIGHTS = np.array([1, 1, 2], np.float32)
# Chinese, Japanese and Korean, where one character says as much as several letters do.
_SYLLABIC = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Burmese and Khmer
_VOWEL_SIGNS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # which \w leaves out
_HAS_SYLLABLES, _IS_UNSPACED = re.compile(f"[{_SYLLABIC}]").search, re.compile(f"[{_UNSPACED}]").match
_PHRASE = re.compile(f"[{_SYLLABIC}]+")
_WORD = re.compile(f"(?:[^\\W{_SYLLABIC}]+|[{_VOWEL_SIGNS}{_UNSPACED}]+)+|{_PHRASE.pattern}")
_BLOCK_CHARACTERS = 1_000_000
_FEWEST_REMEMBERED = 100  # texts
_REMEMBERED_COLUMNS, _REMEMBERED_ENTRIES = 20, 20_000_000


class Counts(NamedTuple):
    terms: np.ndarray  # (terms,) int32, rising
    matrix: scipy.sparse.csr_array  # (texts, terms) with rising columns


def kind_weights(terms: np.ndarray) -> np.ndarray:
    return _KIND_WEIGHTS[terms // HASHES]


def _folded(text: str) -> str:
    """Without the differences of case, of width (ＡＢＣ) and of how an accent is stored."""
    return unicodedata.normalize("NFKC", text).casefold()


def _words_and_pairs(text: str) -> list[str]:
    """A blank text has the one term "", so that blank texts are like each other."""
    words = _WORD.findall(text)
    return [*filterfalse(_HAS_SYLLABLES, words), *map(" ".join, pairwise(words))] if text.strip() else [""]


@cache
def _letter_sequences(is_syllabic: bool) -> Callable[[str], list[str]]:
    from sklearn.feature_extraction.text import CountVectorizer

    lengths = (1, 3) if is_syllabic else (2, 4)
    return CountVectorizer(analyzer="char_wb", ngram_range=lengths, lowercase=False).build_analyzer()


def _hashed(terms_of_each: Iterable[list[str]]) -> Counts:
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(HASHES, input_type="string", dtype=np.float32, alternate_sign=False)
    wide = hasher.transform(terms_of_each)
    terms, columns = np.unique(wide.indices, return_inverse=True)
    return Counts(
        terms,
        scipy.sparse.csr_array(
            (wide.data, columns.astype(np.int32), wide.indptr), (wide.shape[0], len(terms))
        ),
    )


def _count_block(texts: Sequence[str]) -> Counts:
    # Letter sequences end at spaces, so each distinct stretch between spaces is cut up only once.
    texts, numbers, used, starts = list(map(_folded, texts)), dict[str, int](), list[int](), [0]
    for text in texts:
        used += [numbers.setdefault(stretch, len(numbers)) for stretch in text.split() or [""]]
        starts.append(len(used))
    stretches = scipy.sparse.csr_array(
        (np.ones(len(used), np.float32), np.array(used, np.int32), np.array(starts, np.int32))
    )
    letters = _hashed(_letter_sequences(bool(_HAS_SYLLABLES(stretch)))(stretch) for stretch in numbers)
    words, phrases = _hashed(map(_words_and_pairs, texts)), _hashed(map(_PHRASE.findall, texts))
    matrix = scipy.sparse.hstack(
        [(stretches @ letters.matrix).tocsc().tocsr(), words.matrix, phrases.matrix], format="csr"
    )
    matrix.data = np.minimum(matrix.data, 255).astype(np.uint8)
    return Counts(np.concatenate([letters.terms, words.terms + HASHES, phrases.terms + 2 * HASHES]), matrix)


def count_terms(texts: Sequence[str]) -> Counts:
    """Of one text or more."""
    ends = np.cumsum([len(text) + 1 for text in texts])
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BLOCK_CHARACTERS)) + 1).tolist(), len(texts)]
    blocks = [_count_block(texts[start:stop]) for start, stop in pairwise(cuts)]
    terms = np.unique(np.concatenate([block.terms for block in blocks]))
    for place, (own, matrix) in enumerate(blocks):
        columns = terms.searchsorted(own).astype(np.int32)[matrix.indices]
        blocks[place] = Counts(
            terms,
            scipy.sparse.csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(terms))),
        )
    return Counts(terms, scipy.sparse.vstack([block.matrix for block in blocks], format="csr"))


class _Counted(NamedTuple):
    texts: Sequence[str]  # a column's, known by identity
    codes: np.ndarray  # of those that were counted, rising
    counts: Counts


_remembered: list[_Counted] = shared([])  # the latest last
_remembering = threading.Lock()


def counts_of(rows: Dataset, column: int, is_training: bool = False) -> Counts:
    """Of each row's text. A training column is counted whole, since other folds want its other rows."""
    texts, codes = rows.categories[column] or (), rows.values[:, column].astype(np.int64)
    with _remembering:
        of_column = [each for each in _remembered if each.texts is texts]
    counted = next((each for each in of_column if np.isin(codes, each.codes).all()), None)
    if counted is None:
        wanted = np.arange(len(texts)) if is_training else np.unique(codes)
        counted = _Counted(texts, wanted, count_terms([texts[code] for code in wanted.tolist()] or [""]))
        if is_training or len(wanted) >= _FEWEST_REMEMBERED:
            _remember(counted, rows)
    return Counts(counted.counts.terms, counted.counts.matrix[counted.codes.searchsorted(codes)])


def _remember(counted: _Counted, table: Dataset) -> None:
    """The oldest counts make room, but never those of the same table's other columns."""
    with _remembering:
        kept, entries = [counted], 0
        for each in reversed(_remembered):
            entries += each.counts.matrix.nnz
            has_room = entries < _REMEMBERED_ENTRIES and len(kept) < _REMEMBERED_COLUMNS
            is_beside = each.texts is not counted.texts and any(each.texts is own for own in table.categories)
            if has_room or is_beside:
                kept.insert(0, each)
        _remembered[:] = kept


def _units(text: str) -> Iterator[tuple[int, int]]:
    """Where the text's words lie. In scripts without spaces: its characters, or each three letters."""
    for word in _WORD.finditer(text):
        whole = len(word[0])
        length = 1 if _HAS_SYLLABLES(word[0]) else min(3, whole) if _IS_UNSPACED(word[0]) else whole
        yield from ((start, start + length) for start in range(word.start(), word.end() - length + 1))


def shared_words(text: str, other: str) -> list[tuple[str, bool]]:
    """`text` cut into pieces, each with whether it is a word or characters that `other` has too."""
    wanted, is_shared = {_folded(other[start:stop]) for start, stop in _units(other)}, [False] * len(text)
    for start, stop in _units(text):
        if _folded(text[start:stop]) in wanted:
            is_shared[start:stop] = [True] * (stop - start)
    runs = groupby(zip(text, is_shared, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in run), is_marked) for is_marked, run in runs]
