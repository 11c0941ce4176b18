"""The part of a model that answers rows which are already coded like its training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import Features, fit_features
from knn_core.model.explanations import MOST_ROWS_RELEARNED, Explanation, explain_row
from knn_core.model.knn import KNN, Poll
from knn_core.model.predictions import USUAL_SHARE, Predictions, can_list_probabilities, flags_of
from knn_core.model.state import State
from knn_core.model.voting import Answers
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import DEFAULT_K, TOLERANCE, Settings

USUAL_SAMPLE = 1_000
EXPLAINED_KS = 20
KS_JUDGED_TOGETHER = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted(State):
    """As `rows`, None stands for the training rows, each answered without its own vote.

    `dataclasses.replace` gives the same fit with another k or threshold, at no cost.
    """

    features: Features
    knn: KNN
    notes: tuple[str, ...] = ()  # on what was guessed, left out or lowered in fitting it
    _usual_reaches: dict[int, float] = field(default_factory=dict)  # by k
    _last_relearned: dict[int, tuple[Features, KNN]] = field(default_factory=dict)  # by row

    @classmethod
    def fit(
        cls,
        training: Dataset,
        settings: Settings,
        k: int = DEFAULT_K,
        features: Features | None = None,
        progress: Progress = no_progress,
        **state: Any,
    ) -> Self:
        """`features` take the place of those that the settings call for. `state` sets other fields."""
        features = features or fit_features(training, settings, progress)
        knn = KNN(features.index(training, settings), training, settings)
        return cls(training=training, settings=settings, k=k, features=features, knn=knn, **state)

    def _points(self, rows: Dataset | None) -> Any:
        return None if rows is None else self.features.transform(rows)

    def check_target(self) -> None:
        if not self.training.target_name:
            raise InputError("This model has no column to predict; it can only find similar rows.")

    def poll(self, with_shares: bool = False, ks: Sequence[int] = ()) -> Poll:
        self.check_target()
        return Poll(ks or [self.k], self.positive, with_shares)

    def vote(
        self,
        rows: Dataset | None,
        progress: Progress = no_progress,
        with_shares: bool = False,
        ks: Sequence[int] = (),
    ) -> tuple[Answers, np.ndarray]:
        """The bare vote at the model's k, or at each of the rising `ks`; and on request the shares."""
        return self.knn.predict(self._points(rows), self.poll(with_shares, ks), progress)

    def probabilities(self, rows: Dataset | None) -> np.ndarray:
        """(rows, classes) Vote shares. A tie's winner is raised by a rounding step, to be the argmax."""
        answers, shares = self.vote(rows, with_shares=True)
        tied = np.flatnonzero(answers.tied)
        shares[tied, answers.predicted[tied, 0]] = np.nextafter(shares[tied].max(axis=1), np.inf)
        return shares

    def stream(
        self,
        rows: Dataset | None,
        ks: Sequence[int],
        consume: Callable[..., object],
        progress: Progress = no_progress,
    ) -> None:
        """As `vote`, block by block."""
        self.knn.stream(self._points(rows), self.poll(ks=ks), consume, progress)

    def answer(
        self,
        rows: Dataset,
        progress: Progress = no_progress,
        unanswerable: np.ndarray | None = None,
        voted: Answers | None = None,
    ) -> Predictions:
        """The answers, with their probabilities and the reasons to doubt each.

        `voted` is this k's column of an earlier `vote`. Only probabilities then cost a search.
        """
        lists = can_list_probabilities(len(rows), self.training)
        answers, shares = self.vote(rows, progress, lists) if voted is None else (voted, None)

        def shares_of(chosen: np.ndarray | slice) -> np.ndarray:
            return self.vote(rows.take(chosen), with_shares=lists)[1] if shares is None else shares[chosen]

        unusual = answers.reach[:, 0] > self.usual_reach
        outside = np.asarray(self.features.outside(rows).any(axis=1))
        flags = flags_of(answers.tied[:, 0], unusual, outside, unanswerable)
        return Predictions(self, self.named(rows), answers, shares_of, flags)

    def why(self, row: Dataset, most_k: int = EXPLAINED_KS, own_row: int | None = None) -> Explanation:
        """If the one row is training row `own_row`, it is explained without its own vote."""
        features, knn = self.features, self.knn
        if own_row is not None and self.settings.learns and 1 < len(self.training) <= MOST_ROWS_RELEARNED:
            features, knn = self._relearned_without(own_row)
        return explain_row(self, features, knn, row, own_row, most_k, lambda: self.usual_reach)

    def _relearned_without(self, row: int) -> tuple[Features, KNN]:
        """A learned distance has seen the row's answer, so leaving out only its vote would flatter."""
        if (relearned := self._last_relearned.get(row)) is None:
            others = self.training.take(np.delete(np.arange(len(self.training)), row))
            features = fit_features(others, self.settings)
            knn = KNN(features.index(self.training, self.settings), self.training, self.settings)
            relearned = features, knn
            self._last_relearned.clear()
            self._last_relearned[row] = relearned
        return relearned

    @property
    def usual_reach(self) -> float:
        """The distance within which nearly all training rows find their own voters."""
        if self.k not in self._usual_reaches:
            first = (self.k - 1) // KS_JUDGED_TOGETHER * KS_JUDGED_TOGETHER + 1
            ks = range(first, first + KS_JUDGED_TOGETHER)
            sample = self.features.transform(self.training.take(self.knn.spread_rows(USUAL_SAMPLE)))
            # One more, since each finds itself first.
            reach = self.knn.predict(sample, Poll([k + 1 for k in ks]))[0].reach
            usual = np.quantile(reach, USUAL_SHARE, axis=0, method="higher") * (1 + TOLERANCE)
            self._usual_reaches.update(zip(ks, usual.tolist(), strict=True))
        return self._usual_reaches[self.k]
