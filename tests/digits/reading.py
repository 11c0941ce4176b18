"""Reading with the default settings, for tests and benchmarks."""

from functools import cache, lru_cache

from PIL import Image, ImageOps

from knn_core.digits.files.loading import load_inputs, load_training
from knn_core.digits.files.sources import chosen_files
from knn_core.digits.sets import built_in_digits, compared_by, digit_set
from knn_core.model.digits import DIGITS_K, SETTINGS, cutter, read_digits, readings
from knn_core.model.pipeline import Model
from tests.digits.writing import saved

# The first two are model-labelled. The scan's digits are scattered, so they are listed in sorted order.
REFERENCE_TEXTS = {
    "phone_photo.jpg": "05221859",
    "scan.png": "0112345677889",
    "broken_stroke_3.png": "3",
    "small_4.png": "4",
    "noisy_6.png": "6",
}


@cache
def built_in_model(pixels=False):
    return Model.fit(compared_by(built_in_digits(), pixels), SETTINGS, DIGITS_K)


def train(data, name="set.zip"):
    return Model.fit(load_training(chosen_files(name, data), name).digits, SETTINGS, DIGITS_K)


@lru_cache(4)
def _cutter(model):
    return cutter(model.training)


def load(data, name, model=None):
    model = model or built_in_model()
    return load_inputs(chosen_files(name, data), name, model.training.classes, _cutter(model), {})


def answers(bitmaps, model=None):
    model, blanks = model or built_in_model(), [""] * len(bitmaps)
    return read_digits(model, digit_set(bitmaps, blanks, blanks)).labels(model.k)


def read_text(data, name="picture", model=None):
    model = model or built_in_model()
    loaded = load(data, name, model)
    return next(readings(loaded, read_digits(model, loaded.digits).labels(model.k))).text


def changed_pictures(path):
    picture = Image.open(path).convert("RGB")
    changed = {"half": ImageOps.scale(picture, 0.5), "double": ImageOps.scale(picture, 2)}
    changed["inverted"] = ImageOps.invert(picture)
    for degrees in (5, -5):
        changed[f"turned {degrees}"] = picture.rotate(
            degrees, Image.Resampling.BICUBIC, True, fillcolor="white"
        )
    return {change: saved(result, compress_level=1) for change, result in changed.items()}
