"""A picture of handwriting to bitmaps, line by line."""

import io
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from knn_core.digits.bitmaps import Strangeness
from knn_core.digits.photo.components import Components, find_components
from knn_core.digits.photo.grouping import Grouping, group_characters
from knn_core.digits.photo.ink import Ink, possible_inks
from knn_core.digits.photo.judge import Judge
from knn_core.digits.photo.lines import line_slope, reading_order, spaces_before
from knn_core.digits.photo.marks import Mark
from knn_core.digits.photo.pictures import open_picture
from knn_core.digits.photo.profile import Profile
from knn_core.digits.photo.single import as_one, is_row
from knn_core.errors import InputError
from knn_core.runtime.parallel import THREADS

PREVIEW_SIDE = 1_000
_PREVIEW_QUALITY = 80
# In likeness to writing: enough to try no other pen, and enough to prefer a less likely one.
_CONVINCING, _CLEARLY_BETTER = 0.15, 0.1
_LEVEL = 0.1  # a gentler slope leaves the characters upright
# A large picture takes a hundred megabytes while it is read, so visitors take turns.
_turn = threading.BoundedSemaphore(THREADS)


class Page(NamedTuple):
    """The characters of one picture, in reading order."""

    bitmaps: np.ndarray  # (characters, 32, 32)
    boxes: np.ndarray  # (characters, 4): left, top, right and bottom, as shares of the picture's sides
    line_lengths: tuple[int, ...]
    spaces: np.ndarray  # (characters,) True where a wide gap comes before it on its line


def read_picture(
    data: bytes,
    name: str,
    profile: Profile,
    strangeness: Strangeness,
    *,
    single: bool = False,
    quarter_turns: int = 0,
) -> Page:
    """Any picture but a training example, turned clockwise. With `single` it is one character."""
    with _turn:
        guesses = _guesses(open_picture(data, name, quarter_turns), name)
        if single:
            ink, _, whole = _one_character(guesses, name)
            characters, shape = [whole], ink.strokes.shape
        else:
            characters, shape, _ = _best_grouping(guesses, profile, strangeness)
    if not characters:
        raise _blank(name, "nothing like the training set's characters")
    slope = line_slope(characters)
    lines = reading_order(characters, slope)
    characters = [mark for line in lines for mark in line]
    return Page(
        _upright_bitmaps(characters, slope, strangeness),
        np.array([mark.box for mark in characters]) / np.tile(shape[::-1], 2),
        tuple(map(len, lines)),
        spaces_before(lines),
    )


def read_example(data: bytes, name: str) -> np.ndarray:
    """The bitmap of a training picture, which shows one character in however many pieces."""
    with _turn:
        _, components, whole = _one_character(_guesses(open_picture(data, name), name), name)
    if is_row(components.writing):
        raise InputError(f"{name} shows several characters, but a training picture must show one.")
    return whole.bitmap


def preview(data: bytes, name: str, quarter_turns: int = 0, side: int = PREVIEW_SIDE) -> bytes:
    """A small JPEG of the picture as it is read, without its metadata."""
    with _turn:
        picture, file = open_picture(data, name, quarter_turns), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.BILINEAR)
    picture.info.clear()
    picture.save(file, "JPEG", quality=_PREVIEW_QUALITY)
    return file.getvalue()


def _guesses(picture: Image.Image, name: str) -> Iterator[tuple[Ink, Components]]:
    return ((ink, find_components(ink, name)) for ink in possible_inks(picture))


def _one_character(guesses: Iterator[tuple[Ink, Components]], name: str) -> tuple[Ink, Components, Mark]:
    ink, components = next(guesses)
    if (whole := as_one(components)) is None:
        raise _blank(name, "no handwriting")
    return ink, components, whole


def _best_grouping(
    guesses: Iterator[tuple[Ink, Components]], profile: Profile, strangeness: Strangeness
) -> Grouping:
    """The characters under the first guess at the pen, unless they are poor and another is clearly better."""
    best = Grouping([], (), 0.0)
    for guess, (ink, components) in enumerate(guesses):
        grouping = group_characters(components, ink, Judge(profile, strangeness))
        if guess == 0 or grouping.likeness > best.likeness + _CLEARLY_BETTER:
            best = grouping
        if best.likeness > _CONVINCING:
            break
    return best


def _upright_bitmaps(characters: list[Mark], slope: float, strangeness: Strangeness) -> np.ndarray:
    """On sloping lines the sheet may be turned, or only the hand climbing. The examples say which."""
    bitmaps = np.array([mark.bitmap for mark in characters])
    if abs(slope) < _LEVEL:
        return bitmaps
    turned = np.array([mark.turned(np.degrees(np.arctan(slope))).bitmap for mark in characters])
    return turned if strangeness(turned).mean() < strangeness(bitmaps).mean() else bitmaps


def _blank(name: str, missing: str) -> InputError:
    return InputError(f"{name} looks blank: {missing} stands out from a plain background.")
