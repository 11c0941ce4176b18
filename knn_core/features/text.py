"""Tables with free text: each text is a TF-IDF vector, compared by cosine, and counts as one column."""

from __future__ import annotations  # scipy.sparse is slow to load, and so waits for its first use

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from knn_core import limits
from knn_core.dataset import TEXT, Dataset
from knn_core.features.base import Features, require
from knn_core.features.scaling import Scaling
from knn_core.features.text_terms import counts_of, kind_weights
from knn_core.search import Searchable
from knn_core.search.sparse import COSINE_LENGTH, Directions, SparseIndex, normalise
from knn_core.settings import Settings

# In a larger table, a term of a single text mostly adds size: it is a misspelling, a number or a name.
RARE_TERMS_KEPT_BELOW = 200  # rows
LARGEST_WEIGHT = 1e6


def _tf_idf() -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer(norm=None, sublinear_tf=True)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms of one column's training texts."""

    column: int
    terms: np.ndarray  # (terms,) int32 hashes, rising
    weights: np.ndarray  # (terms,) float32: inverse document frequencies, which tuning adjusts

    @classmethod
    def fit(cls, training: Dataset, column: int, most: int | None = None) -> Self:
        """`most` keeps only so many of the commonest terms."""
        terms, counts = counts_of(training, column, is_training=True)
        texts = counts.count_nonzero(axis=0)
        fewest = 1 if len(training) < RARE_TERMS_KEPT_BELOW else min(2, texts.max())
        kept = np.flatnonzero(texts >= fewest)
        kept = np.sort(kept[np.argsort(-texts[kept], kind="stable")[:most]])
        weights = _tf_idf().fit(counts.astype(np.float32)).idf_ * kind_weights(terms)
        return cls(column, terms[kept], weights[kept].astype(np.float32))

    def counts(self, rows: Dataset, is_training: bool = False) -> scipy.sparse.csr_array:
        """(rows, terms)"""
        terms, counts = counts_of(rows, self.column, is_training)
        places = self.terms.searchsorted(terms).clip(max=len(self.terms) - 1).astype(np.int32)
        known = np.flatnonzero(self.terms[places] == terms)
        counts = counts[:, known]
        parts = counts.data.astype(np.float32), places[known][counts.indices], counts.indptr
        return scipy.sparse.csr_array(parts, (len(rows), len(self.terms)))

    def vectors(self, rows: Dataset, length: float, is_training: bool = False) -> scipy.sparse.csr_array:
        """(rows, terms) Each row has this length, or is 0 if its text holds no known term."""
        weighting, counts = _tf_idf(), self.counts(rows, is_training)
        weighting.idf_ = self.weights
        return normalise(
            scipy.sparse.csr_array(weighting.transform(counts, copy=False)) if counts.nnz else counts, length
        )

    def check(self) -> None:
        require(self.terms, np.int32, None)
        require(self.weights, np.float32, len(self.terms))
        is_in_range = ((self.weights > 0) & (self.weights < LARGEST_WEIGHT)).all()
        if not (len(self.terms) and is_in_range and (self.terms[1:] > self.terms[:-1]).all()):
            raise ValueError("the terms are not in order, or their weights are out of range")


@dataclass(frozen=True, eq=False)
class Text(Features):
    """A text adds 1 - cosine to the distance, where another column adds its gap or the gap's square."""

    scaling: Scaling  # of the other columns
    vocabularies: tuple[Vocabulary, ...]
    shares: np.ndarray  # (columns,) what each column's part is multiplied by

    @classmethod
    def fit(cls, training: Dataset, settings: Settings, most_terms: int | None = None) -> Self:
        check_size(training, is_training=True)
        columns = training.columns_of(TEXT)
        each = most_terms and max(1, most_terms // len(columns))
        vocabularies = tuple(Vocabulary.fit(training, column, each) for column in columns)
        return cls(Scaling.fit(training, settings), vocabularies, np.ones(len(training.columns)))

    @property
    def text_columns(self) -> list[int]:
        return [vocabulary.column for vocabulary in self.vocabularies]

    @property
    def other_columns(self) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.shares), self.text_columns)

    def directions(self, rows: Dataset, is_training: bool = False) -> Directions:
        check_size(rows, is_training)
        factors, others = np.sqrt(self.shares), self.other_columns
        vectors = [
            each.vectors(rows, COSINE_LENGTH * factors[each.column], is_training)
            for each in self.vocabularies
        ]
        dense = (
            self.scaling.scaled(rows.values)[:, others] * np.where(self.scaling.nominal, 1, factors)[others]
        )
        return Directions(side_by_side(vectors), self.shares[self.text_columns].sum(), dense)

    def transform(self, rows: Dataset) -> Directions:
        return self.directions(rows)

    def index(self, training: Dataset, settings: Settings) -> Searchable:
        metric = settings.metric if len(self.other_columns) else "cosine"
        mismatch = (self.scaling.mismatch * np.sqrt(self.shares))[self.other_columns]
        return SparseIndex(self.directions(training, is_training=True), metric, mismatch)

    def outside(self, rows: Dataset) -> np.ndarray:
        """A text is outside if training knows none of its terms."""
        outside = self.scaling.outside(rows)
        for vocabulary in self.vocabularies:
            outside[:, vocabulary.column] = np.diff(vocabulary.counts(rows).indptr) == 0
        return outside & (self.shares > 0)

    def contributions(self, query: Dataset, rows: Dataset, settings: Settings) -> np.ndarray:
        gaps = np.abs(self.scaling.scaled(rows.values) - self.scaling.scaled(query.values))
        gaps = np.where(self.scaling.nominal, gaps > 0, np.minimum(gaps, 1e150))
        parts = gaps if settings.metric == "manhattan" else gaps**2
        for vocabulary in self.vocabularies:
            cosines = vocabulary.vectors(rows, 1) @ vocabulary.vectors(query, 1).T
            parts[:, vocabulary.column] = (1 - cosines.toarray()[:, 0]).round(5).clip(0)
        return parts * self.shares

    def column_weights(self, training: Dataset) -> np.ndarray:
        return np.sqrt(self.shares / (self.shares.max() or 1))

    def check(self, training: Dataset) -> None:
        self.scaling.check(training)
        require(self.shares, np.float64, len(training.columns))
        is_coded = self.text_columns and training.nominal[training.columns_of(TEXT)].all()
        if self.text_columns != training.columns_of(TEXT) or not is_coded:
            raise ValueError("the vocabularies are not those of the text columns")
        if not 0 <= self.shares.min() <= self.shares.max() <= 1:
            raise ValueError("a column's share is out of range")
        for vocabulary in self.vocabularies:
            vocabulary.check()


def side_by_side(blocks: list[scipy.sparse.csr_array]) -> scipy.sparse.csr_array:
    return blocks[0] if len(blocks) == 1 else scipy.sparse.hstack(blocks, format="csr", dtype=np.float32)


def check_size(rows: Dataset, is_training: bool) -> None:
    """Every text of a training column is counted, also one that only another fold's rows hold."""
    characters = 0
    for column in rows.columns_of(TEXT):
        texts = rows.categories[column] or ()
        uses = np.bincount(rows.values[:, column].astype(np.int64), minlength=len(texts)).clip(
            int(is_training)
        )
        used = np.flatnonzero(uses)
        characters += int(uses[used] @ np.array([len(texts[code]) for code in used.tolist()], np.int64))
    limits.TEXT.check(characters / 1e6, f"A table with {characters:,} characters in its texts")
