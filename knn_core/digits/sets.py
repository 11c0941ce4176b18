"""Datasets of named bitmaps, and the one that ships with the product."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, groupby

import numpy as np

from knn_core.dataset import BITMAP, PIXELS, UNKNOWN_CLASS, Dataset
from knn_core.digits.bitmaps import SIDE
from knn_core.runtime.paths import DATA

BUILT_IN_FILE = DATA / "digits.npz"
BUILT_IN_NAME = "the built-in set"
ROW_BYTES = SIDE * SIDE // 8
_NAME = "name"


def packed(bitmaps: np.ndarray) -> np.ndarray:
    """(digits, 128) uint8 from (digits, 32, 32): eight pixels to a byte."""
    return np.packbits(bitmaps, axis=-1).reshape(-1, ROW_BYTES)


def packed_set(values: np.ndarray, labels: Sequence[str], names: Sequence[str]) -> Dataset:
    """A label is "" where the answer is not known."""
    classes = tuple(sorted(set(labels) - {""}))
    ids = {_NAME: np.array(names, object)}
    return Dataset(
        values, _codes(labels, classes), classes, ("bitmap",), (None,), "label", (BITMAP,), ids=ids
    )


def digit_set(bitmaps: np.ndarray, labels: Sequence[str], names: Sequence[str]) -> Dataset:
    return packed_set(packed(bitmaps), labels, names)


def no_digits() -> Dataset:
    return packed_set(np.zeros((0, ROW_BYTES), np.uint8), (), ())


def _codes(labels: Sequence[str], classes: tuple[str, ...]) -> np.ndarray:
    codes = {label: code for code, label in enumerate(classes)}
    return np.array([codes.get(label, UNKNOWN_CLASS) for label in labels], np.int32)


def bitmaps_of(digits: Dataset) -> np.ndarray:
    """(digits, 32, 32) uint8, 1 for ink."""
    return np.unpackbits(digits.values, axis=1).reshape(-1, SIDE, SIDE)


def labels_of(digits: Dataset) -> list[str]:
    return np.array([*(digits.classes or ()), ""], object)[digits.target].tolist()


def names_of(digits: Dataset) -> list[str]:
    return digits.ids[_NAME].tolist() if _NAME in digits.ids else [""] * len(digits)


def compared_by(digits: Dataset, pixels: bool) -> Dataset:
    """To be compared pixel by pixel, as in the book, or else by shape."""
    return replace(digits, kinds=(PIXELS if pixels else BITMAP,))


def joined(first: Dataset, *others: Dataset) -> Dataset:
    """One after another, with just the classes that they use, and compared as the first is."""
    parts = (first, *others)
    classes = tuple(sorted({label for part in parts for label in _used_classes(part)}))
    return replace(
        first,
        values=np.concatenate([part.values for part in parts]),
        target=np.concatenate([_recoded(part, classes) for part in parts]),
        classes=classes,
        ids={_NAME: np.concatenate([np.array(names_of(part), object) for part in parts])},
    )


def coded_like(digits: Dataset, training: Dataset) -> Dataset:
    """As a test set: its classes are the training set's, and then any new ones."""
    known = training.classes or ()
    classes = (*known, *sorted(_used_classes(digits) - set(known)))
    return replace(digits, target=_recoded(digits, classes), classes=classes, kinds=training.kinds)


def _used_classes(digits: Dataset) -> set[str]:
    return set(compress(digits.classes or (), np.bincount(digits.target[digits.answered])))


def _recoded(digits: Dataset, classes: tuple[str, ...]) -> np.ndarray:
    return _codes([*(digits.classes or ()), ""], classes)[digits.target]


def labelled(digits: Dataset) -> Dataset:
    return digits.take(np.flatnonzero(digits.answered))


def places_in(digits: Dataset, others: Dataset) -> np.ndarray:
    """(digits,) The last row of `others` that holds the very same bitmap, or -1."""
    rows = {bytes(bits): row for row, bits in enumerate(others.values)}
    return np.array([rows.get(bytes(bits), -1) for bits in digits.values], np.intp)


def without(digits: Dataset, others: Dataset) -> Dataset:
    return joined(digits.take(np.flatnonzero(places_in(digits, others) < 0)))


def updated(older: Dataset, newer: Dataset) -> Dataset:
    """Both together, each bitmap once, under its latest label."""
    both = joined(older, newer)
    return joined(both.take(np.unique(places_in(both, both))))


def label_counts(digits: Dataset) -> dict[str, int]:
    """Of a set in which every digit has a label."""
    classes = digits.classes or ()
    return dict(zip(classes, np.bincount(digits.target, minlength=len(classes)).tolist(), strict=True))


@cache
def built_in_digits() -> Dataset:
    """5,000 MNIST and 1,797 UCI digits, and a few generated ones. data/README.md credits them."""
    with np.load(BUILT_IN_FILE) as stored:
        values = stored["bits"].reshape(-1, ROW_BYTES)
        labels = list(map(str, stored["labels"].tolist()))
        sources = stored["sources"].tolist()
    values.flags.writeable = False  # every visitor shares it
    names = [f"{source} {n}" for source, group in groupby(sources) for n, _ in enumerate(group, 1)]
    return packed_set(values, labels, names)
