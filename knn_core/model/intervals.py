"""An interval around a predicted number, from the misses on held-out rows (conformal prediction)."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

COVERAGE = 0.9
FEWEST_MISSES = round(2 / (1 - COVERAGE)) - 1  # from which the extremes cover enough
LATEST_SHARE = 0.2
# Large answers often miss by more than small ones, so each range of answers gets margins of its own.
MOST_RANGES, MISSES_PER_RANGE = 5, 200


@dataclass(frozen=True)
class Margins:
    edges: tuple[float, ...]  # between the ranges of predicted numbers
    ends: tuple[tuple[float, float], ...]  # for each range, what to add for the low and the high end

    def __post_init__(self) -> None:
        if len(self.ends) != len(self.edges) + 1:
            raise ValueError("each range needs its margins")

    @classmethod
    def fit(
        cls,
        true: np.ndarray,
        predicted: np.ndarray,
        clusters: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> Self | None:
        """None if the misses are too few to promise anything. `clusters` are the rows' groups or periods."""
        misses, edges = true - predicted, _edges(predicted)
        if len(misses) < FEWEST_MISSES:
            return None
        range_of_row = np.searchsorted(edges, predicted)
        low, high = np.array([_ends(misses[range_of_row == number]) for number in range(len(edges) + 1)]).T
        if clusters is not None:
            more = (_widening(misses, clusters) - 1) * (high - low) / 2
            low, high = low - more, high + more
        if times is not None:  # where misses grow with time, only the latest tell of the next
            count = max(round(LATEST_SHARE * len(times)), FEWEST_MISSES)
            latest = _ends(misses[times >= np.sort(times)[-count]])
            low, high = np.minimum(low, latest[0]), np.maximum(high, latest[1])
        return cls(tuple(edges.tolist()), tuple(zip(low.tolist(), high.tolist(), strict=True)))

    def around(self, predicted: np.ndarray) -> np.ndarray:
        """(rows, 2) The low and the high end."""
        return predicted[:, None] + np.array(self.ends)[np.searchsorted(self.edges, predicted)]


def _edges(predicted: np.ndarray) -> np.ndarray:
    for ranges in range(min(len(predicted) // MISSES_PER_RANGE, MOST_RANGES), 1, -1):
        edges = np.quantile(predicted, np.arange(1, ranges) / ranges)
        # Equal answers can leave a range nearly empty.
        if np.bincount(np.searchsorted(edges, predicted), minlength=ranges).min() >= MISSES_PER_RANGE / 2:
            return edges
    return np.empty(0)


def _ends(misses: np.ndarray) -> np.ndarray:
    """The low and the high one. A new miss is as likely as any of these to take each place in their order."""
    place = ceil((len(misses) + 1) * (1 + COVERAGE) / 2 - 1e-9)
    return np.sort(misses)[[-place, place - 1]]


def _widening(misses: np.ndarray, clusters: np.ndarray) -> float:
    """A few groups show only part of how far a new one can be off, which Student's t allows for."""
    order = np.argsort(misses)  # so that rounding in the sums is the same for any row order
    misses, clusters = misses[order], np.unique(clusters[order], return_inverse=True)[1]
    sizes, largest = np.bincount(clusters), np.abs(misses).max()
    if len(sizes) < 2 or misses[0] == misses[-1]:
        return 1.0
    from scipy.special import ndtri, stdtrit  # slow to import

    misses = misses / largest  # so that no square overflows
    means = np.bincount(clusters, misses) / sizes
    between = max(float(means[clusters].var() / misses.var()), 1e-6)  # the clusters' share of the variance
    freedom, level = (len(sizes) - 1) / between**2, (1 + COVERAGE) / 2  # Satterthwaite's degrees of freedom
    return float(stdtrit(freedom, level) / ndtri(level) * np.sqrt(1 + 2 * between / (len(sizes) - 1)))
