"""Digits: error counts on either distance, and the time from a file or a drawing to its answer."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import best_of, print_table, reference_folder
from knn_core.dataset import Dataset
from knn_core.digits.drawing import drawn_bitmap
from knn_core.digits.files.loading import load_training
from knn_core.digits.files.sources import chosen_files, split_roles
from knn_core.digits.sets import (
    built_in_digits,
    coded_like,
    compared_by,
    digit_set,
    labels_of,
    no_digits,
)
from knn_core.features.reranking import _known_squares
from knn_core.features.shapes import Shapes, _known_shapes
from knn_core.model.digits import SETTINGS, corrected, explain_digit, read_digits
from knn_core.model.pipeline import Model
from tests.digits.reading import built_in_model, read_text
from tests.digits.writing import on_pad, page, photographed, saved

K = 3
FOLDS = 6


def training_and_test(data: bytes) -> tuple[Dataset, Dataset]:
    _, training, test = split_roles(chosen_files("sets.zip", data))
    return load_training(training, "training").digits, load_training(test, "test").digits


def errors(training: Dataset, test: Dataset, pixels: bool) -> int:
    answers = read_digits(Model.fit(compared_by(training, pixels), SETTINGS, K), test).labels(K)
    return sum(answer != label for answer, label in zip(answers, labels_of(test), strict=True))


def unwarped_errors(training: Dataset, test: Dataset) -> int:
    """By the shape distance alone."""
    known, asked = (
        Dataset.from_numbers(Shapes().transform(rows).shapes, rows.target, rows.classes)
        for rows in (training, coded_like(test, training))
    )
    predicted = Model.fit(known, SETTINGS, K).vote(asked)[0].predicted
    return int(np.count_nonzero(predicted[:, 0] != asked.target))


def error_counts(training: Dataset, test: Dataset) -> list[int]:
    return [
        len(test),
        errors(training, test, False),
        unwarped_errors(training, test),
        errors(training, test, True),
    ]


def mnist_digits(reference: Path) -> Dataset:
    paths = sorted((reference / "mnist").iterdir())
    return load_training(
        [file for path in paths for file in chosen_files(path.name, path.read_bytes())], "MNIST"
    ).digits


def accuracy_rows(reference: Path) -> Iterator[tuple[object, ...]]:
    training, test = training_and_test((reference / "digits.zip").read_bytes())
    yield "the book's training set", "the book's test set", *error_counts(training, test)
    yield "the built-in set", "the book's test set", *error_counts(built_in_digits(), test)
    korean = training_and_test((reference / "korean.zip").read_bytes())
    yield "40 Korean letters, 15 writers", "5 other writers", *error_counts(*korean)
    mnist, counts = mnist_digits(reference), []
    for fold, rows in enumerate(np.array_split(np.arange(len(mnist)), FOLDS), 1):
        counts.append(error_counts(mnist.take(np.delete(np.arange(len(mnist)), rows)), mnist.take(rows)))
        yield "the rest of MNIST's training set", f"fold {fold}", *counts[-1]
    yield "", f"all {FOLDS} folds", *np.sum(counts, axis=0)


def korean_rows(reference: Path) -> Iterator[tuple[object, ...]]:
    """The test pictures with no hint of their answer, and the same when each is known to be one letter."""
    _, training, test = split_roles(chosen_files("korean.zip", (reference / "korean.zip").read_bytes()))
    model = Model.fit(load_training(training, "training").digits, SETTINGS, K)
    wrong = sum(read_text(file.read(), "picture", model) != file.name.split("/")[-2] for file in test)
    yield "unnamed", len(test), wrong
    yield (
        "as one character each",
        len(test),
        errors(model.training, load_training(test, "test").digits, False),
    )


def twelve_megapixels() -> bytes:
    sheet = Image.new("RGB", (4000, 3000), (245, 243, 235))
    sheet.paste(page(["0123456789" * 2] * 8, height=150, pen=7), (400, 400))
    return saved(photographed(sheet), "JPEG", quality=90)


def answer_drawing(corrections: Dataset) -> None:
    drawn = digit_set(np.asarray(drawn_bitmap(on_pad("8")))[None], [""], ["drawing"])
    explain_digit(corrected(built_in_model(), corrections), drawn)


def afresh(job: Callable[[], object]) -> None:
    _known_squares.clear()  # or every round after the first would skip the warping
    job()


def read_book(data: bytes, pixels: bool) -> None:
    _known_shapes.clear()  # or every round after the first would find them computed
    errors(*training_and_test(data), pixels)


def timing_rows(reference: Path) -> Iterator[tuple[str, str]]:
    book, phone_photo = reference / "digits.zip", reference / "pictures" / "phone_photo.jpg"
    data, large = book.read_bytes(), twelve_megapixels()
    command = [sys.executable, "-m", "knn_core", "digits"]
    jobs = {
        "the book's zip to its error count, shapes": lambda: read_book(data, False),
        "the book's zip to its error count, pixels": lambda: read_book(data, True),
        "a drawing to its answer and neighbours": lambda: answer_drawing(no_digits()),
        "the same with 10 corrections": lambda: answer_drawing(built_in_digits().take(slice(10))),
        "`phone_photo.jpg`": lambda: read_text(phone_photo.read_bytes()),
        "a 12-megapixel JPEG of 160 digits": lambda: read_text(large),
        "a new process: `digits digits.zip`": lambda: subprocess.check_output([*command, book]),
        "a new process: `digits phone_photo.jpg`": lambda: subprocess.check_output([*command, phone_photo]),
    }
    for name, job in jobs.items():
        yield name, f"{1000 * best_of(partial(afresh, job)):,.0f}"


def main() -> None:
    reference = reference_folder()
    header = ("trained on", "tested on", "tested", "errors, shapes", "without warping", "pixels")
    print_table(header, accuracy_rows(reference))
    print_table(("Korean test pictures", "tested", "errors"), korean_rows(reference))
    print_table(("job", "ms"), timing_rows(reference))


if __name__ == "__main__":
    main()
