"""Reading digits by their nearest examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.features import digit_dataset, label_codes
from knn_core.digits.sets import DigitSet, built_in_digits
from knn_core.evaluation.metrics import Results, blind_guess
from knn_core.model.pipeline import Model
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import Settings

SETTINGS = Settings(scaling="none")
# An answer is doubtful with less than this share of the vote, or with no example this near in shape.
SURE_SHARE = 0.8
FAMILIAR_DISTANCE = 0.9
MOST_VOTERS_KEPT = 40


@dataclass(frozen=True, eq=False)
class Answers:
    """One row per digit and one column per k."""

    classes: tuple[str, ...]
    ks: tuple[int, ...]
    predicted: np.ndarray
    share: np.ndarray
    doubtful: np.ndarray
    corrected: np.ndarray  # (digits,) True where the user gave the answer
    training: Dataset  # without its values: what the scores need

    def labels(self, k: int) -> list[str]:
        return [self.classes[code] for code in self.predicted[:, self.ks.index(k)].tolist()]

    def label(self, row: int, k: int) -> str:
        return self.classes[self.predicted[row, self.ks.index(k)]]

    def doubts(self, k: int) -> np.ndarray:
        return self.doubtful[:, self.ks.index(k)]

    def tested(self, digits: DigitSet) -> np.ndarray:
        """The rows that are scored. A corrected digit is a training example now, so it is no test."""
        return np.flatnonzero(np.array(list(map(bool, digits.labels))) & ~self.corrected)

    def scores(self, digits: DigitSet, k: int) -> Results | None:
        rows = self.tested(digits)
        target, classes = label_codes(digits, self.classes)
        test = Dataset.from_numbers(np.empty((len(rows), 0)), target[rows], classes)
        guessed = np.full(len(rows), blind_guess(self.training))
        return (
            Results(test, test.target, self.predicted[rows, self.ks.index(k)], guessed) if len(rows) else None
        )


class Explanation(NamedTuple):
    """Who voted for one digit, at each k that was asked for."""

    nearest: DigitSet  # only the first few dozen
    distances: np.ndarray
    votes: dict[int, Counter[str]]

    def voters(self, k: int) -> DigitSet:
        return self.nearest.take(range(min(self.votes[k].total(), len(self.nearest))))


@dataclass(frozen=True, eq=False)
class Classifier:
    examples: DigitSet
    dataset: Dataset
    pixels: bool
    corrections: DigitSet | None = None  # they follow the examples in the dataset

    @classmethod
    def train(cls, examples: DigitSet, pixels: bool, progress: Progress = no_progress) -> Self:
        return cls(examples, digit_dataset(examples, pixels), pixels)

    def corrected(self, corrections: DigitSet) -> Self:
        """This classifier with the user's own examples added."""
        if not len(corrections):
            return self
        both = DigitSet.join([self.examples, corrections])
        return replace(self, dataset=digit_dataset(both, self.pixels), corrections=corrections)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes or ()

    @cached_property
    def model(self) -> Model:
        return Model.fit(self.dataset, SETTINGS)

    def rows(self, bitmaps: np.ndarray) -> Dataset:
        return self.dataset.with_values(np.packbits(bitmaps.reshape(-1, 1024), axis=1))

    def nearest_distances(self, bitmaps: np.ndarray) -> np.ndarray:
        return self.model.vote(self.rows(bitmaps), ks=[1])[0].reach[:, 0]

    def answer(self, bitmaps: np.ndarray, ks: Sequence[int], progress: Progress = no_progress) -> Answers:
        """One search serves all of `ks`."""
        ks = tuple(sorted({1, *ks}))
        predicted, share, _, reach, *_ = self.model.vote(self.rows(bitmaps), progress, ks=ks)[0]
        doubtful = share < SURE_SHARE - 1e-6
        if not self.pixels:
            doubtful |= reach[:, :1] > FAMILIAR_DISTANCE
        # One example would be outvoted, so the very digit that was corrected takes its label outright.
        given = self._given_labels(bitmaps, np.flatnonzero(reach[:, 0] == 0))
        for row, label in given.items():
            predicted[row], share[row], doubtful[row] = self.classes.index(label), 1, False
        corrected = np.isin(np.arange(len(bitmaps)), list(given))
        return Answers(
            self.classes,
            ks,
            predicted,
            share,
            doubtful,
            corrected,
            Dataset.from_numbers(np.empty((len(self.dataset), 0)), self.dataset.target, self.classes),
        )

    def _given_labels(self, bitmaps: np.ndarray, rows: np.ndarray) -> dict[int, str]:
        if self.corrections is None:
            return {}
        given = dict(zip(map(bytes, self.corrections.bitmaps), self.corrections.labels, strict=True))
        return {row: given[key] for row in rows.tolist() if (key := bitmaps[row].tobytes()) in given}

    def explain(self, bitmap: np.ndarray, ks: Sequence[int]) -> Explanation:
        """`ks` must rise."""
        point = self.model.features.transform(self.rows(bitmap[None]))
        votes = {}
        for k in ks:
            rows, distances = self.model.knn.voters(point, k)
            votes[k] = Counter(self.classes[code] for code in self.dataset.target[rows].tolist())
        return Explanation(self._examples_at(rows[:MOST_VOTERS_KEPT]), distances[:MOST_VOTERS_KEPT], votes)

    def _examples_at(self, rows: np.ndarray) -> DigitSet:
        count = len(self.examples)
        if self.corrections is None:
            return self.examples.take(rows)
        own = self.corrections
        return DigitSet.join(
            [self.examples.take([row]) if row < count else own.take([row - count]) for row in rows]
        )


@cache
def built_in_classifier(pixels: bool) -> Classifier:
    return Classifier.train(built_in_digits(), pixels)
