"""Ways to divide a dataset into rows to learn from and rows to test on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import fit_features
from knn_core.model.frames import id_texts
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

    def count(self, dataset: Dataset) -> int:
        """How many splits this plan makes, at most."""
        if self.kind != "folds":
            return 1
        if dataset.times is not None:
            return self.folds
        units = len(dataset) if dataset.groups is None else len(np.unique(dataset.groups))
        return min(self.folds, units) * self.repeats

    def tested(self, rows: int) -> int:
        """How many answers all its splits ask for."""
        held_out = min(max(round(rows * self.share), 1), rows - 1)
        others = {"folds": rows * self.repeats, "loo": rows, "textbook": rows // 2, "file": self.file_rows}
        return others.get(self.kind, held_out)

    def describe(self, dataset: Dataset | None = None) -> str:
        """A phrase to follow "tested by"."""
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        if dataset is not None and self.kind != "file" and dataset.times is not None:
            later = f"{self.folds} periods" if self.kind == "folds" else f"the latest {self.share * 100:g}%"
            others = " of other groups" * (dataset.groups is not None)
            return f"answering {later} from earlier rows{others} only"
        if dataset is not None and self.kind != "file" and dataset.groups is not None:
            if self.kind == "holdout":
                return f"holding out a shuffled {self.share * 100:g}% of the groups (seed {self.seed})"
            return f"{self.count(dataset) // self.repeats} folds of whole groups{repeated} (seed {self.seed})"
        return {
            "folds": f"{self.folds} shuffled folds{repeated} (seed {self.seed})",
            "holdout": f"holding out a shuffled {self.share * 100:g}% of the rows (seed {self.seed})",
            "first": f"holding out the first {self.share * 100:g}% of the rows",
            "loo": "leaving out one row at a time",
            "textbook": "the textbook's split (test on the first half; any scaling sees all rows)",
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
    """A dataset's groups stay together, and with times only later rows are tested."""
    rows = len(dataset)
    if rows < 2:
        raise InputError("Testing needs at least 2 rows: one to learn from and one to test on.")
    tested = plan.tested(rows)
    if plan.kind == "file":
        yield _testing_on(np.arange(rows - tested, rows), rows)
    elif dataset.times is not None or dataset.groups is not None:
        if plan.kind not in ("folds", "holdout"):
            raise InputError("With a group or a time column, test by folds, by a hold-out or on a test file.")
        yield from (
            _by_group(dataset, plan) if dataset.times is None else _by_time(dataset, dataset.times, plan)
        )
    elif plan.kind == "folds":
        decks, folds = _decks(dataset, plan.seed), min(plan.folds, rows)
        for _ in range(plan.repeats):
            deck = next(decks)
            yield from (_testing_on(deck[fold::folds], rows) for fold in range(folds))
    elif plan.kind == "holdout":
        yield _testing_on(_evenly_spaced(next(_decks(dataset, plan.seed)), tested), rows)
    elif plan.kind == "loo":
        yield Split(np.arange(rows), np.arange(rows))
    else:
        yield _testing_on(np.arange(tested), rows)


def _evenly_spaced(deck: np.ndarray, count: int) -> np.ndarray:
    return deck[(2 * np.arange(count) + 1) * len(deck) // (2 * count)]


def _by_group(dataset: Dataset, plan: Plan) -> Iterator[Split]:
    """The splits of a dataset with one row for each group, which is of the group's commonest class."""
    names, group_of_row = np.unique(np.asarray(dataset.groups), return_inverse=True)
    if len(names) < 2:
        raise InputError("Testing by group needs at least 2 groups.")
    target = np.zeros(len(names), np.int32)
    if dataset.classes is not None:
        pairs, counts = np.unique(group_of_row * len(dataset.classes) + dataset.target, return_counts=True)
        pairs = pairs[np.argsort(counts, kind="stable")]  # so that the commonest is written last
        target[pairs // len(dataset.classes)] = pairs % len(dataset.classes)
    for split in splits(Dataset.from_numbers(names[:, None].astype(float), target, dataset.classes), plan):
        yield _testing_on(np.flatnonzero(np.isin(group_of_row, split.test)), len(dataset))


def _by_time(dataset: Dataset, times: np.ndarray, plan: Plan) -> Iterator[Split]:
    """Each period is answered from all that came before it. Rows of one moment are never parted."""
    in_order, rows = np.sort(times), len(times)
    firsts = [rows - plan.tested(rows)]
    if plan.kind == "folds":
        firsts = [rows * period // (plan.folds + 1) for period in range(1, plan.folds + 1)]
    if in_order[0] == in_order[-1]:
        raise InputError("Testing on later rows needs rows from at least 2 different times.")
    starts = np.unique(np.maximum(in_order[firsts], in_order[in_order > in_order[0]][0]))
    random, split = np.random.default_rng(plan.seed), None
    for start, end in pairwise([*starts, np.inf]):
        train, test = times < start, (start <= times) & (times < end)
        if dataset.groups is not None:
            # Half of the period's groups are tested, and their earlier rows are withheld too.
            is_withheld = np.isin(dataset.groups, random.permutation(np.unique(dataset.groups[test]))[::2])
            train, test = train & ~is_withheld, test & is_withheld
        if train.any():
            yield (split := Split(np.flatnonzero(train), np.flatnonzero(test)))
    if split is None:
        raise InputError("No group has earlier rows of other groups to learn from.")


def with_test_rows(training: Dataset, test: Dataset) -> Dataset:
    """The training rows, then the test rows whose answer is known: what the plan "file" splits again."""
    known = test.take(np.flatnonzero(test.answered))
    if not (rows := len(known)):
        raise InputError(
            f"The test file has no answers in a column {training.target_name!r} to test against."
        )

    def both(first: Any, second: Any) -> Any:
        return None if first is None or second is None else np.concatenate([first, second])

    # Only tuning needs groups and times, on training rows. Each test row is a group of its own.
    groups, times = training.groups, training.times
    return replace(
        training,
        values=both(training.values, known.values),
        target=both(training.target, known.target),
        classes=training.classes and training.classes + (test.classes or ())[len(training.classes) :],
        categories=test.categories,
        lines=both(training.lines, known.lines),
        ids={
            name: pa.concat_arrays([id_texts(training, name), id_texts(known, name)]) for name in training.ids
        },
        groups=None if groups is None else both(groups, np.arange(rows, dtype=np.int32) + groups.max() + 1),
        times=None if times is None else both(times, np.full(rows, times.max())),
    )


def fit_split(dataset: Dataset, split: Split, plan: Plan, settings: Settings, **state: Any) -> Model:
    """The model of a split's training rows. Only the textbook lets its scaling see the test rows."""
    # Tuned features learn from answers, which even the textbook must not take from test rows.
    is_scaled_on_all = plan.kind == "textbook" and not settings.learns and not dataset.holds_bitmaps
    features = fit_features(dataset, settings) if is_scaled_on_all else None
    return Model.fit(dataset.take(split.train), settings, features=features, **state)
