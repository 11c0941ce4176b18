import gzip
import struct
import tracemalloc

import numpy as np
import pytest

from knn_core.digits.files.loading import load_training
from knn_core.digits.files.paths import load_digits
from knn_core.digits.files.sources import chosen_files
from knn_core.digits.sets import bitmaps_of, labels_of
from knn_core.errors import InputError
from tests.digits.mnist import grey_digits, idx, npy
from tests.digits.reading import answers, load
from tests.digits.writing import zipped

TRAINING, TEST = "2749", "9427"  # as many of each, so that only their names pair the files
X, Y, NEW_X, NEW_Y = (
    array for text in (TRAINING, TEST) for array in (grey_digits(text), np.uint8(list(map(int, text))))
)
PUBLISHED = {
    "train-images-idx3-ubyte": idx(X),
    "train-labels-idx1-ubyte": idx(Y),
    "t10k-images-idx3-ubyte": idx(NEW_X),
    "t10k-labels-idx1-ubyte": idx(NEW_Y),
}
GZIPPED = {f"{name}.gz": gzip.compress(data) for name, data in PUBLISHED.items()}


def keras(images=lambda x: x, labels=lambda y: y):
    arrays = {"x_test": images(NEW_X), "x_train": images(X), "y_train": labels(Y), "y_test": labels(NEW_Y)}
    return {"mnist.npz": zipped({f"{name}.npy": npy(array) for name, array in arrays.items()})}


FORMS = {
    "plain": PUBLISHED,
    "gzipped": GZIPPED,
    "both": PUBLISHED | GZIPPED,
    "with dots": {name.replace("-idx", ".idx"): data for name, data in PUBLISHED.items()},
    "downloaded twice": {name.replace(".gz", " (1).gz"): data for name, data in GZIPPED.items()},
    "unpacked by the browser": {f"{name}.gz": data for name, data in PUBLISHED.items()},
    "in a zip": {"archive.zip": zipped({f"MNIST/raw/{name}": data for name, data in GZIPPED.items()})},
    "Keras": keras(),
    "a channel, from 0 to 1": keras(lambda x: x[..., None] / 255, lambda y: y[:, None].astype(float)),
    "flat, with one-hot labels": keras(lambda x: x.reshape(-1, 784), lambda y: np.eye(10)[y]),
    "white paper, and texts": keras(lambda x: np.asfortranarray(255 - x), lambda y: y.astype(str)),
}


def written(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sets(tmp_path, form):
    found = load_digits(written(tmp_path, FORMS[form]), test_folder=True)
    assert ("".join(labels_of(found.training)), "".join(labels_of(found.test)), found.notes) == (
        TRAINING,
        TEST,
        (),
    )
    assert answers(bitmaps_of(found.test)) == list(TEST)
    assert (found.training.values == load(idx(X), "images").digits.values).all()


def test_a_folder_or_the_images_alone_bring_the_labels(tmp_path):
    images, *_ = written(tmp_path, GZIPPED)
    assert (
        labels_of(load_digits(images).training) == labels_of(load_digits(tmp_path).training) == list(TRAINING)
    )


def test_a_gzipped_table():
    rows = "".join(f"{label},{','.join(map(str, grey.ravel()))}\n" for label, grey in zip(Y, X, strict=True))
    assert labels_of(load(gzip.compress(rows.encode()), "mnist.csv.gz").digits) == list(TRAINING)


def test_images_without_labels_are_read_but_not_learned_from():
    assert labels_of(load(idx(X), "images").digits) == [""] * 4
    with pytest.raises(InputError, match="images has no labels to learn from"):
        load_training(chosen_files("images", idx(X)), "images")


def test_blank_images_are_reported_and_the_others_keep_their_labels():
    greys = X.astype(float)
    greys[1], greys[2, 0, 0] = 0, np.nan
    loaded = load(zipped({"x.npy": npy(greys), "y.npy": npy(Y)}), "a.npz")
    assert labels_of(loaded.digits) == ["2", "9"]
    assert loaded.notes == ("x.npy: left out 2 images with no ink or no numbers, from number 2 on.",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (idx(Y), "a holds 4 labels, but no file of as many images"),
        (idx(X)[:-1], "a is not a plain IDX or NumPy array, or is damaged or cut short"),
        (gzip.compress(idx(X))[:-20], "a is damaged or cut short"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**32 - 1, 28, 28), "a is not a plain IDX"),
        (
            npy(X).replace(b"(4, 28, 28), }" + b" " * 12, b"(4000000000000, 28, 28), }"),
            "a is not a plain IDX",
        ),
        (npy(np.array([print], object)), "a is not a plain IDX"),
        (npy(np.zeros((4, 28, 28, 3))), r"a holds neither labels nor grey images .* \(4, 28, 28, 3\)"),
    ],
    ids=["labels", "cut", "cut gzip", "false count", "false shape", "pickled", "colour"],
)
def test_bad_arrays_get_a_sentence(data, message):
    with pytest.raises(InputError, match=message):
        load(data, "a")


@pytest.mark.parametrize(
    ("variable", "value", "data", "message"),
    [
        ("CELLS", 3 * 1024, idx(X), "a is over the limit of 3 digits"),
        (
            "UPLOAD_MB",
            1,
            gzip.compress(idx(np.tile(X, (400, 1, 1)))),
            "a, unpacked, is over the limit of 1 MB",
        ),
        (
            "UNPACKED_MB",
            1,
            zipped({f"{n}-ubyte.gz": gzip.compress(idx(np.tile(X, (200 + n, 1, 1)))) for n in range(2)}),
            "a is over the limit of 1 MB unpacked",
        ),
    ],
    ids=["digits", "one gzip", "several gzips"],
)
def test_the_limits_hold(monkeypatch, variable, value, data, message):
    monkeypatch.setenv(f"KNN_MAX_{variable}", str(value))
    with pytest.raises(InputError, match=message):
        load(data, "a")


def test_the_greys_are_never_all_widened():
    greys = np.zeros((8_000, 28, 28), np.uint8)
    greys[:4] = X
    data = idx(greys)
    load(idx(X), "warm-up")
    tracemalloc.start()
    try:
        load(data, "a")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * len(data)


def test_the_first_digits_of_the_published_files(reference):
    images, labels = (
        gzip.decompress((reference / "mnist" / f"train-{name}-ubyte.gz").read_bytes())
        for name in ("images-idx3", "labels-idx1")
    )
    count = struct.pack(">I", 10)
    first = {
        "i-ubyte": images[:4] + count + images[8 : 16 + 7840],
        "l-ubyte": labels[:4] + count + labels[8:18],
    }
    digits = load(zipped(first), "a.zip").digits
    assert labels_of(digits) == answers(bitmaps_of(digits)) == list("5041921314")
