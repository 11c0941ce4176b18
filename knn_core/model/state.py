"""All that a model is, but for its features and its index: what its file holds and its results refer to."""

from dataclasses import dataclass

import numpy as np

from knn_core.dataset import Dataset
from knn_core.model.decisions import decide, positive_code
from knn_core.model.intervals import Margins
from knn_core.model.voting import Answers
from knn_core.settings import Decision, Settings
from knn_core.tables import Schema


@dataclass(frozen=True, eq=False, kw_only=True)
class State:
    training: Dataset
    settings: Settings
    k: int
    schema: Schema | None = None  # None for arrays and bitmaps
    tuned_from: Settings | None = None  # the settings that tuning started from
    seed: int = 0  # of tuning, and of the folds that set the threshold and the margins
    decision: Decision | None = None
    margins: Margins | None = None  # of the intervals in regression
    labels: tuple[str | int | float | bool, ...] = ()  # the classes as a DataFrame held them
    corrections: int = 0  # how many of the last training rows are a user's corrections
    real_names: bool = False  # show results under the schema's display names

    @property
    def threshold(self) -> float | None:
        return None if self.decision is None else self.decision.threshold

    @property
    def positive(self) -> int:
        """The code of the class to catch, or NOBODY."""
        return positive_code(self.decision, self.training)

    def decided(self, answers: Answers) -> np.ndarray:
        """(rows, ks) The winners of the vote, overruled by the threshold if there is one."""
        return decide(answers, self.positive, self.threshold)

    @property
    def classes_(self) -> np.ndarray:
        """(classes,) The labels as training wrote them."""
        labels = self.labels or self.training.classes or ()
        return np.array(labels, object if any(isinstance(label, str) for label in labels) else None)

    def named(self, rows: Dataset) -> Dataset:
        return self.schema.shown(rows) if self.schema and self.real_names else rows
