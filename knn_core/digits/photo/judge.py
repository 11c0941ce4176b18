"""How much a mark looks like a digit: its distance to the nearest training example."""

from collections.abc import Sequence

import numpy as np

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.marks import Mark

UNLIKE_A_DIGIT = 0.95  # few real digits are this far from every example, and few touching pairs are nearer
MOST_TRIALS = 3_000  # joins, or cuts, tried in one picture; a photo of gravel would go on for minutes


class Judge:
    """`learn` measures many marks in one search; `judge[mark]` then gives the distance."""

    def __init__(self, strangeness: Strangeness) -> None:
        self._strangeness = strangeness
        self._known: dict[Mark, float] = {}

    def learn(self, marks: Sequence[Mark]) -> None:
        if new := [mark for mark in marks if mark not in self._known]:
            distances = self._strangeness(np.array([mark.bitmap for mark in new]))
            self._known.update(zip(new, distances.tolist(), strict=True))

    def __getitem__(self, mark: Mark) -> float:
        return self._known[mark]

    def is_clear(self, mark: Mark) -> bool:
        return not mark.is_straight and mark.length > 5 * mark.stroke and self[mark] < UNLIKE_A_DIGIT

    def is_good(self, mark: Mark) -> bool:
        return self.is_clear(mark) and self[mark] < 0.8
