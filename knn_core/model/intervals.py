"""An interval around a predicted number, from the misses on held-out rows (conformal prediction)."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

COVERAGE = 0.9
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
    def fit(cls, true: np.ndarray, predicted: np.ndarray, clusters: np.ndarray | None = None) -> Self | None:
        """None if the misses are too few to promise anything. `clusters` are the rows' groups or periods."""
        for ranges in range(min(max(len(true) // MISSES_PER_RANGE, 1), MOST_RANGES), 0, -1):
            edges = np.quantile(predicted, np.arange(1, ranges) / ranges)
            range_of_row = np.searchsorted(edges, predicted)
            # Equal answers can leave a range nearly empty.
            if ranges == 1 or np.bincount(range_of_row, minlength=ranges).min() >= MISSES_PER_RANGE / 2:
                break
        ends, widening = [], 1.0 if clusters is None else _widening(true - predicted, clusters)
        for number in range(ranges):
            misses = np.sort((true - predicted)[range_of_row == number])
            # A new miss is as likely as any of these to take each place in their order.
            place = ceil((len(misses) + 1) * (1 + COVERAGE) / 2 - 1e-9)
            if place > len(misses):
                return None
            low, high = float(misses[-place]), float(misses[place - 1])
            more = (widening - 1) * (high - low) / 2
            ends.append((low - more, high + more))
        return cls(tuple(edges.tolist()), tuple(ends))

    def around(self, predicted: np.ndarray) -> np.ndarray:
        """(rows, 2) The low and the high end."""
        return predicted[:, None] + np.array(self.ends)[np.searchsorted(self.edges, predicted)]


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
