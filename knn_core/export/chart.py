"""What the sweep's chart shows, for the page and the report alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_core.evaluation import Study
from knn_core.evaluation.wording import runs

CURVE_COLOUR, AS_GOOD_COLOUR, TRAINING_COLOUR = "#0072B2", "#009E73", "#8A8F98"
OVERLAY_LOOKS = (
    ("#E69F00", "dash"),
    ("#CC79A7", "longdash"),
    ("#D55E00", "dashdot"),
    ("#56B4E9", "dash"),
    ("#999933", "dashdot"),
)


class Line(NamedTuple):
    name: str
    values: np.ndarray
    colour: str
    dash: str


@dataclass(frozen=True)
class Chart:
    study: Study

    @property
    def lines(self) -> list[Line]:
        """The tested curve first."""
        study = self.study
        looks = zip(study.overlays, OVERLAY_LOOKS, strict=False)
        return [
            Line("tuned" if study.verdict else "on test rows", study.curve.values, CURVE_COLOUR, "solid"),
            Line("on training rows", study.training, TRAINING_COLOUR, "dot"),
            *(Line(overlay.name, overlay.values, *look) for overlay, look in looks),
        ]

    @property
    def as_good(self) -> list[tuple[float, float]]:
        """The stretches of k to shade."""
        ks = self.study.curve.ks
        places = runs([ks.index(k) for k in self.study.curve.as_good])
        return [(ks[first] - 0.5, ks[last] + 0.5) for first, last in places]

    @property
    def score_range(self) -> tuple[float, float]:
        """It takes in the baseline only if that would not flatten the curves."""
        curve = self.study.curve
        drawn = np.concatenate([curve.low, curve.high, *(line.values for line in self.lines)])
        low, high = float(drawn.min()), float(drawn.max())
        if low - (high - low) <= curve.baseline <= high + (high - low):
            low, high = min(low, curve.baseline), max(high, curve.baseline)
        margin = 0.08 * (high - low) or 0.01
        return low - margin / 2, high + margin

    @property
    def baseline(self) -> tuple[float, str]:
        """The height at which to mark blind guessing, and its label."""
        curve, (low, high) = self.study.curve, self.score_range
        beyond = (
            "" if low <= curve.baseline <= high else f" (far {'above' if curve.baseline > high else 'below'})"
        )
        return min(
            max(curve.baseline, low), high
        ), f"blind guessing: {curve.scorer.text(curve.baseline)}{beyond}"

    @property
    def k_ticks(self) -> list[int]:
        ks = self.study.curve.ks
        return [k for k in range(ks[0], ks[-1] + 1) if k % -((ks[0] - ks[-1] - 1) // 20) == 0]
