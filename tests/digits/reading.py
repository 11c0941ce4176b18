"""Reading with the default settings, for tests and benchmarks."""

from PIL import Image, ImageOps

from knn_core.digits.classifier import built_in_classifier
from knn_core.digits.files.loading import load_inputs
from knn_core.digits.files.sources import chosen_files
from knn_core.digits.readings import readings
from tests.digits.writing import saved

# The first two are model-labelled. The scan's digits are scattered, so they are listed in sorted order.
REFERENCE_TEXTS = {
    "phone_photo.jpg": "05221859",
    "scan.png": "0112345677889",
    "broken_stroke_3.png": "3",
    "small_4.png": "4",
    "noisy_6.png": "6",
}


def load(data, name):
    classifier = built_in_classifier(False)
    return load_inputs(chosen_files(name, data), name, classifier.classes, classifier.nearest_distances)


def read_text(data, name="picture"):
    loaded = load(data, name)
    answers = built_in_classifier(False).answer(loaded.digits.bitmaps, [3])
    return next(readings(loaded, answers.labels(3))).text


def changed_pictures(path):
    picture = Image.open(path).convert("RGB")
    changed = {"half": ImageOps.scale(picture, 0.5), "double": ImageOps.scale(picture, 2)}
    changed["inverted"] = ImageOps.invert(picture)
    for degrees in (5, -5):
        changed[f"turned {degrees}"] = picture.rotate(
            degrees, Image.Resampling.BICUBIC, True, fillcolor="white"
        )
    return {change: saved(result, compress_level=1) for change, result in changed.items()}
