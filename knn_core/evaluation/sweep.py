"""Every test row's answer at every k, from one search per split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from numbers import Integral

import numpy as np

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.curve import Curve, judge
from knn_core.evaluation.measures import MEASURES, Measure, measure_for
from knn_core.evaluation.scores import ClassScores
from knn_core.evaluation.splits import Plan, Split, fit_split, splits
from knn_core.model.pipeline import Model, lowered_k
from knn_core.model.voting import Answers
from knn_core.row_order import sample
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import Settings

TRAINING_SAMPLE = 2_000
# Where tested rows vote for one another, two neighbours of different classes make both wrong at once, so
# errors are not independent. With this factor on their variance, 95% bands hold even on pure noise.
CROSSED_VARIANCE = 1.6


@dataclass(frozen=True, eq=False)
class Sweep:
    """The answers of all splits, one after another. Repeated folds answer a row more than once."""

    dataset: Dataset
    ks: list[int]
    rows: np.ndarray  # (answers,) the dataset's row
    predicted: np.ndarray  # (ks, answers)
    guessed: np.ndarray  # (answers,) the split's commonest training class, or its training mean
    split_sizes: list[int]
    notes: tuple[str, ...] = ()
    crossed: bool = False  # whether tested rows also vote for one another, as in folds

    def __repr__(self) -> str:
        scores = f"rmse={self.rmse}" if self.errors is None else f"errors={self.errors}"
        return f"Sweep(ks={self.ks}, {scores}, tested={self.tested}, best_k={self.best_k})"

    @cached_property
    def true(self) -> np.ndarray:
        return self.dataset.target[self.rows]

    @property
    def tested(self) -> int:
        return len(self.rows)

    @cached_property
    def independent_rows(self) -> float:
        """How many independent tests the answers are worth, at most."""
        return np.count_nonzero(np.bincount(self.rows)) / (CROSSED_VARIANCE if self.crossed else 1)

    def standard_error(self, pulls: np.ndarray) -> float:
        """Of a score with these `Measured.pulls`. A row counts once, however often it is tested."""
        squares = np.bincount(self.rows, pulls, len(self.dataset)) ** 2
        squares.sort()  # so that rounding in the sum is the same for any row order
        variance = squares.sum() * (CROSSED_VARIANCE if self.crossed else 1)
        return float(np.sqrt(variance) / self.tested)

    @cached_property
    def errors(self) -> list[int] | None:
        """Wrong answers at each k, over all splits; None in regression."""
        if self.dataset.classes is None:
            return None
        return [int(np.count_nonzero(predicted != self.true)) for predicted in self.predicted]

    @cached_property
    def rmse(self) -> list[float] | None:
        """The root mean squared error at each k, over all splits; None in classification."""
        return self.values(MEASURES["rmse"]).tolist() if self.dataset.classes is None else None

    @property
    def best_k(self) -> int:
        """The k with the fewest errors, or the lowest RMSE; of equal ones, the smallest."""
        return self.ks[measure_for(self.dataset.task, None).best(np.array(self.errors or self.rmse))]

    def values(self, measure: Measure) -> np.ndarray:
        return np.array([measure.of(self.true, predicted).value for predicted in self.predicted])

    def curve(self, score: str | None = None) -> Curve:
        """The named score at each k, with its band and the values of k that are as good as the best."""
        return judge(self, measure_for(self.dataset.task, score))

    def at(self, k: int) -> np.ndarray:
        """(answers,)"""
        return self.predicted[self.ks.index(k)].astype(self.true.dtype)

    def class_scores(self, k: int) -> ClassScores:
        missed_by_guessing = int(np.count_nonzero(self.guessed != self.true))
        return ClassScores(self.dataset.classes or (), self.true, self.at(k), missed_by_guessing)


def checked_ks(ks: Iterable[int]) -> list[int]:
    """Rising and without repeats."""
    found: set[int] = set()
    for k in ks:
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"Each k must be a whole number from 1 up, not {k!r}.")
        limits.K.check(int(k), f"k = {k}")
        found.add(int(k))
    if not found:
        raise InputError("A sweep needs at least one k.")
    return sorted(found)


def _answer_type(dataset: Dataset) -> np.dtype:
    return np.dtype(float) if dataset.classes is None else np.min_scalar_type(len(dataset.classes))


def check_size(dataset: Dataset, tested: int, ks: int) -> None:
    """The answers may take as much memory as the largest table."""
    subject = f"A sweep of {tested:,} answers at {ks} values of k"
    limits.CELLS.check(tested * ks * _answer_type(dataset).itemsize / np.dtype(float).itemsize, subject)


def _answer(model: Model, values: np.ndarray | None, ks: Sequence[int], progress: Progress) -> np.ndarray:
    """(ks, queries) Only the winners are kept: a twentieth of what `Model.predict` would hold."""
    queries = len(model.training if values is None else values)
    predicted = np.empty((queries, len(ks)), _answer_type(model.training))

    def keep(rows: np.ndarray, block: Answers, shares: np.ndarray) -> None:
        predicted[rows] = block.predicted

    model.stream(values, ks, keep, progress)
    return predicted.T


def _blind_guess(training: Dataset) -> np.generic:
    target = training.target
    return np.sort(target).mean() if training.classes is None else np.int32(np.bincount(target).argmax())


def sweep(
    dataset: Dataset,
    plan: Plan,
    settings: Settings | Sequence[Settings],
    ks: Iterable[int],
    progress: Progress = no_progress,
    given_splits: Iterable[Split] | None = None,
) -> Sweep:
    """`settings` may be one for each split. `given_splits` take the place of the plan's."""
    asked, leaves_one_out = checked_ks(ks), plan.kind == "loo"
    check_size(dataset, plan.tested(len(dataset)), len(asked))
    rows, answers, guesses, most_training = [], [], [], 0
    each = repeat(settings) if isinstance(settings, Settings) else settings
    for number, (split, chosen) in enumerate(zip(given_splits or splits(dataset, plan), each, strict=False)):
        model = fit_split(dataset, split, plan, chosen)
        queries = None if leaves_one_out else dataset.values[split.test]
        answers.append(_answer(model, queries, asked, part_of(progress, number, plan.count(len(dataset)))))
        rows.append(split.test)
        guesses.append(_blind_guess(model.training))
        most_training = max(most_training, len(split.train) - leaves_one_out)
        del model  # before the next is built

    # Every k beyond the training rows gives the same answers, so the first of them stands for all.
    usable = sorted({min(k, most_training) for k in asked})
    sizes = [len(tested) for tested in rows]
    predicted = np.empty((len(usable), sum(sizes)), answers[0].dtype)
    np.concatenate([block[: len(usable)] for block in answers], axis=1, out=predicted)
    notes = lowered_k(asked[-1], most_training)[1]
    guessed, crossed = np.repeat(guesses, sizes), leaves_one_out or len(sizes) > 1
    return Sweep(dataset, usable, np.concatenate(rows), predicted, guessed, sizes, notes, crossed)


def training_sweep(
    dataset: Dataset, plan: Plan, settings: Settings, ks: list[int], progress: Progress
) -> Sweep:
    """The first split's model asked about its own training rows, each of which also votes for itself."""
    model = fit_split(dataset, next(splits(dataset, plan)), plan, settings)
    asked = sample(model.training, TRAINING_SAMPLE)
    predicted, guessed = _answer(model, asked.values, ks, progress), _blind_guess(model.training)
    return Sweep(asked, ks, np.arange(len(asked)), predicted, np.full(len(asked), guessed), [len(asked)])
