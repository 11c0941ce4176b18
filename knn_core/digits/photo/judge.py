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
MOST_TRIALS = 3_000  # merges, or cuts, tried in one picture; a photo of gravel would go on for minutes


class Judge:
    """`learn` measures many marks in one search; `judge[mark]` then gives the distance."""

    def __init__(self, profile: Profile, strangeness: Strangeness) -> None:
        self.profile = profile
        self._strangeness = strangeness
        self._known: dict[Mark, float] = {}

    def learn(self, marks: Sequence[Mark]) -> None:
        if new := [mark for mark in marks if mark not in self._known]:
            distances = self._strangeness(np.array([mark.bitmap for mark in new]))
            self._known.update(zip(new, distances.tolist(), strict=True))

    def __getitem__(self, mark: Mark) -> float:
        return self._known[mark]

    def misfit(self, mark: Mark) -> float:
        return self.profile.misfit(mark.bitmap)

    def is_clear(self, mark: Mark) -> bool:
        return not mark.is_straight and mark.elongation > SHORTEST_CLEAR and self[mark] < STRANGE

    def is_good(self, mark: Mark) -> bool:
        return self.is_clear(mark) and self[mark] < GOOD

    def is_flat_character(self, mark: Mark) -> bool:
        """Like a minus, if the training set has one. Among digits it would be a dash or a rule."""
        return (
            self.profile.has_flat and mark.aspect > FLAT and self[mark] < STRANGE and self.misfit(mark) <= 1
        )

    def stature(self, mark: Mark) -> int:
        """What compares with the other characters' heights."""
        return mark.width if self.is_flat_character(mark) else mark.height
