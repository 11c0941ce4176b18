"""From neighbours to answers: the heart of kNN.

The search gives each query a list of training points, nearest first. To answer for one k:

1. The k nearest rows vote, and so does every row as near as the k-th. Otherwise the order of the file
   would decide who is let in (`find_voters`).
2. Each vote counts 1, or 1/distance (`vote_weight`).
3. The class with the most votes wins (`elect`). In regression the answer is the voters' mean.

The voters for k + 1 are those for k and maybe some more, so one walk down the list answers every k.

Identical training rows are stored once, as a *point* with a count, which keeps a million copies of a row
as cheap as one. `@compiled` turns these plain loops into machine code.
"""

from typing import NamedTuple

import numpy as np

from knn_core.runtime.compiling import compiled
from knn_core.search import Neighbours
from knn_core.settings import TOLERANCE

NOBODY = -1


class Answers(NamedTuple):
    """One row per query and one column per k."""

    predicted: np.ndarray  # a class code, or a number in regression
    share: np.ndarray  # the winner's share of the vote; NaN in regression
    tied: np.ndarray  # whether a tie had to be broken
    reach: np.ndarray  # the distance to the farthest voter

    @classmethod
    def blank(cls, queries: int, ks: int, answer_type: np.dtype) -> "Answers":
        shape = (queries, ks)
        return cls(
            np.empty(shape, answer_type),
            np.full(shape, np.nan, np.float32),
            np.zeros(shape, bool),
            np.empty(shape),
        )

    def at(self, column: int) -> "Answers":
        """The answers for one k, as flat arrays."""
        return Answers(*(field[:, column] for field in self))


class Ballots(NamedTuple):
    """How the rows at each point vote. Point p holds entries `starts[p]:starts[p + 1]`, one per class."""

    starts: np.ndarray
    labels: np.ndarray
    counts: np.ndarray
    class_sizes: np.ndarray  # training rows per class


class LeftOut(NamedTuple):
    """In leave-one-out, the one row that may not vote for each query. Otherwise its point is NOBODY."""

    points: np.ndarray
    targets: np.ndarray


@compiled
def find_voters(
    found: Neighbours, query: int, rows_at: np.ndarray, own_point: int, ks: np.ndarray, ends: np.ndarray
) -> int:
    """Set `ends[j]` to where the voters for `ks[j]` end in the query's list; return where they start."""
    points, distances = found.points, found.distances
    first, stop = found.starts[query], found.stops[query]
    if points[first] == own_point and rows_at[own_point] == 1:
        first += 1  # the left-out row was alone at its point

    position, rows = first, 0
    end = first
    for j in range(len(ks)):
        while rows < ks[j] and position < stop:
            rows += rows_at[points[position]] - (points[position] == own_point)
            position += 1
        as_near_as_kth = distances[position - 1] * (1 + TOLERANCE)
        while end < stop and distances[end] <= as_near_as_kth:
            end += 1
        ends[j] = end
    return first


@compiled
def vote_weight(distance: float, nearest: float, by_distance: bool) -> float:
    """1, or 1/distance in units that give the nearest voter 1.

    So if some rows lie exactly on the query, they weigh 1 and all others 0: they decide alone.
    """
    if not by_distance or distance == nearest:
        return 1.0
    return nearest / distance


@compiled
def elect(
    candidates: np.ndarray, votes: np.ndarray, nearest: np.ndarray, sizes: np.ndarray
) -> tuple[int, bool]:
    """The winning class, and whether the vote was tied. `candidates` is in order of nearest member.

    A tie goes to the class with the nearest member, then to the larger class, then to the first label.
    """
    most = 0.0
    for label in candidates:
        most = max(most, votes[label])

    winner, tied, as_near = NOBODY, False, 0.0
    for label in candidates:
        if votes[label] < most * (1 - TOLERANCE):
            continue
        if winner == NOBODY:
            winner, as_near = label, nearest[label] * (1 + TOLERANCE)
            continue
        tied = True
        ranks_higher = sizes[label] > sizes[winner] or (sizes[label] == sizes[winner] and label < winner)
        if nearest[label] <= as_near and ranks_higher:
            winner = label
    return winner, tied


@compiled
def classify(
    found: Neighbours,
    rows_at: np.ndarray,
    ballots: Ballots,
    left_out: LeftOut,
    ks: np.ndarray,
    by_distance: bool,
    balanced: bool,
    answers: Answers,
    shares: np.ndarray,
) -> None:
    """Fill `answers` for each k in rising order, and `shares`, if it has columns, for the last k."""
    sizes = ballots.class_sizes.copy()
    votes = np.zeros(len(sizes))
    nearest = np.full(len(sizes), np.inf)  # the distance to each class's nearest voter
    candidates = np.empty(len(sizes), np.int64)  # the classes that have a voter so far
    ends = np.empty(len(ks), np.int64)

    for query in range(len(found.queries)):
        own_point, own_label = left_out.points[query], left_out.targets[query]
        sizes[own_label] -= own_point != NOBODY
        first = find_voters(found, query, rows_at, own_point, ks, ends)
        counted, running, all_votes = first, 0, 0.0

        for j in range(len(ks)):
            for voter in range(counted, ends[j]):
                point, distance = found.points[voter], found.distances[voter]
                weight = vote_weight(distance, found.distances[first], by_distance)
                for entry in range(ballots.starts[point], ballots.starts[point + 1]):
                    label = ballots.labels[entry]
                    rows = ballots.counts[entry] - (point == own_point and label == own_label)
                    if rows == 0:
                        continue
                    if nearest[label] == np.inf:
                        nearest[label] = distance
                        candidates[running] = label
                        running += 1
                    vote = rows * weight / sizes[label] if balanced else rows * weight
                    votes[label] += vote
                    all_votes += vote
            counted = ends[j]

            winner, tied = elect(candidates[:running], votes, nearest, sizes)
            answers.predicted[query, j] = winner
            answers.share[query, j] = votes[winner] / all_votes
            answers.tied[query, j] = tied
            answers.reach[query, j] = found.distances[counted - 1]

        for label in candidates[:running]:
            if shares.shape[1]:
                shares[query, label] = votes[label] / all_votes
            votes[label], nearest[label] = 0.0, np.inf
        sizes[own_label] += own_point != NOBODY


@compiled
def average(
    found: Neighbours,
    rows_at: np.ndarray,
    sum_at: np.ndarray,
    left_out: LeftOut,
    ks: np.ndarray,
    by_distance: bool,
    answers: Answers,
) -> None:
    """Regression: fill `answers` with the weighted mean of the same voters, for each k in rising order."""
    ends = np.empty(len(ks), np.int64)

    for query in range(len(found.queries)):
        own_point = left_out.points[query]
        first = find_voters(found, query, rows_at, own_point, ks, ends)
        counted, total, all_weights = first, 0.0, 0.0

        for j in range(len(ks)):
            for voter in range(counted, ends[j]):
                point = found.points[voter]
                weight = vote_weight(found.distances[voter], found.distances[first], by_distance)
                is_own = point == own_point
                total += weight * (sum_at[point] - is_own * left_out.targets[query])
                all_weights += weight * (rows_at[point] - is_own)
            counted = ends[j]

            answers.predicted[query, j] = total / all_weights
            answers.reach[query, j] = found.distances[counted - 1]
