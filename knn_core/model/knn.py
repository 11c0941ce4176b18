"""kNN on points as they are given: one search, and the vote at many values of k."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.model import voting
from knn_core.model.voting import NOBODY, Answers, Ballots, LeftOut
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import Neighbours, Searchable
from knn_core.settings import Settings

WEIGHTINGS = {
    "uniform": voting.UNIFORM,
    "distance": voting.BY_DISTANCE,
    "similarity": voting.BY_SIMILARITY,
    "gaussian": voting.GAUSSIAN,
}


class Voters(NamedTuple):
    """The training rows that vote for one query, nearest first."""

    rows: np.ndarray
    distances: np.ndarray


class Poll(NamedTuple):
    """What to ask of the voters."""

    ks: Sequence[int]  # rising; a k above the number of rows acts as that number
    positive: int = NOBODY  # the class whose risk is wanted
    with_shares: bool = False  # every class's share at the last k
    left_out: np.ndarray | None = None  # (queries,) a training row that may not vote for each


class KNN:
    """Wherever `points` is None, the queries are the training rows, each answered without its own vote."""

    def __init__(self, index: Searchable, training: Dataset, settings: Settings) -> None:
        self.index, self.settings, self._rows = index, settings, len(training)
        self._classes = len(training.classes or ())
        self._target = training.target.astype(np.int32 if self._classes else np.float64, copy=False)

    @cached_property
    def _ballots(self) -> Ballots:
        pairs, counts = np.unique(
            self.index.point_of_row * np.int64(self._classes) + self._target, return_counts=True
        )
        points, labels = np.divmod(pairs, self._classes)
        starts = np.concatenate([[0], np.cumsum(np.bincount(points))])
        sizes = np.bincount(self._target, minlength=self._classes)
        return Ballots(starts.astype(np.int32), labels.astype(np.int32), counts.astype(np.int32), sizes)

    @cached_property
    def _sums(self) -> np.ndarray:
        # Added from small to large, so that rounding is the same for any row order.
        order = np.argsort(self._target)
        return np.bincount(self.index.point_of_row[order], self._target[order])

    def _blank(self, queries: int, poll: Poll) -> tuple[Answers, np.ndarray]:
        answers = Answers.blank(queries, len(poll.ks), self._target.dtype, poll.positive != NOBODY)
        return answers, np.zeros((queries, self._classes if poll.with_shares else 0))

    def predict(
        self, points: Any, poll: Poll, progress: Progress = no_progress
    ) -> tuple[Answers, np.ndarray]:
        """The answers, and the shares (queries, classes), which have no columns unless asked for."""
        answers, shares = self._blank(self._rows if points is None else points.shape[0], poll)

        def keep(queries: np.ndarray, block: Answers, its_shares: np.ndarray) -> None:
            for whole, part in zip((*answers, shares), (*block, its_shares), strict=True):
                if whole.size:
                    whole[queries] = part

        self.stream(points, poll, keep, progress)
        return answers, shares

    def stream(
        self,
        points: Any,
        poll: Poll,
        consume: Callable[[np.ndarray, Answers, np.ndarray], object],
        progress: Progress = no_progress,
    ) -> None:
        """Call `consume(queries, answers, shares)` for block after block, on several threads at once."""
        if not len(poll.ks) or poll.ks[0] < 1 or (np.diff(poll.ks) < 0).any():
            raise ValueError(f"ks must be 1 or more and in rising order, not {list(poll.ks)}")
        if points is None:
            poll = poll._replace(left_out=np.arange(self._rows))
        if poll.left_out is not None and self._rows < 2:
            raise InputError("Leave-one-out needs at least 2 rows.")

        def vote(found: Neighbours) -> None:
            consume(found.queries, *self.vote(found, poll))

        k = min(int(poll.ks[-1]) + (poll.left_out is not None), self._rows)
        if points is None:
            self.index.search_own_rows(k, vote, progress)
        else:
            self.index.search(points, k, vote, progress)

    def vote(self, found: Neighbours, poll: Poll) -> tuple[Answers, np.ndarray]:
        """As `predict`, for a block of neighbours."""
        count, ks = len(found.queries), np.array(poll.ks, np.int64)
        if poll.left_out is None:
            left_out = LeftOut(np.full(count, NOBODY, np.int32), np.zeros(count, self._target.dtype))
        else:
            own_rows = poll.left_out[found.queries]
            left_out = LeftOut(self.index.point_of_row[own_rows], self._target[own_rows])
        answers, shares = self._blank(count, poll)
        rows_at, weighting = self.index.counts, WEIGHTINGS[self.settings.weights]
        if self._classes:
            rules = weighting, self.settings.balanced, poll.positive
            voting.classify(found, rows_at, self._ballots, left_out, ks, *rules, answers, shares)
        else:
            voting.average(found, rows_at, self._sums, left_out, ks, weighting, answers)
        return answers, shares

    def voters(self, point: Any, k: int, own_row: int | None = None) -> Voters:
        """Who votes for one query, (1, axes), at this k. `own_row` is the query itself, left out."""
        blocks: list[Neighbours] = []
        self.index.search(point, min(k + (own_row is not None), self._rows), blocks.append)
        found, end = blocks[0], np.empty(1, np.int64)
        own_point = NOBODY if own_row is None else int(self.index.point_of_row[own_row])
        first = voting.find_voters(found, 0, self.index.counts, own_point, np.array([k], np.int64), end)
        points = found.points[first : end[0]]
        starts, rows_by_point = self._rows_by_point
        counts = self.index.counts[points]
        within_point = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = rows_by_point[np.repeat(starts[points], counts) + within_point]
        others = rows != own_row
        return Voters(rows[others], np.repeat(found.distances[first : end[0]], counts)[others])

    def spread_rows(self, most: int) -> np.ndarray:
        """Up to `most` training rows, evenly spread over the points: the same points for any row order."""
        return self._rows_by_point[1][np.linspace(0, self._rows - 1, min(most, self._rows), dtype=int)]

    @cached_property
    def _rows_by_point(self) -> tuple[np.ndarray, np.ndarray]:
        counts = self.index.counts
        return np.cumsum(counts) - counts, np.argsort(self.index.point_of_row, kind="stable")
