"""What tuning hands on to each fit. No numeric library is imported here."""

from dataclasses import dataclass

from knn_core.errors import InputError

# What can be learned from the training answers, in plain words. Each builds on the one before.
LEARNED = {
    "nothing": "",
    "scale": "features evened out by rank",
    "weights": "a learned weight for each feature",
    "mixing": "features weighted and combined",
}


@dataclass(frozen=True)
class Recipe:
    """How a tuned model gets its distance. It holds nothing learned, so each fit learns from its own rows."""

    learns: str = "mixing"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.learns not in LEARNED:
            raise InputError(f"learns must be one of {', '.join(LEARNED)}, not {self.learns!r}.")
