"""Sets of digits as datasets."""

import numpy as np

from knn_core.dataset import BITMAP, PIXELS, UNKNOWN_CLASS, Dataset
from knn_core.digits.sets import DigitSet


def label_codes(digits: DigitSet, known: tuple[str, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each digit's code, and the classes: the known ones and then any new."""
    classes = known + tuple(sorted(set(digits.classes) - set(known)))
    codes = {label: code for code, label in enumerate(classes)}
    return np.array([codes.get(label, UNKNOWN_CLASS) for label in digits.labels], np.int32), classes


def digit_dataset(digits: DigitSet, pixels: bool, like: Dataset | None = None) -> Dataset:
    """A training set, or a test set coded like the training set `like`."""
    target, classes = label_codes(digits, like.classes or () if like else ())
    values, names = (
        digits.bits.reshape(len(digits), -1),
        {"name": np.array(digits.names, np.dtypes.StringDType())},
    )
    return Dataset(
        values, target, classes, ("bitmap",), (None,), "label", (PIXELS if pixels else BITMAP,), ids=names
    )
