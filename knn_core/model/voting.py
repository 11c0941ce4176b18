"""From neighbours to answers: the heart of kNN.

The search gives each query a list of training points, nearest first. To answer for one k:

1. The k nearest rows vote, and so does every row as near as the k-th. Otherwise the order of the file
   would decide who is let in (`find_voters`).
2. Each vote counts 1, or less for a farther voter (`vote_weight`).
3. The class with the most votes wins (`elect`). In regression the answer is the voters' mean.

The voters for k + 1 are those for k and maybe some more, so one walk down the list answers every k.

Identical training rows are stored once, as a *point* with a count, which keeps a million copies of a row
as cheap as one. `@compiled` and `@kernel` turn these plain loops into machine code.
"""

from typing import NamedTuple

import numpy as np

from knn_core.runtime.compiling import compiled
from knn_core.search import Neighbours
from knn_core.search.lanes import kernel
from knn_core.settings import TOLERANCE

NOBODY = -1
UNIFORM, BY_DISTANCE, BY_SIMILARITY, GAUSSIAN = range(4)


class Answers(NamedTuple):
    """One row per query and one column per k."""

    predicted: np.ndarray  # a class code, or a number in regression
    share: np.ndarray  # the winner's share of the vote; NaN in regression
    tied: np.ndarray  # whether a tie had to be broken
    reach: np.ndarray  # the distance to the farthest voter
    # These two have no columns unless there is a positive class, which a threshold then decides on.
    risk: np.ndarray  # its share of the vote
    otherwise: np.ndarray  # the winner among the other classes

    @classmethod
    def blank(cls, queries: int, ks: int, answer_type: np.dtype, has_positive: bool = False) -> "Answers":
        shape, for_positive = (queries, ks), (queries, ks if has_positive else 0)
        return cls(
            np.empty(shape, answer_type),
            np.full(shape, np.nan, np.float32),
            np.zeros(shape, bool),
            np.empty(shape),
            np.empty(for_positive, np.float32),
            np.empty(for_positive, answer_type),
        )

    def column(self, place: int) -> "Answers":
        """Those for one k."""
        return Answers(*(field[:, place : place + 1] for field in self))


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


@kernel(forceinline=True)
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
def vote_weight(distance: float, nearest: float, weighting: int) -> float:
    """1, 1 - distance, exp(-distance²) or 1/distance; the last two in units that give the nearest voter 1.

    So by distance, rows that lie exactly on the query weigh 1 and all others 0: they decide alone.
    """
    if weighting == BY_SIMILARITY:
        return max(1.0 - distance, TOLERANCE)
    if weighting == GAUSSIAN:
        return np.exp((nearest - distance) * (nearest + distance))
    if weighting == UNIFORM or distance == nearest:
        return 1.0
    return nearest / distance


@kernel(forceinline=True)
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
    weighting: int,
    balanced: bool,
    positive: int,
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
        winner, tied, otherwise = NOBODY, False, NOBODY

        for j in range(len(ks)):
            for voter in range(counted, ends[j]):
                point, distance = found.points[voter], found.distances[voter]
                weight = vote_weight(distance, found.distances[first], weighting)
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
            if ends[j] > counted:  # with many ties, several values of k have the same voters
                counted = ends[j]
                winner, tied = elect(candidates[:running], votes, nearest, sizes)
                if positive != NOBODY:
                    its_votes, votes[positive] = votes[positive], -1.0
                    otherwise = elect(candidates[:running], votes, nearest, sizes)[0]
                    votes[positive] = its_votes

            answers.predicted[query, j] = winner
            answers.share[query, j] = votes[winner] / all_votes
            answers.tied[query, j] = tied
            answers.reach[query, j] = found.distances[counted - 1]
            if positive != NOBODY:
                answers.risk[query, j] = votes[positive] / all_votes
                answers.otherwise[query, j] = otherwise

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
    weighting: int,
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
                weight = vote_weight(found.distances[voter], found.distances[first], weighting)
                is_own = point == own_point
                total += weight * (sum_at[point] - is_own * left_out.targets[query])
                all_weights += weight * (rows_at[point] - is_own)
            counted = ends[j]

            answers.predicted[query, j] = total / all_weights
            answers.reach[query, j] = found.distances[counted - 1]
