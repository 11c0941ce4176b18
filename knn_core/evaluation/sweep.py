"""Every test row's answer at every k, from one search per split."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral
from typing import Any, Self

import numpy as np

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.curve import Curve, Noise, judge
from knn_core.evaluation.metrics import Results, Scorer, blind_guess, scorer_for
from knn_core.evaluation.risk import break_even, cheapest_threshold
from knn_core.evaluation.splits import MOST_FOLDS, Plan, Split, fit_split, splits
from knn_core.model.decisions import decide
from knn_core.model.pipeline import Model, lowered_k
from knn_core.model.voting import Answers
from knn_core.row_order import sample
from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import Decision, Settings

TRAINING_SAMPLE = 2_000
ENOUGH_HELD_OUT = 5_000
# Anything that fits on a split's training rows and answers its test rows. It is told the split's number, and
# gives the answers (ks, test rows) and the risks, which have no rows unless there is a class to catch.
Learner = Callable[[int, Split, Progress], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The answers of all splits, one after another. Repeated folds answer a row more than once."""

    dataset: Dataset
    ks: list[int]
    rows: np.ndarray  # (answers,) the dataset's row
    predicted: np.ndarray  # (ks, answers)
    guessed: np.ndarray  # (answers,) the split's blind guess
    split_sizes: list[int]
    notes: tuple[str, ...] = ()
    crossed: bool = False  # whether tested rows also vote for one another, as in folds
    decision: Decision | None = None
    risks: np.ndarray | None = None  # (ks, answers) with a decision

    def __repr__(self) -> str:
        scores = f"rmse={self.rmse}" if self.errors is None else f"errors={self.errors}"
        return f"Sweep(ks={self.ks}, {scores}, tested={self.tested}, best_k={self.best_k})"

    @lazy
    def true(self) -> np.ndarray:
        return self.dataset.target[self.rows]

    @property
    def tested(self) -> int:
        return len(self.rows)

    @lazy
    def noise(self) -> Noise:
        return Noise(self.dataset, self.rows, self.crossed)

    @lazy
    def errors(self) -> list[int] | None:
        """Wrong answers at each k, over all splits; None in regression."""
        return None if self.dataset.classes is None else [self.results(k).errors for k in self.ks]

    @lazy
    def rmse(self) -> list[float] | None:
        """The root mean squared error at each k, over all splits; None in classification."""
        return [self.results(k).value() for k in self.ks] if self.dataset.classes is None else None

    @property
    def best_k(self) -> int:
        """The k with the fewest errors, or the lowest RMSE; of equal ones, the smallest."""
        return self.ks[scorer_for(self.dataset).best(np.array(self.errors or self.rmse))]

    def at(self, k: int) -> np.ndarray:
        """(answers,)"""
        return self.predicted[self.ks.index(k)]

    def results(self, k: int) -> Results:
        risk = None if self.risks is None else self.risks[self.ks.index(k)]
        return Results(self.dataset, self.true, self.at(k), self.guessed, risk, self.decision)

    def values(self, scorer: Scorer) -> np.ndarray:
        return np.array([scorer.of(self.true, self.results(k).outputs(scorer)).value for k in self.ks])

    def curve(self, score: str | None = None) -> Curve:
        """The named score at each k, with its band and the values of k that are as good as the best."""
        scorer = scorer_for(self.dataset, score, self.decision)
        return judge(scorer, self.ks, [self.results(k) for k in self.ks], self.noise)

    def _picked(self, ks: list[int], places: Any) -> Self:
        risks = None if self.risks is None else self.risks[places]
        return replace(self, ks=ks, predicted=self.predicted[places], risks=risks)

    def only(self, ks: Sequence[int]) -> Self:
        kept = sorted({min(k, self.ks[-1]) for k in ks})
        return self if kept == self.ks else self._picked(kept, [self.ks.index(k) for k in kept])

    def at_own_k(self, k_of_split: Sequence[int]) -> Results:
        """Each split answered at a k of its own."""
        places = np.repeat([self.ks.index(min(k, self.ks[-1])) for k in k_of_split], self.split_sizes)
        return self._picked([0], (places[None], np.arange(self.tested))).results(0)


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


def check_size(dataset: Dataset, tested: int, ks: int, decision: Decision | None = None) -> None:
    """The answers may take as much memory as the largest table."""
    size = _answer_type(dataset).itemsize + (np.dtype(np.float32).itemsize if decision else 0)
    subject = f"A sweep of {tested:,} answers at {ks} values of k"
    limits.CELLS.check(tested * ks * size / np.dtype(float).itemsize, subject)


def cross_validate(
    dataset: Dataset,
    plan: Plan,
    learner: Learner,
    ks: list[int],
    progress: Progress = no_progress,
    decision: Decision | None = None,
    given_splits: Iterable[Split] | None = None,
) -> Sweep:
    """`given_splits` take the place of the plan's."""
    rows, answers, guesses, most_training, count = [], [], [], 0, plan.count(dataset)
    answers_alone = Dataset.from_numbers(dataset.values[:, :0], dataset.target, dataset.classes)
    for number, split in enumerate(given_splits or splits(dataset, plan)):
        answers.append(learner(number, split, part_of(progress, number, max(count, number + 1))))
        rows.append(split.test)
        guesses.append(blind_guess(answers_alone.take(split.train)))
        most_training = max(most_training, len(split.train) - (plan.kind == "loo"))

    # Every k beyond the training rows gives the same answers, so the first of them stands for all.
    usable, sizes = sorted({min(k, most_training) for k in ks}), [len(tested) for tested in rows]
    predicted, risks = (
        _joined([block[: len(usable)] for block in blocks]) for blocks in zip(*answers, strict=True)
    )
    return Sweep(
        dataset,
        usable,
        np.concatenate(rows),
        predicted,
        guessed=np.repeat(guesses, sizes),
        split_sizes=sizes,
        notes=lowered_k(ks[-1], most_training)[1],
        crossed=plan.kind == "loo" or len(sizes) > 1,
        decision=decision,
        risks=risks if decision else None,
    )


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    """With each k's answers side by side in memory, where scores read them."""
    joined = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), blocks[0].dtype)
    return np.concatenate(blocks, axis=1, out=joined)


def _answer(
    model: Model, rows: Dataset | None, ks: list[int], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """As a `Learner` gives them. Only so much is kept: a twentieth of what `Model.vote` would hold."""
    queries = len(model.training if rows is None else rows)
    predicted = np.empty((queries, len(ks)), _answer_type(model.training))
    risks = np.empty((queries, len(ks) if model.decision else 0), np.float32)
    has_costs = model.decision and model.decision.costs
    threshold = thresholds_from_costs(model, ks) if has_costs else model.threshold

    def keep(queries: np.ndarray, block: Answers, shares: np.ndarray) -> None:
        predicted[queries] = decide(block, model.positive, threshold)
        if model.decision:
            risks[queries] = block.risk

    model.stream(rows, ks, keep, progress)
    return predicted.T, risks.T


def sweep(
    dataset: Dataset,
    plan: Plan,
    settings: Settings | Sequence[Settings],
    ks: Iterable[int],
    progress: Progress = no_progress,
    given_splits: Iterable[Split] | None = None,
    decision: Decision | None = None,
) -> Sweep:
    """`settings` may be one for each split."""
    asked = checked_ks(ks)
    check_size(dataset, plan.tested(len(dataset)), len(asked), decision)

    def knn(number: int, split: Split, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        chosen = settings if isinstance(settings, Settings) else settings[number]
        model = fit_split(dataset, split, plan, chosen, decision=decision, seed=plan.seed)
        return _answer(model, None if plan.kind == "loo" else dataset.take(split.test), asked, progress)

    return cross_validate(dataset, plan, knn, asked, progress, decision, given_splits)


def training_sweep(
    dataset: Dataset,
    plan: Plan,
    decision: Decision | None,
    settings: Settings,
    ks: list[int],
    progress: Progress,
) -> Sweep:
    """The first split's model asked about its own training rows, each of which also votes for itself."""
    model = fit_split(dataset, next(splits(dataset, plan)), plan, settings, decision=decision, seed=plan.seed)
    asked = sample(model.training, TRAINING_SAMPLE)
    predicted, risks = _answer(model, asked, ks, progress)
    guessed, rows = np.full(len(asked), blind_guess(model.training)), np.arange(len(asked))
    return Sweep(
        asked,
        ks,
        rows,
        predicted,
        guessed,
        [len(asked)],
        decision=decision,
        risks=risks if decision else None,
    )


def held_out(model: Model, ks: Sequence[int], progress: Progress = no_progress) -> Sweep | None:
    """Enough of the model's training rows, each answered by a model like it that never saw the row.

    None if they are too few to split. A threshold or an interval is set from these.
    """
    training, rows = model.training, len(model.training)
    folds = 5 if model.settings.learns or training.times is not None else 10
    count = folds
    if training.times is None and training.groups is None and rows > ENOUGH_HELD_OUT:
        folds = min(max(folds, rows // ENOUGH_HELD_OUT), MOST_FOLDS)
        count = -(-ENOUGH_HELD_OUT * folds // rows)
    plan = Plan(folds=folds, seed=model.seed)
    try:
        chosen = list(islice(splits(training, plan), count))
    except InputError:
        return None
    vote = model.decision and Decision(model.decision.positive)
    return sweep(
        training, plan, model.settings, ks, lambda share: progress(share * folds / count), chosen, vote
    )


def thresholds_from_costs(model: Model, ks: Sequence[int], held: Sweep | None = None) -> np.ndarray:
    """(ks,) Chosen on the model's training rows alone."""
    assert model.decision and model.decision.costs
    held, costs = held or held_out(model, ks), model.decision.costs
    if held is None or held.risks is None:
        return np.full(len(ks), break_even(costs))
    is_positive = held.true == model.positive
    risks = (held.risks[held.ks.index(min(k, held.ks[-1]))] for k in ks)
    return np.array([cheapest_threshold(is_positive, risk, costs) for risk in risks])
