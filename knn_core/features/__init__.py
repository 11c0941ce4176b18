"""The space in which distances are measured, fitted on training rows alone."""

import numpy as np

from knn_core.dataset import Dataset
from knn_core.features.learned import LearnedSpace, Lessons
from knn_core.features.scaling import ScaledSpace, Space
from knn_core.settings import Settings

__all__ = ["LearnedSpace", "Lessons", "ScaledSpace", "Space", "fit_space"]


def fit_space(training: Dataset, settings: Settings) -> Space:
    """The space for these settings. Unscaled pixels and shapes keep their compact types."""
    if settings.recipe is not None and settings.learns:
        return LearnedSpace(Lessons(training, settings.recipe.seed, settings.clip), settings)
    if settings.scaling == "none" and training.values.dtype != np.float64:
        return Space()
    return ScaledSpace(training, settings)
