"""The training set flattened to three dimensions, with room to place any digit in it."""

from typing import NamedTuple

import numpy as np

from knn_core.digits.classifier import Classifier
from knn_core.model.views import principal_directions

MOST_POINTS = 1_500


class DigitMap(NamedTuple):
    classifier: Classifier
    centre: np.ndarray
    directions: np.ndarray  # (features, 3)
    points: np.ndarray  # (sampled examples, 3)
    target: np.ndarray

    def place(self, bitmaps: np.ndarray) -> np.ndarray:
        return (
            self.classifier.model.features.transform(self.classifier.rows(bitmaps)) - self.centre
        ) @ self.directions


def digit_map(classifier: Classifier) -> DigitMap:
    sample = classifier.dataset.take(classifier.model.knn.spread_rows(MOST_POINTS))
    points = classifier.model.features.transform(sample)
    centre = points.mean(axis=0, dtype=np.float32)
    found, _ = principal_directions(points - centre)
    directions = np.pad(found, ((0, 0), (0, 3 - found.shape[1])))  # two examples span fewer than three
    return DigitMap(classifier, centre, directions, (points - centre) @ directions, sample.target)
