"""Tuning's tests: how settings do on held-out training rows, and whether one is clearly ahead of another."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.evaluation.metrics import scorer_for
from knn_core.evaluation.risk import cheapest_threshold
from knn_core.features import Features
from knn_core.model.decisions import positive_code, reaches
from knn_core.model.knn import KNN, Poll
from knn_core.search import Neighbours
from knn_core.settings import Decision, Settings

KS = (1, 2, 3, 5, 7, 10, 14, 20, 30, 45, 70, 100)
AS_GOOD = 0.002  # fewer voters are easier to read, and worth this share of the loss
SQUARES, WRONG, RISK = range(3)  # what is kept of each answer


class Fold(NamedTuple):
    training: Dataset
    test: Dataset


class Trial(NamedTuple):
    """Settings at their best k, with two losses for each tested row."""

    settings: Settings
    k: int
    losses: np.ndarray  # what settings are ranked by
    squares: np.ndarray  # the squared error: of the answer, or of the classes' shares


class Judge:
    """Ranks by AUC or by cost if asked to. Otherwise by the squared error, plus 1 for a wrong class.

    The shares tell a narrow win from a clear one, and so separate settings on far fewer rows than errors do.
    """

    def __init__(
        self, folds: list[Fold], balanced: bool, score: str | None, decision: Decision | None
    ) -> None:
        self.folds, self._balanced, first = folds, balanced, folds[0].training
        self._true = np.concatenate([fold.test.target for fold in folds])
        self._groups = None if first.groups is None else np.concatenate([fold.test.groups for fold in folds])
        self._ks = [k for k in KS if k <= min(max(0.6 * len(first), 1), limits.K.value)]
        self._scorer, self._positive = scorer_for(first, score, decision), positive_code(decision, first)
        self._costs = decision.costs if decision and score in (None, "cost") else None
        self.importance = np.ones(len(self._true))
        if balanced and first.classes is not None:
            self.importance /= np.bincount(self._true)[self._true]
            self.importance /= self.importance.mean()

    def votes(self, fold: Fold, features: Features, variants: Sequence[Settings]) -> np.ndarray:
        """(variants, 3, ks, test rows) The variants differ only in their votes, so one search serves all."""
        knn = KNN(features.index(fold.training, variants[0]), fold.training, variants[0])
        votes = np.zeros((len(variants), 3, len(self._ks), len(fold.test)))

        def vote(found: Neighbours) -> None:
            rows, true, variant = found.queries, fold.test.target[found.queries], copy(knn)
            for settings, kept in zip(variants, votes, strict=True):
                variant.settings = settings
                if fold.test.classes is None:
                    kept[SQUARES][:, rows] = (variant.vote(found, Poll(self._ks))[0].predicted.T - true) ** 2
                    continue
                for place, k in enumerate(self._ks):
                    answers, shares = variant.vote(found, Poll([k], with_shares=True))
                    kept[WRONG, place, rows] = answers.predicted[:, 0] != true
                    kept[RISK, place, rows] = shares[:, self._positive]
                    shares[np.arange(len(true)), true] -= 1
                    kept[SQUARES, place, rows] = np.einsum("ij,ij->i", shares, shares)

        knn.search(features.transform(fold.test), min(self._ks[-1], len(fold.training)), vote)
        return votes

    def trials(self, variants: Sequence[Settings], votes: Sequence[np.ndarray]) -> list[Trial]:
        """From every fold's `votes`."""
        trials = []
        for settings, kept in zip(variants, np.concatenate(votes, axis=3), strict=True):
            squares = kept[SQUARES] * self.importance
            losses = np.array([self._losses(kept[:, place]) for place in range(len(self._ks))])
            # Where votes fade, a larger k does no harm, and a count of errors would only choose by luck.
            by_squares = settings.weights == "gaussian" and not self._scorer.reads_risk
            means = (squares if by_squares else losses).mean(axis=1)
            best = int(np.argmax(means <= means.min() + AS_GOOD * abs(means.min())))
            trials.append(Trial(settings, self._ks[best], losses[best], squares[best]))
        return trials

    def _losses(self, kept: np.ndarray) -> np.ndarray:
        if self._scorer.reads_risk:
            auc = self._scorer.of(self._true, kept[RISK])
            return 1 - auc.value - auc.pulls
        if self._costs:
            is_positive = self._true == self._positive
            is_called = reaches(kept[RISK], cheapest_threshold(is_positive, kept[RISK], self._costs))
            return (is_called != is_positive) * np.where(is_positive, *self._costs)
        return (kept[SQUARES] + kept[WRONG]) * self.importance

    def guessing(self) -> np.ndarray:
        """As `Trial.squares`, for a vote of all training rows alike."""
        squares = []
        for training, test in self.folds:
            if training.classes is None:
                squares.append((test.target - training.target.mean()) ** 2)
                continue
            sizes = np.bincount(training.target, minlength=len(training.classes))
            shares = (sizes > 0) / np.count_nonzero(sizes) if self._balanced else sizes / len(training)
            squares.append((shares**2).sum() - 2 * shares[test.target] + 1)
        return np.concatenate(squares) * self.importance

    def is_ahead(self, losses: np.ndarray, rival: np.ndarray, standard_errors: float) -> bool:
        gains = rival - losses
        pulls = gains - gains.mean()
        if self._groups is not None:  # a group's rows go right or wrong together
            pulls = np.bincount(self._groups, pulls)
        return bool(gains.sum() > standard_errors * np.sqrt((pulls**2).sum()))
