"""Bitmaps to feature matrices: raw pixels as in the book, or shapes."""

import numpy as np

from knn_core.dataset import UNKNOWN_CLASS, Dataset
from knn_core.digits.bitmaps import PIXELS
from knn_core.digits.sets import DigitSet
from knn_core.digits.shapes import shape_features
from knn_core.runtime.parallel import Progress, no_progress


def features(bitmaps: np.ndarray, pixels: bool, progress: Progress = no_progress) -> np.ndarray:
    return bitmaps.reshape(-1, PIXELS) if pixels else shape_features(bitmaps, progress)


def label_codes(digits: DigitSet, known: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each digit's code, and the classes: the known ones and then any new."""
    classes = known + tuple(sorted(set(digits.classes) - set(known)))
    codes = {label: code for code, label in enumerate(classes)}
    return np.array([codes.get(label, UNKNOWN_CLASS) for label in digits.labels], np.int32), classes


def digit_dataset(
    digits: DigitSet, pixels: bool, like: Dataset | None = None, progress: Progress = no_progress
) -> Dataset:
    """A training set, or a test set coded like the training set `like`. Use it with scaling "none"."""
    target, classes = label_codes(digits, like.classes or () if like else ())
    return Dataset.from_numbers(features(digits.bitmaps, pixels, progress), target, classes)
