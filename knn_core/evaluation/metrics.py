"""How good a set of answers is, with what is needed to judge how sure that figure is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.model.decisions import positive_code, renamed
from knn_core.model.predictions import Predictions
from knn_core.model.voting import NOBODY
from knn_core.runtime.caching import lazy
from knn_core.settings import SCORES, TOLERANCE, Decision
from knn_core.wording import count_of, quote


class Score(NamedTuple):
    value: float
    # (answers,) How far each answer pulls the value up or down. To first order, the value differs from
    # that of endless data by the mean of these, so their spread gives its standard error.
    pulls: np.ndarray


def _mean(losses: np.ndarray) -> Score:
    # Sorted, so that rounding in the sum is the same for any row order.
    mean = float(np.mean(losses if losses.dtype == bool else np.sort(losses)))
    return Score(mean, losses - mean)


def _rmse(true: np.ndarray, predicted: np.ndarray) -> Score:
    squared = _mean((predicted - true) ** 2)
    root = squared.value**0.5
    return Score(root, squared.pulls / (2 * root or 1.0))


def _balanced_error(true: np.ndarray, predicted: np.ndarray) -> Score:
    wrong, sizes = true != predicted, np.bincount(true)
    rates = np.bincount(true, wrong) / np.maximum(sizes, 1)
    classes = np.count_nonzero(sizes)
    return Score(float(rates.sum() / classes), (wrong - rates[true]) * len(true) / (classes * sizes[true]))


def _macro_f1(true: np.ndarray, predicted: np.ndarray) -> Score:
    """The mean F1 of the classes that occur as a true or a predicted answer."""
    right, mentions = true == predicted, np.bincount(np.concatenate([true, predicted]))
    classes, mentions = np.count_nonzero(mentions), np.maximum(mentions, 1)
    f1 = 2 * np.bincount(true, right, len(mentions)) / mentions
    pulls = (2 * right - f1[true]) / mentions[true] - f1[predicted] / mentions[predicted]
    return Score(float(f1.sum() / classes), pulls * len(true) / classes)


def _auc(positive: int, true: np.ndarray, risk: np.ndarray) -> Score:
    """The chance that a positive row has a higher risk than a negative one. The pulls are DeLong's."""
    is_positive, levels = true == positive, np.unique(risk, return_inverse=True)[1]
    positives, negatives = (np.bincount(levels, side) for side in (is_positive, ~is_positive))
    if not positives.any() or not negatives.any():
        return Score(0.5, np.zeros(len(true)))
    beats = (negatives.cumsum() - negatives / 2) / negatives.sum()
    is_beaten_by = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    auc = float(positives @ beats / positives.sum())
    pulls = np.where(
        is_positive, (beats - auc)[levels] / positives.sum(), (is_beaten_by - auc)[levels] / negatives.sum()
    )
    return Score(auc, pulls * len(true))


def _cost(positive: int, costs: tuple[float, float], true: np.ndarray, predicted: np.ndarray) -> Score:
    is_positive = true == positive
    return _mean((is_positive != (predicted == positive)) * np.where(is_positive, *costs))


def _cheaper_guess(positive: int, costs: tuple[float, float], true: np.ndarray) -> np.ndarray:
    """Calling every row, or none."""
    guesses = (np.full(len(true), answer) for answer in (NOBODY, positive))
    return min(guesses, key=lambda guessed: _cost(positive, costs, true, guessed).value)


class Scorer(NamedTuple):
    name: str
    of: Callable[[np.ndarray, np.ndarray], Score]  # (true, predicted)
    is_share: bool = True
    sign: int = 1  # -1 where higher is better
    reads_risk: bool = False  # `of` takes the positive class's probability in place of the answer
    blind: Callable[[np.ndarray], np.ndarray] | None = None  # from the true answers: a guess of its own
    meaning: str = ""  # in plain words, unless the name is plain

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def text(self, value: float) -> str:
        if self.reads_risk:
            return f"{value:.3f}"
        if self.is_share:
            return f"{value:.2%}" if 0 < min(value, 1 - value) < 0.02 else f"{value:.1%}"
        return f"{value:,.0f}" if 1e3 <= value < 1e15 else f"{value:.4g}"

    def texts(self, values: Sequence[float]) -> list[str]:
        """For a column: all with the decimals of the one that needs most."""
        texts = [self.text(value) for value in values]
        if any("e" in text for text in texts):
            return texts
        decimals = max(len(text.rstrip("%").partition(".")[2]) for text in texts)
        return [f"{value:,.{decimals}{'%' if texts[0].endswith('%') else 'f'}}" for value in values]

    def best(self, values: np.ndarray) -> int:
        """The position of the best value; of equal ones, the first."""
        losses = self.sign * values
        return int(np.argmax(losses <= losses.min() + TOLERANCE * abs(losses.min())))


SCORERS = {
    "error": Scorer("error rate", lambda true, predicted: _mean(true != predicted)),
    "balanced-error": Scorer(
        "balanced error", _balanced_error, meaning="the error rate if all classes were equally common"
    ),
    "macro-f1": Scorer(
        "macro F1", _macro_f1, sign=-1, meaning="how well the average class is found, 100% at best"
    ),
    "rmse": Scorer("RMSE", _rmse, is_share=False, meaning="an average in which large misses count more"),
    "mae": Scorer("MAE", lambda true, predicted: _mean(np.abs(predicted - true)), is_share=False),
}
SCORE_TITLES = {name: scorer.title for name, scorer in SCORERS.items()} | {"auc": "AUC", "cost": "Cost"}


def scorer_for(dataset: Dataset, score: str | None = None, decision: Decision | None = None) -> Scorer:
    """The named score. By default the cost if costs are given, and otherwise the task's usual one."""
    if dataset.task not in SCORES:
        raise InputError("There is no column to predict, so there is nothing to test or to tune.")
    choices, costs = SCORES[dataset.task], decision and decision.costs
    if score not in (None, *choices):
        raise InputError(f"In {dataset.task} the score must be one of {', '.join(choices)}, not {score!r}.")
    score, positive = score or ("cost" if costs else choices[0]), positive_code(decision, dataset)
    if score == "auc":
        if positive == NOBODY:
            raise InputError("AUC needs a class to catch.")
        meaning = "the chance that a row to catch is rated riskier than another row"
        return Scorer(
            "AUC", partial(_auc, positive), sign=-1, reads_risk=True, blind=np.zeros_like, meaning=meaning
        )
    if score == "cost":
        if not costs:
            raise InputError(
                "Scoring by cost needs a class to catch, and the costs of a miss and of a false alarm."
            )
        cost, guess = partial(_cost, positive, costs), partial(_cheaper_guess, positive, costs)
        return Scorer("cost per row", cost, is_share=False, blind=guess, meaning="of misses and false alarms")
    return SCORERS[score]


def blind_guess(training: Dataset) -> np.generic:
    """The answer to give every row: the mean, or the commonest class."""
    target = training.target
    return np.sort(target).mean() if training.classes is None else np.int32(np.bincount(target).argmax())


@dataclass(frozen=True, eq=False)
class Results:
    """Answers beside the true ones, and beside the blind guess."""

    dataset: Dataset  # for its task and its classes
    true: np.ndarray
    predicted: np.ndarray
    guessed: np.ndarray
    risk: np.ndarray | None = None  # with a decision: the positive class's probability
    decision: Decision | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes or ()

    @property
    def tested(self) -> int:
        return len(self.true)

    def outputs(self, scorer: Scorer, blind: bool = False) -> np.ndarray:
        """What the scorer compares with the true answers."""
        if blind:
            return self.guessed if scorer.blind is None else scorer.blind(self.true)
        return self.risk if scorer.reads_risk and self.risk is not None else self.predicted

    def value(self, score: str | None = None, blind: bool = False) -> float:
        scorer = scorer_for(self.dataset, score, self.decision)
        return scorer.of(self.true, self.outputs(scorer, blind)).value

    def text(self, score: str | None = None, blind: bool = False) -> str:
        return scorer_for(self.dataset, score, self.decision).text(self.value(score, blind))

    @property
    def r2(self) -> float:
        """NaN when all true values are equal."""
        spread = float(self.true.var())
        return 1 - self.value("rmse") ** 2 / spread if spread else float("nan")

    @property
    def errors(self) -> int:
        return int(np.count_nonzero(self.true != self.predicted))

    @property
    def error_rate(self) -> float:
        return self.errors / self.tested

    # With a class to catch

    @property
    def _positive(self) -> int:
        return positive_code(self.decision, self.dataset)

    @lazy
    def is_positive(self) -> np.ndarray:
        return self.true == self._positive

    @property
    def caught_rows(self) -> int:
        return int(np.count_nonzero(self.is_positive & (self.predicted == self.true)))

    @property
    def false_alarms(self) -> int:
        return int(np.count_nonzero(self.predicted == self._positive)) - self.caught_rows

    @property
    def auc(self) -> float | None:
        """None unless there are true answers both of that class and of others."""
        return self.value("auc") if self.is_positive.any() and not self.is_positive.all() else None

    @property
    def caught(self) -> str:
        rows, name = np.count_nonzero(self.is_positive), self.classes[self._positive]
        return (
            f"It catches {self.caught_rows:,} of the {count_of(rows, 'row')} of class {quote(name)}, "
            f"with {count_of(self.false_alarms, 'false alarm')} among the other {self.tested - rows:,}."
        )

    # For each class

    def _per_class(self, codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes, minlength=len(self.classes))

    @property
    def support(self) -> np.ndarray:
        """(classes,) The tested rows of each class."""
        return self._per_class(self.true)

    def _right_among(self, codes: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self._per_class(self.true[self.true == self.predicted]) / self._per_class(codes)

    @property
    def precision(self) -> np.ndarray:
        """(classes,) Of the rows given this answer, the share that is right; NaN if there is none."""
        return self._right_among(self.predicted)

    @property
    def recall(self) -> np.ndarray:
        """(classes,) Of this class's rows, the share that was found; NaN if there is none."""
        return self._right_among(self.true)

    def confusion(self, most: int = 40) -> tuple[np.ndarray, np.ndarray]:
        """The codes of up to `most` commonest classes, and their rows counted by [true, predicted]."""
        shown = np.sort(np.argsort(-self.support, kind="stable")[:most])
        place = np.full(len(self.classes), len(shown))
        place[shown] = np.arange(len(shown))
        side = len(shown) + 1  # the last row and column collect the classes that are not shown
        counts = np.bincount(place[self.true] * side + place[self.predicted], minlength=side * side)
        return shown, counts.reshape(side, side)[:-1, :-1]


def results_of(predictions: Predictions) -> Results | None:
    """Over the rows whose answer is known; None if there is no such row."""
    model, rows, risk = predictions.model, predictions.tested, predictions.risk
    if not len(rows):
        return None
    guessed = np.full(len(rows), blind_guess(model.training))
    decision = model.decision and renamed(model.decision, model.training, predictions.rows)
    true, predicted = predictions.rows.target[rows], predictions.predicted[rows]
    return Results(predictions.rows, true, predicted, guessed, None if risk is None else risk[rows], decision)
