"""The answers for a set of rows, with their probabilities and the reasons to doubt each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knn_core import limits
from knn_core.dataset import UNKNOWN_CLASS, Dataset
from knn_core.model.frames import decoded, without_noise
from knn_core.model.intervals import COVERAGE
from knn_core.model.state import State
from knn_core.model.voting import Answers
from knn_core.runtime.caching import lazy

USUAL_SHARE = 0.99
FLAGS = ("tied vote", "unlike training rows", "outside training range", "cannot be answered")
TIED, UNUSUAL, OUTSIDE, UNANSWERABLE = (np.uint8(1 << bit) for bit in range(len(FLAGS)))
_FLAG_TEXTS = tuple(
    "; ".join(flag for bit, flag in enumerate(FLAGS) if number >> bit & 1)
    for number in range(2 ** len(FLAGS))
)
PROBABILITIES_PER_CELL = 0.2  # of the limit on cells


def can_list_probabilities(rows: int, training: Dataset) -> bool:
    return 0 < rows * len(training.classes or ()) <= PROBABILITIES_PER_CELL * limits.CELLS.value


def flags_of(
    tied: np.ndarray, unusual: np.ndarray, outside: np.ndarray, unanswerable: np.ndarray | None
) -> np.ndarray:
    flags = tied * TIED + unusual * UNUSUAL + outside * OUTSIDE
    return flags if unanswerable is None else np.where(unanswerable, UNANSWERABLE, flags)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Replacing `model` with one that has another threshold decides again, with no new search."""

    model: State
    rows: Dataset
    answers: Answers  # at the one k
    # For these rows: (rows, classes). Without columns in regression, or if they would be too many.
    shares_of: Callable[[np.ndarray | slice], np.ndarray]
    flags: np.ndarray  # (rows,) one bit for each of FLAGS

    @lazy
    def probabilities(self) -> np.ndarray:
        return self.shares_of(slice(None))

    @lazy
    def has_answer(self) -> np.ndarray:
        return self.flags != UNANSWERABLE

    @lazy
    def predicted(self) -> np.ndarray:
        """(rows,) Class codes or numbers; UNKNOWN_CLASS or NaN for a row that cannot be answered."""
        predicted = self.model.decided(self.answers)[:, 0]
        return np.where(self.has_answer, predicted, np.nan if self.rows.classes is None else UNKNOWN_CLASS)

    @property
    def risk(self) -> np.ndarray | None:
        """(rows,) The probability of the class to catch."""
        return self.answers.risk[:, 0] if self.model.decision else None

    @lazy
    def tested(self) -> np.ndarray:
        """The rows that have both a true answer and ours."""
        return np.flatnonzero(self.rows.answered & self.has_answer)

    @property
    def wrong(self) -> np.ndarray:
        return self.tested[self.predicted[self.tested] != self.rows.target[self.tested]]

    @property
    def outside(self) -> np.ndarray:
        """(rows,) True where a value lies beyond the training range, or is a category unseen in training."""
        return self.flags & OUTSIDE > 0

    def columns(
        self, rows: np.ndarray | slice = slice(None), with_probabilities: bool = True
    ) -> dict[str, Any]:
        """The answers, to set beside the rows."""
        predicted, classes = self.predicted[rows], self.rows.classes
        flag = {"flag": decoded(self.flags[rows], _FLAG_TEXTS)}
        if classes is None:
            numbers = {"predicted": predicted}
            if self.model.margins:
                low, high = self.model.margins.around(predicted).T
                numbers |= {f"{COVERAGE:.0%} from": low, f"{COVERAGE:.0%} to": high}
            return {name: without_noise(column) for name, column in numbers.items()} | flag

        shares = np.empty((len(predicted), 0))
        if with_probabilities or self.model.threshold is not None:
            shares = np.where(self.has_answer[rows, None], self.shares_of(rows).round(4), np.nan)
        # A threshold can overrule the winner, whose share is then not the answer's.
        own = np.where(predicted == self.answers.predicted[rows, 0], self.answers.share[rows, 0], np.nan)
        if shares.shape[1]:
            own = shares[np.arange(len(shares)), predicted]
        columns = {"predicted": decoded(predicted, classes), "vote share": own.astype(float).round(4), **flag}
        if with_probabilities:
            columns |= {
                f"probability of {name}": share for name, share in zip(classes, shares.T, strict=False)
            }
        return columns
