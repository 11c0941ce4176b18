"""Digits: error counts on either distance, and the time from a file or a drawing to its answer."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import best_of, print_table, reference_folder
from knn_core.dataset import Dataset
from knn_core.digits.drawing import drawn_bitmap
from knn_core.digits.files.loading import load_training
from knn_core.digits.files.sources import chosen_files, split_roles
from knn_core.digits.sets import bitmaps_of, built_in_digits, compared_by, digit_set, labels_of, no_digits
from knn_core.digits.shapes import edge_features
from knn_core.model.digits import SETTINGS, corrected, explain_digit, read_digits
from knn_core.model.pipeline import Model
from scripts.build_digits import learn_axes
from tests.digits.reading import built_in_model, read_text
from tests.digits.writing import on_pad, page, photographed, saved

K = 3
FOLDS = 5
MNIST_ROWS = 5_000


def book_sets(data: bytes) -> tuple[Dataset, Dataset]:
    _, training, test = split_roles(chosen_files("digits.zip", data))
    return load_training(training, "training").digits, load_training(test, "test").digits


def errors(training: Dataset, test: Dataset, pixels: bool) -> int:
    answers = read_digits(Model.fit(compared_by(training, pixels), SETTINGS, K), test).labels(K)
    return sum(answer != label for answer, label in zip(answers, labels_of(test), strict=True))


def held_out_errors(digits: Dataset, pixels: bool) -> int:
    """Over folds. The shape axes are learned again in each, so that they never see its test rows."""
    dataset, edges, wrong = compared_by(digits, pixels=True), edge_features(bitmaps_of(digits)), 0
    for fold in range(FOLDS):
        is_test = np.arange(len(digits)) % FOLDS == fold
        if not pixels:
            shapes = (edges - edges[~is_test].mean(axis=0)) @ learn_axes(bitmaps_of(digits)[~is_test])
            shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
            dataset = Dataset.from_numbers(shapes.astype(np.float32), dataset.target, dataset.classes)
        predicted = Model.fit(dataset.take(~is_test), SETTINGS, K).vote(dataset.take(is_test))[0].predicted
        wrong += int(np.count_nonzero(predicted[:, 0] != dataset.target[is_test]))
    return wrong


def accuracy_rows(book: Path) -> Iterator[tuple[object, ...]]:
    training, test = book_sets(book.read_bytes())
    for name, examples in (("the book's training set", training), ("the built-in set", built_in_digits())):
        yield (
            name,
            "the book's test set",
            len(test),
            errors(examples, test, False),
            errors(examples, test, True),
        )
    mnist = built_in_digits().take(slice(MNIST_ROWS))
    yield (
        "MNIST",
        f"the rest, in {FOLDS} folds",
        len(mnist),
        held_out_errors(mnist, False),
        held_out_errors(mnist, True),
    )


def twelve_megapixels() -> bytes:
    sheet = Image.new("RGB", (4000, 3000), (245, 243, 235))
    sheet.paste(page(["0123456789" * 2] * 8, height=150, pen=7), (400, 400))
    return saved(photographed(sheet), "JPEG", quality=90)


def answer_drawing(corrections: Dataset) -> None:
    drawn = digit_set(np.asarray(drawn_bitmap(on_pad("8")))[None], [""], ["drawing"])
    explain_digit(corrected(built_in_model(), corrections), drawn)


def timing_rows(reference: Path) -> Iterator[tuple[str, str]]:
    book, phone_photo = reference / "digits.zip", reference / "pictures" / "phone_photo.jpg"
    data, large = book.read_bytes(), twelve_megapixels()
    command = [sys.executable, "-m", "knn_core", "digits"]
    jobs = {
        "the book's zip to its error count, shapes": lambda: errors(*book_sets(data), False),
        "the book's zip to its error count, pixels": lambda: errors(*book_sets(data), True),
        "a drawing to its answer and neighbours": lambda: answer_drawing(no_digits()),
        "the same with 10 corrections": lambda: answer_drawing(built_in_digits().take(slice(10))),
        "`phone_photo.jpg`": lambda: read_text(phone_photo.read_bytes()),
        "a 12-megapixel JPEG of 160 digits": lambda: read_text(large),
        "a new process: `digits digits.zip`": lambda: subprocess.check_output([*command, book]),
        "a new process: `digits phone_photo.jpg`": lambda: subprocess.check_output([*command, phone_photo]),
    }
    for name, job in jobs.items():
        yield name, f"{1000 * best_of(job):,.0f}"


def main() -> None:
    reference = reference_folder()
    header = ("trained on", "tested on", "digits", "errors, shapes", "errors, pixels")
    print_table(header, accuracy_rows(reference / "digits.zip"))
    print_table(("job", "ms"), timing_rows(reference))


if __name__ == "__main__":
    main()
