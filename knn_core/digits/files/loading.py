"""Files to digits. A bad file is reported and the rest still load."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import check_count, is_table, looks_like_bitmap, parse_bitmap
from knn_core.digits.files.arrays import Images, array_digits, paired_arrays
from knn_core.digits.files.labels import believable, labels_of_files
from knn_core.digits.files.sources import CORRECTIONS, File
from knn_core.digits.sets import ROW_BYTES, labelled, labels_of, names_of, packed, packed_set
from knn_core.errors import InputError
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.wording import count_of

if TYPE_CHECKING:
    from knn_core.digits.photo.reading import Page

MOST_PROBLEMS = 20
# Labelled pictures are a test of single characters if at least this share of them reads as one.
_SINGLE_IN_A_TEST = 0.7
_HOW_TO_LABEL = "name a file like 3_7.png, or put it in a folder like 3/."


class Edit(NamedTuple):
    """What the user has said about a picture."""

    quarter_turns: int = 0  # clockwise
    single: bool = False  # it shows one character
    removed: frozenset[int] = frozenset()  # stray marks, by their place in reading order


# Finds the characters in a picture, which needs a model's opinion.
Cut = Callable[[File, Edit], "Page"]


class Picture(NamedTuple):
    """A picture whose characters are `rows` of the digits, in reading order. The first bears its label."""

    file: File
    rows: range
    marks: np.ndarray  # (characters,) each one's place in reading order before any was removed
    boxes: np.ndarray  # (characters, 4): left, top, right and bottom, as shares of the picture's sides
    lines: np.ndarray  # (characters,) from 0
    spaces: np.ndarray  # (characters,) True where a wide gap comes before it


@dataclass(frozen=True, eq=False)
class Loaded:
    digits: Dataset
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

    @property
    def split_rows(self) -> list[int]:
        """The first row of each picture that reads as several characters."""
        return [picture.rows[0] for picture in self.pictures if len(picture.rows) > 1]


class Content(NamedTuple):
    """What one file holds, whatever its name says."""

    values: np.ndarray = np.zeros((0, ROW_BYTES), np.uint8)
    named: Dataset | None = None  # the same digits, if the file labels and numbers them itself
    page: "Page | None" = None
    problems: Sequence[str] = ()


# By file, and then by how it was read. Given again with more files, it spares reading the others twice.
Contents = dict[File, dict[Hashable, Content]]


def load_labelled(
    files: Sequence[File], title: str, progress: Progress = no_progress, kept: Contents | None = None
) -> Loaded:
    """Labelled digits, one to a file or row."""
    return _Loader(title, None, {}, {} if kept is None else kept).load(
        files, labels_of_files(files), progress
    )


def load_training(files: Sequence[File], title: str, progress: Progress = no_progress) -> Loaded:
    """A whole training set. If it has one word for every label, that is only how its files are named."""
    loaded = load_labelled(files, title, progress)
    classes = loaded.digits.classes or ()
    if len(classes) == 1 and len(classes[0]) > 1 and files[0].role != CORRECTIONS:
        raise InputError(f"{title}: every example has the label {classes[0][:40]!r}; {_HOW_TO_LABEL}")
    return loaded


def load_inputs(
    files: Sequence[File],
    title: str,
    classes: Collection[str],
    cut: Cut,
    edits: Mapping[File, Edit],
    progress: Progress = no_progress,
    kept: Contents | None = None,
) -> Loaded:
    """Digits to be read by a training set with these classes. A picture may show many."""
    labels = believable(labels_of_files(files), classes)
    return _Loader(title, cut, edits, {} if kept is None else kept).load(files, labels, progress)


@dataclass
class _Loader:
    title: str
    cut: Cut | None  # None for a training set, in which every digit needs a label
    edits: Mapping[File, Edit]
    kept: Contents

    def __post_init__(self) -> None:
        self.values: list[np.ndarray] = []
        self.labels: list[str] = []
        self.names: list[str] = []
        self.pictures: list[Picture] = []
        self.problems: list[str] = []
        self.strays = 0

    def load(self, files: Sequence[File], labels: list[str], progress: Progress) -> Loaded:
        check_count(sum(file.kind != "stray" for file in files), self.title)
        for file, label, content in self._contents(files, labels, progress):
            self._add(file, label, content)
            if len(content.values) > 1:
                check_count(len(self.labels), self.title)
        if not self.labels:
            nothing = f"{self.title} holds no digits: no text bitmap, picture or MNIST file was found."
            raise InputError(self.problems[0] if self.problems else nothing)
        self._drop_labels_of_pages()
        digits = packed_set(np.concatenate(self.values), self.labels, self.names)
        return Loaded(digits, tuple(self.pictures), tuple(self.problems), self.strays)

    def _contents(
        self, files: Sequence[File], labels: list[str], progress: Progress
    ) -> Iterator[tuple[File, str, Content]]:
        images, problems = paired_arrays([file for file in files if file.kind == "array"], self.title)
        self.problems += problems
        wanted = [
            pair for pair in zip(files, labels, strict=True) if pair[0].kind != "array" or pair[0] in images
        ]
        for done, (file, label) in enumerate(wanted):
            step = part_of(progress, done, len(wanted))
            # Each way of reading comes with all that its result depends on, besides the file.
            way: Hashable
            if file.kind == "array":
                way, read = images[file].labels_file, partial(_array_content, file, images.pop(file), step)
            elif file.kind == "picture":
                way = edit = self.edits.get(file, Edit())._replace(removed=frozenset())
                read = partial(_picture_content, file, edit, self.cut)
            else:
                way = is_bitmap = file.is_chosen or len(label) == 1
                read = partial(_text_content, file, is_bitmap, step)
            ways = self.kept.setdefault(file, {})
            if way not in ways:
                try:
                    ways[way] = read()
                except InputError as error:
                    ways[way] = Content(problems=[str(error)])
            yield file, label, ways[way]
            step(1)

    def _add(self, file: File, label: str, content: Content) -> None:
        self.problems += content.problems
        if content.named is not None:
            self._add_named(file, content.named)
        elif not len(content.values):
            self.strays += not content.problems
        elif content.page is not None:
            self._add_page(file, label, content.values, content.page)
        elif label or self.cut:
            self._add_rows(content.values, [label], [file.name])
        else:
            self.problems.append(f"{file.name} has no label to learn from; {_HOW_TO_LABEL}")

    def _add_rows(self, values: np.ndarray, labels: Sequence[str], names: Sequence[str]) -> None:
        self.values.append(values)
        self.labels += labels
        self.names += names

    def _add_named(self, file: File, digits: Dataset) -> None:
        if self.cut is None and not digits.answered.all():
            first = names_of(digits)[digits.answered.argmin()]
            self.problems.append(
                f"{file.name} has no labels to learn from; give its file of labels together with it."
                if file.kind == "array" and not digits.classes
                else f"{first}: a row without a label is not learned from."
            )
            digits = labelled(digits)
        self._add_rows(digits.values, labels_of(digits), names_of(digits))

    def _add_page(self, file: File, label: str, values: np.ndarray, page: "Page") -> None:
        everything = range(len(values))
        marks = np.array(sorted(set(everything) - self.edits.get(file, Edit()).removed) or everything)
        lines = np.repeat(np.arange(len(page.line_lengths)), page.line_lengths)[marks]
        # A gap on either side of a removed mark is still a gap.
        spaces = np.diff(np.cumsum(page.spaces)[marks], prepend=0) > 0
        rows = range(len(self.labels), len(self.labels) + len(marks))
        lines = np.unique(lines, return_inverse=True)[1]
        self.pictures.append(Picture(file, rows, marks, page.boxes[marks], lines, spaces))
        names = [f"{file.name}, digit {number}" for number in range(1, len(marks) + 1)]
        self._add_rows(values[marks], [label] + [""] * (len(marks) - 1), names if names[1:] else [file.name])

    def _drop_labels_of_pages(self) -> None:
        """`1_answer.jpg`, which shows 05, is no test of a 1. But in a test, a 1 read as 05 is an error."""
        named = [picture.rows for picture in self.pictures if self.labels[picture.rows[0]]]
        split = [rows[0] for rows in named if len(rows) > 1]
        if len(named) - len(split) < _SINGLE_IN_A_TEST * len(named):
            for row in split:
                self.labels[row] = ""


def _array_content(file: File, images: Images, progress: Progress) -> Content:
    digits, problems = array_digits(images, file.name, progress)
    return Content(digits.values, digits, problems=problems)


def _picture_content(file: File, edit: Edit, cut: Cut | None) -> Content:
    from knn_core.digits.photo.reading import read_example  # scipy comes with it, and is slow to import

    if cut is None:
        return Content(packed(read_example(file.read(), file.name)))
    page = cut(file, edit)
    return Content(packed(page.bitmaps), page=page)


def _text_content(file: File, must_be_bitmap: bool, progress: Progress) -> Content:
    """Nothing for a stray, such as a README among the bitmaps."""
    if file.kind == "stray":
        return Content()
    data = file.read()
    if is_table(data) or (file.kind == "table" and file.is_chosen and not looks_like_bitmap(data)):
        from knn_core.digits.files.pixel_tables import read_pixel_table  # Arrow is slow to import

        digits, problems = read_pixel_table(data, file.name, progress)
        return Content(digits.values, digits, problems=problems)
    return (
        Content(packed(parse_bitmap(data, file.name)))
        if must_be_bitmap or looks_like_bitmap(data)
        else Content()
    )
