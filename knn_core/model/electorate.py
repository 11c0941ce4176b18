"""What the training rows at each point bring to a vote: their classes, or the sum of their numbers."""

from typing import NamedTuple, Self

import numpy as np

from knn_core.model.voting import Ballots
from knn_core.search import Neighbours
from knn_core.search.grouping import stretches


class Electorate(NamedTuple):
    rows_at: np.ndarray  # (points,) int32
    ballots: Ballots | None  # in classification
    sum_at: np.ndarray  # (points,) in regression

    @classmethod
    def of(
        cls, point_of_row: np.ndarray, rows_at: np.ndarray, target: np.ndarray, class_sizes: np.ndarray | None
    ) -> Self:
        if class_sizes is None:
            return cls(rows_at, None, _sums(point_of_row, rows_at, target))
        if len(rows_at) == len(target):
            labels = np.empty_like(target)
            labels[point_of_row] = target
            starts, counts = np.arange(len(target) + 1, dtype=np.int32), rows_at
        else:
            pairs, counts = np.unique(point_of_row * np.int64(len(class_sizes)) + target, return_counts=True)
            points, labels = np.divmod(pairs, len(class_sizes))
            starts = np.append(0, np.bincount(points).cumsum())
        starts, labels, counts = (array.astype(np.int32, copy=False) for array in (starts, labels, counts))
        return cls(rows_at, Ballots(starts, labels, counts, class_sizes), np.empty(0))

    def select(self, points: np.ndarray, parts: np.ndarray, wholes: np.ndarray) -> Self:
        """These points, numbered from 0, with the rows of each of the `parts` taken out of its whole."""
        rows_at = self.rows_at[points]
        np.subtract.at(rows_at, wholes, rows_at[parts])
        if self.ballots is None:
            sum_at = self.sum_at[points]
            np.subtract.at(sum_at, wholes, sum_at[parts])
            return self._replace(rows_at=rows_at, sum_at=sum_at)

        starts, labels, counts, class_sizes = self.ballots
        lengths = starts[points + 1] - starts[points]
        entries = stretches(starts[points], lengths)
        starts, labels, counts = np.append(0, lengths.cumsum()), labels[entries], counts[entries]
        if len(parts):
            keys = np.arange(len(points)).repeat(lengths) * len(class_sizes) + labels
            taken = stretches(starts[parts], lengths[parts])
            wanted = wholes.repeat(lengths[parts]) * len(class_sizes) + labels[taken]
            np.subtract.at(counts, keys.searchsorted(wanted), counts[taken])
        return self._replace(
            rows_at=rows_at, ballots=Ballots(starts.astype(np.int32), labels, counts, class_sizes)
        )


def _sums(point_of_row: np.ndarray, rows_at: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Three or more numbers are added from small to large, so that rounding is the same for any row order."""
    is_among_several = (rows_at > 2)[point_of_row]
    several = np.flatnonzero(is_among_several)
    order = np.concatenate([np.flatnonzero(~is_among_several), several[np.argsort(target[several])]])
    return np.bincount(point_of_row[order], target[order])


def resolve_pools(
    found: Neighbours, electorate: Electorate, pool_of_point: np.ndarray, own_points: np.ndarray | None
) -> tuple[Neighbours, Electorate, np.ndarray | None]:
    """Make each entry a point of its own, where a pool holds only the rows that are not listed beside it.

    Pools are numbered after the points, in `found` and in `electorate`. `own_points`, one per query, are
    renumbered too.
    """
    entries, points, names = len(found.points), len(pool_of_point), len(electorate.rows_at)
    list_of_entry = np.zeros(entries, np.int64)
    list_of_entry[found.starts] = 1
    list_of_entry = list_of_entry.cumsum()
    keys = list_of_entry * names + found.points
    order = np.argsort(keys)
    keys = np.append(keys[order], np.iinfo(np.int64).max)

    def entry_of(lists: np.ndarray, name: np.ndarray) -> np.ndarray:
        """`entries` where the list has no such name."""
        wanted = lists * names + name
        places = keys.searchsorted(wanted)
        return np.where(keys[places] == wanted, order.take(places, mode="clip"), entries)

    parts = np.flatnonzero(found.points < points)
    wholes = entry_of(list_of_entry[parts], points + pool_of_point[found.points[parts]])
    selected = electorate.select(found.points, parts[wholes < entries], wholes[wholes < entries])
    if own_points is not None:
        lists = list_of_entry[found.starts]
        alone, pooled = entry_of(lists, own_points), entry_of(lists, points + pool_of_point[own_points])
        own_points = np.where(alone < entries, alone, pooled).astype(np.int32)
    return found._replace(points=np.arange(entries, dtype=np.int32)), selected, own_points
