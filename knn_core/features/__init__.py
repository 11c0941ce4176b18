"""Typed columns to points, fitted on training rows alone."""

from knn_core.dataset import BITMAP, PIXELS, TEXT, Dataset
from knn_core.features.base import Features
from knn_core.features.learned import Learned, fit_learned
from knn_core.features.scaling import Scaling
from knn_core.features.shapes import Pixels, Shapes, fit_shapes
from knn_core.features.text import Text
from knn_core.features.text_tuned import TextLessons, TunedText
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import Settings

__all__ = ["KINDS", "Features", "Scaling", "fit_features"]

# By the names that model files give them.
KINDS: dict[str, type[Features]] = {
    "scaling": Scaling,
    "learned": Learned,
    "pixels": Pixels,
    "shapes": Shapes,
    "text": Text,
    "tuned text": TunedText,
}


def fit_features(training: Dataset, settings: Settings, progress: Progress = no_progress) -> Features:
    if PIXELS in training.kinds:
        return Pixels()
    if BITMAP in training.kinds:
        return fit_shapes(training, settings, progress)
    if TEXT in training.kinds:
        if settings.recipe and settings.learns:
            return TextLessons(training, settings.recipe.seed, settings.clip, progress).features(settings)
        return Text.fit(training, settings)
    if settings.learns:
        return fit_learned(training, settings, progress)
    return Scaling.fit(training, settings)
