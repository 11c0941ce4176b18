"""How much a mark looks like a character of the training set."""

from collections.abc import Sequence

import numpy as np

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.marks import Mark
from knn_core.digits.photo.profile import FLAT, Profile

# Shape distances to the nearest training example.
SURE = 0.55  # scenery is hardly ever this near
GOOD = 0.8  # most handwriting is nearer
STRANGE = 0.95  # few real characters are this far, and few touching pairs are nearer
SHORTEST_CLEAR = 5  # in stroke widths: less ink than this has no shape to speak of
WORST_MISFIT = 2  # to the layout of every class: beyond it, no shape distance makes a mark a character
MOST_TRIALS = 3_000  # merges, or cuts, tried in one picture; a photo of gravel would go on for minutes


class Judge:
    """`learn` measures many marks in one search; `judge[mark]` then gives the distance."""

    def __init__(self, profile: Profile, strangeness: Strangeness) -> None:
        self.profile = profile
        self._strangeness = strangeness
        self._known: dict[Mark, float] = {}
        self._misfits: dict[Mark, float] = {}

    def learn(self, marks: Sequence[Mark]) -> None:
        if new := [mark for mark in marks if mark not in self._known]:
            distances = self._strangeness(np.array([mark.bitmap for mark in new]))
            self._known.update(zip(new, distances.tolist(), strict=True))

    def __getitem__(self, mark: Mark) -> float:
        return self._known[mark]

    def misfit(self, mark: Mark) -> float:
        if mark not in self._misfits:
            self._misfits[mark] = self.profile.misfit(mark)
        return self._misfits[mark]

    def is_clear(self, mark: Mark) -> bool:
        return not mark.is_straight and mark.elongation > SHORTEST_CLEAR and self[mark] < STRANGE

    def is_good(self, mark: Mark) -> bool:
        return self.is_clear(mark) and self[mark] < GOOD

    def is_sign(self, mark: Mark) -> bool:
        """A character of this training set that among digits would be punctuation: a minus or a point."""
        profile = self.profile
        is_flat = profile.has_flat and mark.aspect > FLAT
        is_point = profile.has_point and mark.is_dot
        return (is_flat or is_point) and self[mark] < STRANGE and self.misfit(mark) <= 1
