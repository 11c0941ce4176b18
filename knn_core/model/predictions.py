"""The answers for a set of rows, with the reasons to doubt each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from knn_core.dataset import Dataset
from knn_core.model.frames import decoded
from knn_core.model.pipeline import Model
from knn_core.model.voting import Answers
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import TOLERANCE

USUAL_SHARE = 0.99
USUAL_SAMPLE = 1_000
FLAGS = ("tied vote", "unlike training rows", "outside training range")
# Every combination, numbered with one bit per flag.
_FLAG_TEXTS = tuple(
    "; ".join(flag for bit, flag in enumerate(FLAGS) if number >> bit & 1)
    for number in range(2 ** len(FLAGS))
)


def usual_reach(model: Model, ks: Sequence[int]) -> np.ndarray:
    """(ks,) The distance within which nearly all training rows find their own voters."""
    sample = model.training.values[model.spread_rows(USUAL_SAMPLE)]
    reach = model.predict(sample, [k + 1 for k in ks]).reach  # one more, since each finds itself first
    return np.quantile(reach, USUAL_SHARE, axis=0, method="higher") * (1 + TOLERANCE)


class Predictions:
    """One search of the test rows, which then serves each of `ks`."""

    def __init__(
        self, model: Model, test: Dataset, ks: Sequence[int], progress: Progress = no_progress
    ) -> None:
        self.model, self.test, self.ks = model, test, ks
        self._answers = model.predict(test.values, ks, progress)

    @cached_property
    def usual_reach(self) -> np.ndarray:
        return usual_reach(self.model, self.ks)

    @cached_property
    def outside(self) -> np.ndarray:
        """(rows,) True where a value lies beyond the training range, or is a category unseen in training."""
        return np.asarray(self.model.space.outside(self.test.values).any(axis=1))

    def at(self, k: int) -> Answers:
        return self._answers.at(self.ks.index(k))

    def wrong(self, k: int) -> np.ndarray:
        """The rows whose known answer was missed."""
        return np.flatnonzero(self.test.answered & (self.at(k).predicted != self.test.target))

    def columns(
        self, k: int, classes: tuple[str, ...] | None, rows: np.ndarray | slice = slice(None)
    ) -> dict[str, Any]:
        """The answer, its vote share and its flags, to set beside the rows. `classes` names the answers."""
        predicted, share, tied, reach = (field[rows] for field in self.at(k))
        flags = tied + 2 * (reach > self.usual_reach[self.ks.index(k)]) + 4 * self.outside[rows]
        vote = {} if classes is None else {"vote share": share.astype(float).round(4)}
        return {"predicted": decoded(predicted, classes), **vote, "flag": decoded(flags, _FLAG_TEXTS)}
