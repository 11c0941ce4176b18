"""Small things to try the reader on."""

import numpy as np

from knn_core.digits.drawing import Strokes
from knn_core.digits.files.book import book_zip
from knn_core.digits.sets import built_in_digits


def example_zip() -> bytes:
    """Some built-in digits in the book's layout: about 500 to train on and 170 others to test."""
    digits = built_in_digits()
    rows = np.arange(0, len(digits), 10)
    is_test = np.arange(len(rows)) % 4 == 0
    return book_zip({"trainingDigits": digits.take(rows[~is_test]), "testDigits": digits.take(rows[is_test])})


def example_strokes() -> Strokes:
    """A 3 for the drawing pad, as two arcs."""
    upper, lower = np.linspace(-2.6, 1.7, 24), np.linspace(-1.7, 2.6, 24)
    x = np.concatenate([0.49 + 0.15 * np.cos(upper), 0.49 + 0.19 * np.cos(lower)])
    y = np.concatenate([0.33 + 0.14 * np.sin(upper), 0.64 + 0.17 * np.sin(lower)])
    return [np.column_stack([x + 0.1 * (0.5 - y), y]).round(3).tolist()]
