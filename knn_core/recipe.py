"""What tuning hands on to each fit. No numeric library is imported here."""

from dataclasses import dataclass

from knn_core.errors import InputError

# What can be learned from the training answers, in plain words.
LEARNED = {
    "nothing": "",
    "forest": "a distance learned with a forest",
    "terms": "a learned weight for each term",
}
# How many weights each one's blend has, and the largest that one can be.
BLENDS = {"nothing": (0, 1.0), "forest": (4, 1e12), "terms": (1, 1.0)}


@dataclass(frozen=True)
class Recipe:
    """How a tuned model gets its distance, which each fit learns again from its own rows."""

    learns: str = "forest"
    seed: int = 0
    blend: tuple[float, ...] = ()  # the weights of the distance's terms; by default the usual ones

    def __post_init__(self) -> None:
        if self.learns not in LEARNED:
            raise InputError(f"learns must be one of {', '.join(LEARNED)}, not {self.learns!r}.")
        count, most = BLENDS[self.learns]
        if len(self.blend) not in (0, count) or not all(0 < weight <= most for weight in self.blend):
            raise InputError(f"blend must be {count} weights above 0 and up to {most:g}, not {self.blend!r}.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed!r}.")
