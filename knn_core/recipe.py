"""What tuning hands on to each fit. No numeric library is imported here."""

from dataclasses import dataclass

from knn_core.errors import InputError

# What can be learned from the training answers, in plain words.
LEARNED = {
    "nothing": "",
    "forest": "a distance learned with a forest",
    "terms": "a learned weight for each term",
}


@dataclass(frozen=True)
class Recipe:
    """How a tuned model gets its distance, which each fit learns again from its own rows."""

    learns: str = "forest"
    seed: int = 0
    blend: tuple[float, ...] = ()  # the weights of the distance's terms; by default the usual ones

    def __post_init__(self) -> None:
        if self.learns not in LEARNED:
            raise InputError(f"learns must be one of {', '.join(LEARNED)}, not {self.learns!r}.")
