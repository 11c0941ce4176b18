"""A score at each k, how sure it is, and which values of k cannot be told from the best."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.evaluation.metrics import Results, Score, Scorer
from knn_core.evaluation.wording import spell_ks
from knn_core.runtime.caching import lazy

RISK = 0.05
Z = NormalDist().inv_cdf(1 - RISK / 2)
# Where tested rows vote for one another, two neighbours of different classes make both wrong at once, so
# errors are not independent. With this factor on their variance, 95% bands hold even on pure noise.
CROSSED_VARIANCE = 1.6
PERIODS = 10


@dataclass(frozen=True, eq=False)
class Noise:
    """How far a score of these answers may be from that of endless data."""

    dataset: Dataset
    rows: np.ndarray  # (answers,) the dataset's row
    crossed: bool  # whether tested rows also vote for one another, as in folds

    @lazy
    def clusters(self) -> np.ndarray | None:
        """(answers,) The number of each answer's group or period, whose rows go right or wrong together."""
        groups, times = self.dataset.groups, self.dataset.times
        if groups is not None:
            return groups[self.rows]
        if times is None:
            return None
        times = times[self.rows]
        return np.searchsorted(np.quantile(times, np.arange(1, PERIODS) / PERIODS), times)

    @lazy
    def _units(self) -> tuple[np.ndarray, float]:
        """What counts as one test (a cluster, or a row with its repeats), and a factor on variances."""
        clusters, factor = self.clusters, CROSSED_VARIANCE if self.crossed else 1.0
        if clusters is None or (count := len(np.unique(clusters))) < 2:
            return self.rows, factor
        from scipy.special import stdtrit  # slow to import

        # A few clusters give only a rough idea of their own spread, which Student's t allows for.
        return clusters, factor * count / (count - 1) * (stdtrit(count - 1, 1 - RISK / 2) / Z) ** 2

    @lazy
    def independent_rows(self) -> float:
        """How many independent tests the answers are worth, at most."""
        return np.count_nonzero(np.bincount(self.rows)) / (CROSSED_VARIANCE if self.crossed else 1)

    def standard_error(self, pulls: np.ndarray) -> float:
        """Of a score with these `Score.pulls`."""
        units, factor = self._units
        # Sorted, so that rounding in the sums is the same for any row order.
        order = slice(None) if self.clusters is None else np.argsort(pulls)
        squares = np.bincount(units[order], pulls[order]) ** 2
        squares = np.sort(squares[squares > 0])
        return float(np.sqrt(squares.sum() * factor) / len(self.rows))


@dataclass(frozen=True, eq=False)
class Curve:
    scorer: Scorer
    ks: list[int]
    values: np.ndarray
    low: np.ndarray  # the 95% band
    high: np.ndarray
    best_k: int
    as_good: list[int]  # includes the best
    baseline: float  # of always guessing the training rows' commonest class, or their mean
    beats_baseline: bool

    def at(self, k: int) -> float:
        return float(self.values[self.ks.index(k)])

    @property
    def sentences(self) -> tuple[str, ...]:
        place, text = self.ks.index(self.best_k), self.scorer.text
        band = f"likely between {text(self.low[place])} and {text(self.high[place])}"
        told = [
            f"Recommended: k = {self.best_k}, with {self.scorer.name} {text(self.values[place])} ({band})."
        ]
        if self.as_good == self.ks and len(self.ks) > 1:
            told.append("Every k tried is statistically as good: the differences are within noise.")
        elif len(self.as_good) > 1:
            told.append(f"Statistically as good: k = {spell_ks(self.as_good)}.")
        elif len(self.ks) > 1:
            told.append("Every other k tried is clearly worse.")
        return tuple(told)

    @property
    def doubt(self) -> tuple[str, ...]:
        guessing = f"blind guessing, whose {self.scorer.name} is {self.scorer.text(self.baseline)}"
        return () if self.beats_baseline else (f"The model is not clearly better than {guessing}.",)


def _band(
    scorer: Scorer, values: np.ndarray, errors: np.ndarray, rows: float
) -> tuple[np.ndarray, np.ndarray]:
    if not scorer.is_share:
        return np.maximum(values - Z * errors, 0), values + Z * errors
    # Wilson's interval, which stays within 0..1 and keeps a width at 0 errors. A score that hangs on a
    # rare class is as unsure as a plain share of fewer rows.
    variance = values * (1 - values)
    worth = np.minimum(
        np.divide(variance, errors**2, out=np.full(len(values), np.inf), where=errors > 1e-12), rows
    )
    centre, half = values + Z**2 / (2 * worth), Z * np.sqrt(variance / worth + (Z / (2 * worth)) ** 2)
    low, high = (centre - half) / (1 + Z**2 / worth), (centre + half) / (1 + Z**2 / worth)
    return np.clip(low, 0, values), np.clip(high, values, 1)


def judge(scorer: Scorer, ks: list[int], results: list[Results], noise: Noise) -> Curve:
    """Each k is compared with the best on the same rows, since most rows get the same answer from both."""

    def score(outputs: np.ndarray) -> Score:
        return scorer.of(results[0].true, outputs)

    values = np.array([score(each.outputs(scorer)).value for each in results])
    place = scorer.best(values)
    best = score(results[place].outputs(scorer))
    # The best of many is partly lucky, so the risk is shared among all its rivals (Bonferroni).
    clear = NormalDist().inv_cdf(1 - RISK / max(len(values) - 1, 1))

    def against_best(outputs: np.ndarray) -> tuple[float, float, bool]:
        value, pulls = score(outputs)
        worse = scorer.sign * (value - best.value) > clear * noise.standard_error(pulls - best.pulls)
        return value, noise.standard_error(pulls), worse

    _, errors, worse = np.array([against_best(each.outputs(scorer)) for each in results]).T
    baseline, _, beaten = against_best(results[0].outputs(scorer, blind=True))
    return Curve(
        scorer,
        ks,
        values,
        *_band(scorer, values, errors, noise.independent_rows),
        best_k=ks[place],
        as_good=[k for k, is_worse in zip(ks, worse, strict=True) if not is_worse],
        baseline=baseline,
        beats_baseline=bool(beaten),
    )


class Contest(NamedTuple):
    """Two sets of answers to the same rows."""

    first: float
    second: float
    first_is_better: bool
    clear: bool  # whether the difference is beyond noise


def contest(scorer: Scorer, first: Results, second: Results, noise: Noise) -> Contest:
    one, other = (scorer.of(each.true, each.outputs(scorer)) for each in (first, second))
    clear = abs(one.value - other.value) > Z * noise.standard_error(one.pulls - other.pulls)
    return Contest(one.value, other.value, scorer.sign * (other.value - one.value) > 0, bool(clear))
