"""MNIST as published, and as Keras keeps it: an array of images, and another of their labels."""

import io
import struct
from collections.abc import Sequence
from difflib import SequenceMatcher
from math import isqrt
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import check_count
from knn_core.digits.files.greys import SMALLEST_SIDE, grey_bitmaps
from knn_core.digits.files.sources import File
from knn_core.digits.sets import packed_set
from knn_core.errors import InputError
from knn_core.limits import MEGABYTE, UNPACKED_MB
from knn_core.runtime.parallel import Progress
from knn_core.wording import count_of

MOST_ARRAYS = 100
LONGEST_SIDE = 512
# By the third byte of an IDX file. The fourth is the number of dimensions, whose lengths follow.
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


class Images(NamedTuple):
    greys: np.ndarray  # (images, height, width)
    labels: np.ndarray | None = None
    labels_file: File | None = None


def paired_arrays(files: Sequence[File], title: str) -> tuple[dict[File, Images], list[str]]:
    """Each file of images with its labels, and a sentence for each file that is of no use."""
    if len(files) > MOST_ARRAYS:
        raise InputError(f"{title} is over the limit of {MOST_ARRAYS} arrays.")
    images: dict[File, Images] = {}
    labels: dict[File, np.ndarray] = {}
    problems, size = [], 0
    for file in files:
        try:
            array = _read_array(file)
        except InputError as error:
            problems.append(str(error))
            continue
        UNPACKED_MB.check((size := size + array.nbytes) / MEGABYTE, title)
        if array.ndim == 1:
            labels[file] = array
        # A download often holds the same set twice, gzipped and not.
        elif not any(np.array_equal(array, other.greys) for other in images.values()):
            images[file] = Images(array)

    spare = dict(labels)
    for file, (greys, *_) in images.items():
        if fitting := [other for other in spare if len(spare[other]) == len(greys)]:
            match = max(fitting, key=lambda other: _likeness(file, other))
            images[file] = Images(greys, spare.pop(match), match)
    used = [labels[file] for file in labels if file not in spare]
    problems += [
        f"{file.name} holds {count_of(len(array), 'label')}, but no file of as many images was given with it."
        for file, array in spare.items()
        if not any(np.array_equal(array, other) for other in used)
    ]
    return images, problems


def array_digits(images: Images, name: str, progress: Progress) -> tuple[Dataset, list[str]]:
    """The digits, and a sentence on the images that were left out."""
    greys, problems = images.greys, []
    is_finite = np.isfinite(greys.min(axis=(1, 2))) & np.isfinite(greys.max(axis=(1, 2)))
    rows, values = grey_bitmaps(greys, np.flatnonzero(is_finite), progress)
    if len(left_out := np.setdiff1d(np.arange(len(greys)), rows)):
        count = count_of(len(left_out), "image")
        problems.append(
            f"{name}: left out {count} with no ink or no numbers, from number {left_out[0] + 1} on."
        )
    labels = [""] * len(rows) if images.labels is None else list(map(_label, images.labels[rows].tolist()))
    return packed_set(values, labels, [f"{name}, image {row + 1}" for row in rows.tolist()]), problems


def _label(value: float | str) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if np.isfinite(value) else ""
    return str(value).encode(errors="replace").decode().strip()


def _likeness(images: File, labels: File) -> tuple[bool, float]:
    return images.role == labels.role, SequenceMatcher(None, images.name[-100:], labels.name[-100:]).ratio()


def _read_array(file: File) -> np.ndarray:
    """Images as (images, height, width), or labels as (images,)."""
    data = file.read()
    try:
        is_idx = data.startswith(b"\0\0")
        array = _idx(data) if is_idx else np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # NumPy passes on whatever Python's parser makes of the header
        raise InputError(
            f"{file.name} is not a plain IDX or NumPy array, or is damaged or cut short."
        ) from error
    if array.size and array.ndim and array.dtype.kind in "biufU":
        check_count(len(array), file.name)
        sides = [side for side in array.shape[1:] if side > 1]
        if len(sides) == 1 and isqrt(sides[0]) ** 2 == sides[0]:
            sides = [isqrt(sides[0])] * 2
        if not sides:
            return array.ravel()
        if array.ndim == 2 and array.dtype.kind != "U" and (np.count_nonzero(array, axis=1) == 1).all():
            return array.argmax(axis=1)  # one-hot labels
        if (
            len(sides) == 2
            and SMALLEST_SIDE <= min(sides) <= max(sides) <= LONGEST_SIDE
            and array.dtype.kind != "U"
        ):
            return array.reshape(-1, *sides)
    raise InputError(
        f"{file.name} holds neither labels nor grey images of {SMALLEST_SIDE} to {LONGEST_SIDE} pixels a "
        f"side: its shape is {array.shape}."
    )


def _idx(data: bytes) -> np.ndarray:
    shape = struct.unpack_from(f">{data[3]}I", data, 4)
    return np.frombuffer(data, _IDX_TYPES[data[2]], offset=4 + 4 * len(shape)).reshape(shape)
