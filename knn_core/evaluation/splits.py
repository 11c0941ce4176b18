"""Ways to divide a dataset into rows to learn from and rows to test on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import fit_space
from knn_core.model.pipeline import Model
from knn_core.row_order import content_order
from knn_core.settings import Settings

KINDS = ("folds", "holdout", "first", "loo", "textbook", "file")
MOST_FOLDS = 100
MOST_REPEATS = 20


@dataclass(frozen=True)
class Plan:
    """How to test. Only "first" and "textbook" depend on the order of the rows."""

    kind: str = "folds"
    folds: int = 10
    repeats: int = 1  # of all the folds, shuffled anew each time
    share: float = 0.2  # of the rows that "holdout" and "first" test on; "textbook" takes half
    seed: int = 0
    file_rows: int = 0  # for "file": the dataset ends with this many rows of the test file

    def __post_init__(self) -> None:
        for valid, demand, value in (
            (self.kind in KINDS, f"The split must be one of {', '.join(KINDS)}", self.kind),
            (2 <= self.folds <= MOST_FOLDS, f"Folds must number from 2 to {MOST_FOLDS}", self.folds),
            (1 <= self.repeats <= MOST_REPEATS, f"Repeats must be from 1 to {MOST_REPEATS}", self.repeats),
            (0 < self.share < 1, "The share to test on must lie between 0 and 1, such as 0.2", self.share),
            (self.seed >= 0, "The seed must be 0 or more", self.seed),
        ):
            if not valid:
                raise InputError(f"{demand}, not {value!r}.")

    def count(self, rows: int) -> int:
        """How many splits this plan makes of so many rows."""
        return min(self.folds, rows) * self.repeats if self.kind == "folds" else 1

    def tested(self, rows: int) -> int:
        """How many answers all its splits ask for."""
        held_out = min(max(round(rows * self.share), 1), rows - 1)
        others = {"folds": rows * self.repeats, "loo": rows, "textbook": rows // 2, "file": self.file_rows}
        return others.get(self.kind, held_out)

    def describe(self) -> str:
        """A phrase to follow "tested by"."""
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return {
            "folds": f"{self.folds} shuffled folds{repeated} (seed {self.seed})",
            "holdout": f"holding out a shuffled {self.share * 100:g}% of the rows (seed {self.seed})",
            "first": f"holding out the first {self.share * 100:g}% of the rows",
            "loo": "leaving out one row at a time",
            "textbook": "the textbook's split (scale on all rows, test on the first half)",
            "file": "a separate test file",
        }[self.kind]


class Split(NamedTuple):
    """Row numbers, rising. Leave-one-out is one split in which both hold every row."""

    train: np.ndarray
    test: np.ndarray


def _decks(dataset: Dataset, seed: int) -> Iterator[np.ndarray]:
    """Shuffle after shuffle of the rows, each class kept together so that dealing them out is stratified."""
    order, random = content_order(dataset), np.random.default_rng(seed)
    while True:
        deck = random.permutation(order)
        if dataset.classes is not None:
            # Classes go in order of appearance, so that renaming them changes no split.
            labels = dataset.target[deck]
            first_seen = np.full(len(dataset.classes), len(deck))
            np.minimum.at(first_seen, labels, np.arange(len(deck)))
            deck = deck[np.argsort(first_seen[labels], kind="stable")]
        yield deck


def _testing_on(test: np.ndarray, rows: int) -> Split:
    tested = np.zeros(rows, bool)
    tested[test] = True
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))


def splits(dataset: Dataset, plan: Plan) -> Iterator[Split]:
    rows = len(dataset)
    if rows < 2:
        raise InputError("Testing needs at least 2 rows: one to learn from and one to test on.")
    tested = plan.tested(rows)
    if plan.kind == "folds":
        decks, folds = _decks(dataset, plan.seed), min(plan.folds, rows)
        for _ in range(plan.repeats):
            deck = next(decks)
            yield from (_testing_on(deck[fold::folds], rows) for fold in range(folds))
    elif plan.kind == "holdout":
        evenly_spaced = (2 * np.arange(tested) + 1) * rows // (2 * tested)
        yield _testing_on(next(_decks(dataset, plan.seed))[evenly_spaced], rows)
    elif plan.kind == "loo":
        yield Split(np.arange(rows), np.arange(rows))
    elif plan.kind == "file":
        yield _testing_on(np.arange(rows - tested, rows), rows)
    else:
        yield _testing_on(np.arange(tested), rows)


def fit_split(dataset: Dataset, split: Split, plan: Plan, settings: Settings) -> Model:
    """The model of a split's training rows. Only the textbook lets its scaling see the test rows."""
    # A tuned space learns from answers, which even the textbook must not take from test rows.
    space = fit_space(dataset, settings) if plan.kind == "textbook" and not settings.learns else None
    return Model(dataset.take(split.train), settings, space)
