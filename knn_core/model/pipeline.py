"""A fitted model: space, search and vote put together."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import Space, fit_space
from knn_core.model import voting
from knn_core.model.voting import NOBODY, Answers, Ballots, LeftOut
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import Index, Neighbours
from knn_core.settings import Settings


class Voters(NamedTuple):
    """The training rows that vote for one query, nearest first."""

    rows: np.ndarray
    distances: np.ndarray


def lowered_k(k: int, training_rows: int) -> tuple[int, tuple[str, ...]]:
    """A k that the training rows can serve, and a note if that is not the k asked for."""
    if k <= training_rows:
        return k, ()
    return training_rows, (f"k was lowered from {k} to {training_rows}, the number of training rows.",)


class Model:
    """Answers queries for many values of k from one search.

    Wherever `values` is None, the queries are the training rows, each answered without its own vote.
    `ks` must rise; a k above the number of rows acts as that number.
    """

    def __init__(self, training: Dataset, settings: Settings, space: Space | None = None) -> None:
        self.training, self.settings = training, settings
        self.space = space or fit_space(training, settings)
        self.index = Index(self.space.place(training.values), settings.metric, self.space.mismatch)
        self._target = training.target.astype(
            np.float64 if training.classes is None else np.int32, copy=False
        )

    @cached_property
    def _ballots(self) -> Ballots:
        classes = len(self.training.classes or ())
        pairs, counts = np.unique(
            self.index.point_of_row * np.int64(classes) + self._target, return_counts=True
        )
        points, labels = np.divmod(pairs, classes)
        starts = np.concatenate([[0], np.cumsum(np.bincount(points))])
        sizes = np.bincount(self._target, minlength=classes)
        return Ballots(starts.astype(np.int32), labels.astype(np.int32), counts.astype(np.int32), sizes)

    @cached_property
    def _sums(self) -> np.ndarray:
        # Added from small to large, so that rounding is the same for any row order.
        order = np.argsort(self._target)
        return np.bincount(self.index.point_of_row[order], self._target[order])

    def predict(
        self, values: np.ndarray | None, ks: Sequence[int], progress: Progress = no_progress
    ) -> Answers:
        answers = Answers.blank(len(self.training if values is None else values), len(ks), self._target.dtype)

        def keep(queries: np.ndarray, block: Answers, shares: np.ndarray) -> None:
            for whole, part in zip(answers, block, strict=True):
                whole[queries] = part

        self.stream(values, ks, keep, progress)
        return answers

    def vote_shares(self, values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The winners (queries,), and each class's share of the vote (queries, classes)."""
        winners = np.empty(len(values), np.int32)
        all_shares = np.empty((len(values), len(self._ballots.class_sizes)))

        def keep(queries: np.ndarray, block: Answers, shares: np.ndarray) -> None:
            winners[queries], all_shares[queries] = block.predicted[:, 0], shares

        self.stream(values, [k], keep, with_shares=True)
        return winners, all_shares

    def stream(
        self,
        values: np.ndarray | None,
        ks: Sequence[int],
        consume: Callable[[np.ndarray, Answers, np.ndarray], object],
        progress: Progress = no_progress,
        with_shares: bool = False,
    ) -> None:
        """Call `consume(queries, answers, shares)` for block after block, on several threads at once."""
        rising = np.array(ks, dtype=np.int64)
        if not len(rising) or rising[0] < 1 or (np.diff(rising) < 0).any():
            raise ValueError(f"ks must be 1 or more and in rising order, not {rising.tolist()}")

        def vote(found: Neighbours) -> None:
            consume(found.queries, *self.vote(found, rising, values is None, with_shares))

        rows = len(self.training)
        if values is not None:
            self.index.search(self.space.place(values), min(int(rising[-1]), rows), vote, progress)
        elif rows > 1:
            self.index.search_own_rows(min(int(rising[-1]) + 1, rows), vote, progress)
        else:
            raise InputError("Leave-one-out needs at least 2 rows.")

    def vote(
        self, found: Neighbours, ks: np.ndarray, own_rows: bool = False, with_shares: bool = False
    ) -> tuple[Answers, np.ndarray]:
        """The answers for a block of neighbours, and on request every class's share at the last k."""
        count = len(found.queries)
        if own_rows:
            left_out = LeftOut(self.index.point_of_row[found.queries], self._target[found.queries])
        else:
            left_out = LeftOut(np.full(count, NOBODY, np.int32), np.zeros(count, self._target.dtype))
        answers = Answers.blank(count, len(ks), self._target.dtype)
        shares = np.zeros((count, len(self.training.classes or ()) if with_shares else 0))
        rows_at, by_distance = self.index.counts, self.settings.weights == "distance"
        if self.training.classes is None:
            voting.average(found, rows_at, self._sums, left_out, ks, by_distance, answers)
        else:
            balanced = self.settings.balanced
            voting.classify(
                found, rows_at, self._ballots, left_out, ks, by_distance, balanced, answers, shares
            )
        return answers, shares

    def neighbours(self, query: np.ndarray, k: int) -> Neighbours:
        """One query's neighbours, which serve every k up to this one."""
        blocks: list[Neighbours] = []
        self.index.search(self.space.place(query[None]), min(k, len(self.training)), blocks.append)
        return blocks[0]

    def voters(self, found: Neighbours, k: int, own_row: int | None = None) -> Voters:
        """Who among one query's `neighbours` votes at this k. `own_row` is the query itself, left out."""
        own_point = NOBODY if own_row is None else int(self.index.point_of_row[own_row])
        end = np.empty(1, np.int64)
        first = voting.find_voters(found, 0, self.index.counts, own_point, np.array([k], np.int64), end)
        points = found.points[first : end[0]]
        starts, rows_by_point = self._rows_by_point
        counts = self.index.counts[points]
        within_point = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = rows_by_point[np.repeat(starts[points], counts) + within_point]
        others = rows != own_row
        return Voters(rows[others], np.repeat(found.distances[first : end[0]], counts)[others])

    def spread_rows(self, most: int) -> np.ndarray:
        """Up to `most` training rows, evenly spread over the points: the same values for any row order."""
        return self._rows_by_point[1][
            np.linspace(0, len(self.training) - 1, min(most, len(self.training)), dtype=int)
        ]

    @cached_property
    def _rows_by_point(self) -> tuple[np.ndarray, np.ndarray]:
        return np.cumsum(self.index.counts) - self.index.counts, np.argsort(
            self.index.point_of_row, kind="stable"
        )
