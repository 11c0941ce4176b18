"""A tuned model as a link holds it: its recipe, from which each reader learns the same distance again."""

from dataclasses import asdict
from typing import NamedTuple

import msgspec

from knn_core import limits
from knn_core.dataset import TEXT, Dataset
from knn_core.errors import InputError
from knn_core.settings import ALLOWED, Settings


class Tuned(NamedTuple):
    settings: Settings
    score: str | None = None  # that the search went by
    k: int | None = None  # often far too large for a plain model, so it is kept apart from the general k


def spell_tuned(tuned: Tuned) -> str:
    settings, recipe = tuned.settings, tuned.settings.recipe
    assert recipe is not None
    parts = {name: getattr(settings, name) for name in ALLOWED} | asdict(recipe)
    parts |= {"blend": "_".join(map(repr, recipe.blend)), "score": tuned.score, "k": tuned.k}
    return ",".join(f"{name}:{value}" for name, value in parts.items() if value not in (None, ""))


def read_tuned(text: str, plain: Settings, training: Dataset) -> Tuned | None:
    """None unless it is a model that suits these rows."""
    parts = {name: value for name, _, value in (part.partition(":") for part in text.split(","))}
    recipe = parts | {"blend": parts["blend"].split("_") if "blend" in parts else []}
    try:
        settings = asdict(plain) | {name: parts[name] for name in ALLOWED} | {"recipe": recipe}
        tuned = msgspec.convert((settings, parts.get("score"), parts.get("k")), Tuned, strict=False)
    except (KeyError, InputError, msgspec.ValidationError):
        return None
    suits = recipe.get("learns") in ("nothing", "terms" if TEXT in training.kinds else "forest")
    has_good_k = tuned.k is None or 1 <= tuned.k <= limits.K.value
    return tuned if suits and has_good_k and training.target_name else None
