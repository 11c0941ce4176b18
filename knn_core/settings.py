"""The choices that define a model. No numeric library is imported here: the command line's help reads it."""

import re
from dataclasses import dataclass
from math import inf

from knn_core import limits
from knn_core.errors import InputError
from knn_core.recipe import Recipe

DEFAULT_K = 10
METRICS = ("euclidean", "manhattan")
WEIGHTS = ("uniform", "distance")
SCALINGS = ("minmax", "standard", "none")
# What a sweep can score by, the default first, and the settings whose choices it can compare.
SCORES = {
    "classification": ("error", "balanced-error", "macro-f1", "auc", "cost"),
    "regression": ("rmse", "mae"),
}
CHOICES = {"metric": METRICS, "weights": WEIGHTS, "scaling": SCALINGS}
# Besides those, a metric for embeddings and two kinds of vote that only tuning chooses.
ALLOWED = CHOICES | {"metric": (*METRICS, "cosine"), "weights": (*WEIGHTS, "similarity", "gaussian")}

# Two distances, or two vote totals, count as equal when they differ by less than this share.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Settings:
    """Everything about a model but its training rows and k, which one search answers for many values."""

    metric: str = "euclidean"
    weights: str = "uniform"
    scaling: str = "minmax"
    clip: bool = False  # pull a query's values into the training range
    balanced: bool = False  # give each class the same total voting power, however rare it is
    recipe: Recipe | None = None  # set by tuning

    @property
    def learns(self) -> bool:
        """Whether distances are learned from the training answers, in place of `scaling`."""
        return self.recipe is not None and self.recipe.learns != "nothing"

    def __post_init__(self) -> None:
        for name, choices in ALLOWED.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")


@dataclass(frozen=True)
class Decision:
    """The class to catch, and when to call it. With neither a threshold nor costs, the vote decides."""

    positive: str
    threshold: float | None = None  # call it from this probability up
    costs: tuple[float, float] | None = None  # of a miss and of a false alarm; fitting sets the threshold

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(f"The threshold must be a probability from 0 to 1, not {self.threshold!r}.")
        if self.costs is not None and (len(self.costs) != 2 or not all(0 < c < inf for c in self.costs)):
            raise InputError(f"The costs of a miss and of a false alarm must be above 0, not {self.costs!r}.")


def chosen_settings(
    metric: str | None, weights: str | None, scaling: str | None, clip: bool, balanced: bool
) -> Settings:
    """None is the default. Cosine is for embeddings, whose directions scaling would change."""
    scaling = scaling or ("none" if metric == "cosine" else SCALINGS[0])
    return Settings(metric or METRICS[0], weights or WEIGHTS[0], scaling, bool(clip), bool(balanced))


def chosen_decision(
    positive: object, threshold: float | None, costs: tuple[float, float] | None
) -> Decision | None:
    if threshold is not None and costs is not None:
        raise InputError("Give a threshold or the two costs, not both: the costs set the threshold.")
    if positive is None:
        if threshold is not None or costs is not None:
            raise InputError("A threshold or costs need the class to catch (positive).")
        return None
    try:
        threshold = None if threshold is None else float(threshold)
        if costs is not None:
            miss, false_alarm = map(float, costs)
            costs = miss, false_alarm
    except (TypeError, ValueError) as error:
        raise InputError(
            "The threshold is one number, such as 0.3, and the costs are two, such as (5, 1)."
        ) from error
    return Decision(str(positive), threshold, costs)


def read_k(text: str) -> int:
    if not text.strip().isdecimal() or not text.strip().strip("0"):
        raise InputError(f"k must be a whole number from 1 up, not {text[:20]!r}")
    if len(text) > 9 or int(text) > limits.K.value:
        raise InputError(f"k = {text[:20]} is over the limit of {limits.K.value} neighbours")
    return int(text)


def read_ks(text: str) -> list[int]:
    """Such as `1-20`, `1 to 20`, `4 8 12` or `1-5, 10`."""
    ks: set[int] = set()
    joined = re.sub(r"\s*(?:[-–—−~～…]|\.\.+|to|到|至)\s*", "-", text.strip().lower())
    for part in re.split(r"[\s,;，；、]+", joined.strip(",;")):
        first, dash, last = part.partition("-")
        span = range(read_k(first), read_k(last if dash else first) + 1)
        if not span:
            raise InputError(f"the range {part!r} must run from low to high")
        ks.update(span)
    return sorted(ks)
