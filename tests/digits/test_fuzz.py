"""Any bytes give digits or one sentence. KNN_FUZZ_ROUNDS makes the run longer."""

import gzip
import os
import random

import numpy as np
import pytest
from PIL import Image

from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.sets import bitmaps_of, built_in_digits
from knn_core.errors import InputError
from tests.digits.mnist import grey_digits, idx, npy
from tests.digits.reading import load
from tests.digits.writing import ink_mask, page, saved, zipped

ROUNDS = int(os.environ.get("KNN_FUZZ_ROUNDS", "60"))
PICTURE = page(["42"], height=30, pen=3, margin=12)
EXIF = Image.Exif()
EXIF.update({274: 1, 271: "camera", 282: 72.0})
BITMAP = format_bitmap(bitmaps_of(built_in_digits())[0])
ROW = "7," + ",".join(map(str, np.ravel(ink_mask(["7"], margin=10, pen=9).resize((8, 8))))) + "\n"
GREYS = grey_digits("47", side=8)
SAMPLES = {
    "0_1.txt": BITMAP,
    "a.csv": ROW.encode() * 3,
    "a.zip": zipped({"train/0_1.txt": BITMAP, "test/4/a.png": saved(PICTURE.reduce(3)), "b.csv": ROW}),
    "a-images-idx3-ubyte": idx(GREYS),
    "floats.idx": idx(GREYS.astype(">f4")),
    "a-images-idx3-ubyte.gz": gzip.compress(idx(GREYS), mtime=0),
    "mnist.zip": zipped({"images-ubyte": idx(GREYS), "labels-ubyte": idx(np.uint8([7, 7]))}),
    "a.npy": npy(GREYS / 255),
    "a.npz": zipped({"x.npy": npy(GREYS), "y.npy": npy(np.array(["a", "b"]))}),
    "a.png": saved(PICTURE.convert("P"), transparency=3),
    "4_1.png": saved(PICTURE.convert("LA")),
    "a.jpg": saved(PICTURE, "JPEG", exif=EXIF),
    "a.bmp": saved(PICTURE.convert("L"), "BMP"),
    "a.webp": saved(PICTURE, "WEBP", exif=EXIF),
}
SCRAPS = (b"\0", b"\xff\xff", b"\n", b",", b'"', b"-1", b"1e308", b"nan", b"inf", b"\xe4\xb8\x89")


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        # Headers and directories lie at the ends.
        at = chance.choice([chance.randrange(80), -chance.randrange(200), chance.randrange(len(data) + 1)])
        scrap = chance.choice([chance.choice(SCRAPS), chance.randbytes(1), b""])
        data[at : at + chance.choice([len(scrap)] * 4 + [0, 1, 500])] = scrap
    return bytes(data)


def check(data, name):
    try:
        loaded = load(data, name)
    except InputError as error:
        assert str(error).endswith(".") and len(str(error)) < 600
    else:
        assert loaded.digits.values.any(axis=1).all()


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        check(mutated(SAMPLES[name], chance), name)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.png", "1_1.png"])
def test_pictures_of_anything(name):
    chance = np.random.default_rng(0)
    for _ in range(ROUNDS):
        size = tuple(int(side) for side in 2 ** chance.uniform(0, 8.5, 2))
        cells = chance.random((*chance.integers(1, 30, 2), chance.choice([2, 3, 4]))) ** chance.choice([1, 8])
        tones = cells.round() if chance.random() < 0.5 else cells
        picture = Image.fromarray((255 * tones).astype(np.uint8)).resize(size, int(chance.choice([0, 3])))
        check(saved(picture), name)
