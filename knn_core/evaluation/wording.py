"""Settings and values of k in plain words."""

from collections.abc import Sequence
from itertools import groupby

from knn_core.dataset import BITMAP, TEXT, Dataset
from knn_core.recipe import LEARNED
from knn_core.settings import Decision, Settings
from knn_core.wording import quote

CHOICE_NAMES = {
    "euclidean": "Euclidean distance",
    "manhattan": "Manhattan distance",
    "uniform": "equal votes",
    "distance": "votes by 1/distance",
    "minmax": "min-max scaling",
    "standard": "standard scaling",
    "none": "no scaling",
    "cosine": "cosine distance",
    "similarity": "votes by similarity",
    "gaussian": "votes that fade with distance",
}


def describe(settings: Settings, training: Dataset | None = None) -> str:
    """Such as "Euclidean distance, equal votes, min-max scaling"."""
    parts = [CHOICE_NAMES[choice] for choice in (settings.metric, settings.weights, settings.scaling)]
    if settings.recipe is not None and settings.learns:
        parts = [f"{LEARNED[settings.recipe.learns]}, and {CHOICE_NAMES[settings.weights]}"]
    elif training is not None and training.kinds == (TEXT,):
        parts = [CHOICE_NAMES["cosine"], CHOICE_NAMES[settings.weights], "terms weighted by TF-IDF"]
    elif training is not None and training.holds_bitmaps:
        parts[-1] = "compared by " + ("shape" if BITMAP in training.kinds else "pixels")
    if settings.balanced:
        parts.append("balanced classes")
    if settings.clip and not settings.learns:
        parts.append("values clipped")
    return ", ".join(parts)


def describe_decision(decision: Decision) -> str:
    """A sentence on when the class to catch is called."""
    if decision.threshold is None:
        return f"The class to catch is {quote(decision.positive)}; the vote decides."
    told = f"A row is called {quote(decision.positive)} from a probability of {decision.threshold:.1%} up"
    if decision.costs is None:
        return f"{told}."
    miss, false_alarm = decision.costs
    costs = f"{miss:g} per miss and {false_alarm:g} per false alarm"
    return f"{told}, as chosen on the training rows for a cost of {costs}."


def runs(ks: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last of each stretch of consecutive numbers."""
    stretches = ([k for _, k in run] for _, run in groupby(enumerate(ks), lambda item: item[1] - item[0]))
    return [(stretch[0], stretch[-1]) for stretch in stretches]


def spell_ks(ks: Sequence[int], dash: str = " to ", comma: str = ", ") -> str:
    """Such as "1 to 5, 8"."""
    return comma.join(str(first) if first == last else f"{first}{dash}{last}" for first, last in runs(ks))
