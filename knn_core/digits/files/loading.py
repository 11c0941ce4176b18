"""Files to digits. A bad file is reported and the rest still load."""

import io
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from knn_core.digits.bitmaps import (
    Strangeness,
    check_count,
    format_bitmap,
    is_table,
    looks_like_bitmap,
    parse_bitmap,
)
from knn_core.digits.files.labels import believable, file_labels, file_name
from knn_core.digits.files.sources import CORRECTIONS, TEST, TRAINING, File
from knn_core.digits.sets import DigitSet
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.wording import count_of

MOST_PROBLEMS = 20


class Picture(NamedTuple):
    """An unlabelled picture, whose digits are the rows from `first_row` on, in reading order."""

    file: File
    first_row: int
    boxes: np.ndarray  # (digits, 4): left, top, right and bottom, as shares of the picture's sides
    line_lengths: tuple[int, ...]

    @property
    def rows(self) -> range:
        return range(self.first_row, self.first_row + len(self.boxes))


@dataclass(frozen=True, eq=False)
class Loaded:
    digits: DigitSet
    pictures: tuple[Picture, ...] = ()
    problems: tuple[str, ...] = ()  # one sentence for each file or row that was left out
    strays: int = 0

    @property
    def notes(self) -> tuple[str, ...]:
        notes = self.problems[:MOST_PROBLEMS]
        if len(self.problems) > MOST_PROBLEMS:
            notes += (f"{len(self.problems) - MOST_PROBLEMS:,} more files could not be read.",)
        if self.strays:
            notes += (f"Passed over {count_of(self.strays, 'stray file')}.",)
        return notes


def split_roles(files: Sequence[File]) -> tuple[list[File], list[File]]:
    """(training files, the others) if there is both a training and a test folder; else ([], files)."""
    roles = [file.role for file in files]
    present = {(role, file.kind) for file, role in zip(files, roles, strict=True) if file.kind != "stray"}
    training_kinds = {kind for role, kind in present if role == TRAINING}
    # `train.csv` and `test.csv` are a pair by themselves, but not when they merely lie among photos.
    is_among_photos = training_kinds == {"table"} and (None, "picture") in present
    if not training_kinds or is_among_photos or all(role != TEST for role, _ in present):
        return [], list(files)
    return (
        [file for file, role in zip(files, roles, strict=True) if role == TRAINING],
        [file for file, role in zip(files, roles, strict=True) if role != TRAINING],
    )


def load_training(files: Sequence[File], title: str, progress: Progress = no_progress) -> Loaded:
    """Labelled examples, one to a file or row."""
    loaded = _Loader(strangeness=None).load(files, _labels(files), title, progress)
    classes = loaded.digits.classes
    if len(classes) == 1 and len(classes[0]) > 1 and files[0].role != CORRECTIONS:
        raise InputError(f"{title}: every example has the label {classes[0][:40]!r}; {_HOW_TO_LABEL}")
    return loaded


def load_inputs(
    files: Sequence[File],
    title: str,
    classes: Collection[str],
    strangeness: Strangeness,
    progress: Progress = no_progress,
) -> Loaded:
    """Digits to be read by a training set with these classes. An unlabelled picture may show many."""
    return _Loader(strangeness).load(files, believable(_labels(files), classes), title, progress)


def book_zip(folders: dict[str, DigitSet]) -> bytes:
    """Labelled digits as text bitmaps, in a zip that loads again."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for folder, digits in folders.items():
            for number, (bitmap, label) in enumerate(zip(digits.bitmaps, digits.labels, strict=True)):
                archive.writestr(f"{folder}/{file_name(label, number)}", format_bitmap(bitmap))
    return file.getvalue()


_HOW_TO_LABEL = "name a file like 3_7.png, or put it in a folder like 3/."


def _labels(files: Sequence[File]) -> list[str]:
    is_single = [file.kind in ("bitmap", "picture") for file in files]
    labels = iter(file_labels([file.name for file, single in zip(files, is_single, strict=True) if single]))
    return [next(labels) if single else "" for single in is_single]


@dataclass
class _Loader:
    strangeness: Strangeness | None  # None for a training set, in which every digit needs a label
    bitmaps: list[np.ndarray] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    strays: int = 0

    def load(self, files: Sequence[File], labels: list[str], title: str, progress: Progress) -> Loaded:
        check_count(sum(file.kind != "stray" for file in files), title)
        for done, (file, label) in enumerate(zip(files, labels, strict=True)):
            before = len(self.labels)
            try:
                self._read(file, label, part_of(progress, done, len(files)))
            except InputError as error:
                self.problems.append(str(error))
            if len(self.labels) > before + 1:
                check_count(len(self.labels), title)
            progress((done + 1) / len(files))
        if not self.labels:
            nothing = f"{title} holds no digits: no text bitmap, picture or MNIST-style CSV was found."
            raise InputError(self.problems[0] if self.problems else nothing)
        digits = DigitSet.of(np.concatenate(self.bitmaps), self.labels, self.names)
        return Loaded(digits, tuple(self.pictures), tuple(self.problems), self.strays)

    def _add(self, bitmaps: np.ndarray, labels: Sequence[str], names: Sequence[str]) -> None:
        self.bitmaps.append(bitmaps)
        self.labels += labels
        self.names += names

    def _read(self, file: File, label: str, progress: Progress) -> None:
        data = b"" if file.kind == "stray" else file.read()
        if file.kind == "picture":
            self._read_picture(file, data, label)
        elif is_table(data) or (file.kind == "table" and file.is_chosen and not looks_like_bitmap(data)):
            self._read_table(file, data, progress)
        elif file.is_chosen or len(label) == 1 or looks_like_bitmap(data):
            bitmap = parse_bitmap(data, file.name)
            self._require_label(file, label)
            self._add(bitmap[None], [label], [file.name])
        else:
            self.strays += 1

    def _require_label(self, file: File, label: str) -> None:
        if self.strangeness is None and not label:
            raise InputError(f"{file.name} has no label to learn from; {_HOW_TO_LABEL}")

    def _read_table(self, file: File, data: bytes, progress: Progress) -> None:
        from knn_core.digits.files.pixel_tables import read_pixel_table  # Arrow is slow to import

        digits, problems = read_pixel_table(data, file.name, progress)
        if self.strangeness is None and "" in digits.labels:
            problems.append(
                f"{digits.names[digits.labels.index('')]}: a row without a label is not learned from."
            )
            digits = digits.labelled()
        self.problems += problems
        self._add(digits.bitmaps, digits.labels, digits.names)

    def _read_picture(self, file: File, data: bytes, label: str) -> None:
        from knn_core.digits.photo.handwriting import read_character, read_page  # so is scipy

        self._require_label(file, label)
        if label and (bitmap := read_character(data, file.name)) is not None:
            self._add(bitmap[None], [label], [file.name])
            return
        if self.strangeness is None:
            raise InputError(f"{file.name} shows several characters, but a training picture must show one.")
        page = read_page(data, file.name, self.strangeness)
        count = len(page.bitmaps)
        self.pictures.append(Picture(file, len(self.labels), page.boxes, page.line_lengths))
        names = [file.name] if count == 1 else [f"{file.name}, digit {number + 1}" for number in range(count)]
        self._add(page.bitmaps, [""] * count, names)
