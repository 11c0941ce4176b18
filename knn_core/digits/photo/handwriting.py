"""The readers' former names, until their callers have moved to `reading`."""

from functools import cache

import numpy as np

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.profile import Profile
from knn_core.digits.photo.reading import Page, preview, read_example, read_picture
from knn_core.digits.sets import built_in_digits
from knn_core.errors import InputError

__all__ = ["preview", "read_character", "read_page"]


@cache
def _profile() -> Profile:
    return Profile.of(built_in_digits())


def read_page(data: bytes, name: str, strangeness: Strangeness) -> Page:
    return read_picture(data, name, _profile(), strangeness)


def read_character(data: bytes, name: str) -> np.ndarray | None:
    try:
        return read_example(data, name)
    except InputError as error:
        if "several characters" in str(error):
            return None
        raise
