"""A class's probability as a risk score: its curves, and where to put the threshold."""

from typing import NamedTuple

import numpy as np

from knn_core.model.decisions import reaches

MOST_POINTS = 500
CALIBRATION_BINS = 10
CLEARLY_CHEAPER = 2.5  # standard errors: the cheapest of many thresholds is partly lucky


class RiskCurve(NamedTuple):
    """One point for each threshold, from the highest down: the ROC and the precision-recall curve."""

    thresholds: np.ndarray
    caught: np.ndarray  # rows of the positive class that are called
    false_alarms: np.ndarray

    @property
    def recall(self) -> np.ndarray:
        return self.caught / max(self.caught[-1], 1)

    @property
    def false_alarm_rate(self) -> np.ndarray:
        return self.false_alarms / max(self.false_alarms[-1], 1)

    @property
    def precision(self) -> np.ndarray:
        return self.caught / (self.caught + self.false_alarms)

    def cost(self, miss: float, false_alarm: float) -> np.ndarray:
        """Per row."""
        total = miss * (self.caught[-1] - self.caught) + false_alarm * self.false_alarms
        return total / (self.caught[-1] + self.false_alarms[-1])

    def thinned(self) -> "RiskCurve":
        places = np.unique(np.linspace(0, len(self.thresholds) - 1, MOST_POINTS, dtype=int))
        return RiskCurve(*(field[places] for field in self))


def risk_curve(is_positive: np.ndarray, risk: np.ndarray) -> RiskCurve:
    levels, level_of_row = np.unique(risk, return_inverse=True)
    caught, false_alarms = (
        np.bincount(level_of_row, side)[::-1].cumsum() for side in (is_positive, ~is_positive)
    )
    return RiskCurve(levels[::-1].astype(float), caught, false_alarms)


class Calibration(NamedTuple):
    """For each range of risk that occurs: the mean risk, the share that was positive, and the rows."""

    promised: np.ndarray
    found: np.ndarray
    rows: np.ndarray

    @property
    def sentence(self) -> str:
        gap = np.average(np.abs(self.found - self.promised), weights=self.rows)
        # The gap that chance alone would leave, were every risk exactly right.
        by_chance = np.average(np.sqrt(self.promised * (1 - self.promised) / self.rows), weights=self.rows)
        if gap <= max(1.5 * by_chance, 0.02):
            return "The probabilities can be taken at face value, as far as these rows show."
        return f"The probabilities are off by {100 * gap:.0f} points on average: use them to rank only."


def calibration(is_positive: np.ndarray, risk: np.ndarray) -> Calibration:
    bins = np.minimum((risk * CALIBRATION_BINS + 1e-4).astype(int), CALIBRATION_BINS - 1)
    rows = np.bincount(bins)
    promised, found = (np.bincount(bins, values)[rows > 0] / rows[rows > 0] for values in (risk, is_positive))
    return Calibration(promised, found, rows[rows > 0])


def break_even(costs: tuple[float, float]) -> float:
    """The probability at which calling a row costs as much as letting it pass."""
    miss, false_alarm = costs
    return false_alarm / (miss + false_alarm)


def cheapest_threshold(is_positive: np.ndarray, risk: np.ndarray, costs: tuple[float, float]) -> float:
    """The break-even point, which is right for true probabilities, unless another is clearly cheaper here."""
    curve = risk_curve(is_positive, risk)
    place = int(curve.cost(*costs).argmin())
    is_lowest = place + 1 == len(curve.thresholds)
    cheapest = 0.0 if is_lowest else float(curve.thresholds[place : place + 2].mean())
    usual, other = (
        (reaches(risk, each) != is_positive) * np.where(is_positive, *costs)
        for each in (break_even(costs), cheapest)
    )
    gains = np.sort(usual - other)
    return (
        cheapest if gains.mean() > CLEARLY_CHEAPER * gains.std() / np.sqrt(len(gains)) else break_even(costs)
    )
