"""kNN on points as they are given: one search, and the vote at many values of k."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.model import voting
from knn_core.model.electorate import Electorate, resolve_pools
from knn_core.model.voting import NOBODY, Answers, LeftOut
from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import Index, Neighbours, Searchable
from knn_core.search.grouping import stretches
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


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _row_by_row(found: Neighbours) -> tuple[Neighbours, np.ndarray]:
    """The result of a glance with its entries as the points, and the one row at each."""
    return found._replace(points=np.arange(len(found.points), dtype=np.int32)), np.ones_like(found.points)


def _span_of_voters(found: Neighbours, rows_at: np.ndarray, k: int, own_point: int) -> slice:
    end = np.empty(1, np.int64)
    return slice(voting.find_voters(found, 0, rows_at, own_point, np.array([k], np.int64), end), end[0])


class KNN:
    """Wherever `points` is None, the queries are the training rows, each answered without its own vote."""

    def __init__(self, index: Searchable, training: Dataset, settings: Settings) -> None:
        self.index, self.settings, self._rows = index, settings, len(training)
        self._classes = len(training.classes or ())
        self._target = training.target.astype(np.int32 if self._classes else np.float64, copy=False)

    def prepare(self) -> None:
        """Do the set-up now. Otherwise it is put off until the queries are many enough to pay for it."""
        _ = self._electorate
        if isinstance(self.index, Index):
            self.index.prepare()

    @lazy
    def _class_sizes(self) -> np.ndarray | None:
        return np.bincount(self._target, minlength=self._classes) if self._classes else None

    @lazy
    def _electorate(self) -> Electorate:
        return Electorate.of(self.index.point_of_row, self.index.counts, self._target, self._class_sizes)

    @lazy
    def _with_pools(self) -> tuple[Electorate, np.ndarray]:
        """The electorate of the points and then the pools, and each point's pool."""
        assert isinstance(self.index, Index)
        points, pool_of_point = self.index.point_of_row, self.index.pool_of_point
        places = np.concatenate([points, len(pool_of_point) + pool_of_point[points]])
        rows_at = np.bincount(places).astype(np.int32)
        return Electorate.of(places, rows_at, np.tile(self._target, 2), self._class_sizes), pool_of_point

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

        k = min(int(poll.ks[-1]) + (poll.left_out is not None), self._rows)
        if poll.left_out is None and (found := self._glance(points, k, self._counts_whole_votes)):
            consume(found.queries, *self._vote_rows(found, poll))
            progress(1.0)
        else:
            self.search(points, k, lambda found: consume(found.queries, *self.vote(found, poll)), progress)

    @property
    def _counts_whole_votes(self) -> bool:
        return bool(self._classes) and self.settings.weights == "uniform" and not self.settings.balanced

    def _glance(self, points: Any, k: int, in_any_order: bool) -> Neighbours | None:
        """A few queries' nearest rows, if no set-up is needed: only that puts equally near rows in order."""
        found = self.index.glance(points, k) if isinstance(self.index, Index) else None
        return found if found and (in_any_order or not found.has_ties) else None

    def search(
        self, points: Any, k: int, consume: Callable[[Neighbours], object], progress: Progress = no_progress
    ) -> None:
        """As the index's search, but blocks are only for `vote`: a crowd of ties may come as one entry."""
        _ = self._electorate  # once, before the threads want it
        options: Any = {}
        if isinstance(self.index, Index) and self.index.has_pools(k):
            _, options = self._with_pools, {"ties": "pooled"}
        if points is None:
            self.index.search_own_rows(k, consume, progress, **options)
        else:
            self.index.search(points, k, consume, progress, **options)

    def vote(self, found: Neighbours, poll: Poll) -> tuple[Answers, np.ndarray]:
        """As `predict`, for a block of neighbours."""
        own_rows = None if poll.left_out is None else poll.left_out[found.queries]
        if 2 * np.count_nonzero(found.starts[1:] == found.starts[:-1]) < len(found.starts):
            return self._vote_each(found, poll, own_rows)
        # Equal queries share a list, and need one vote; or one for each kind of row that is left out.
        kinds = found.starts
        if own_rows is not None:
            for part in self.index.point_of_row[own_rows], self._target[own_rows]:
                kinds = _numbered(kinds) * len(kinds) + _numbered(part)
        _, firsts, kind_of_query = np.unique(kinds, return_index=True, return_inverse=True)
        once = Neighbours(found.queries[firsts], found.starts[firsts], found.stops[firsts], *found[3:])
        answers, shares = self._vote_each(once, poll, None if own_rows is None else own_rows[firsts])
        return Answers._make(array.take(kind_of_query, 0) for array in answers), shares.take(kind_of_query, 0)

    def _vote_each(
        self, found: Neighbours, poll: Poll, own_rows: np.ndarray | None
    ) -> tuple[Answers, np.ndarray]:
        electorate = self._electorate
        own_points = None if own_rows is None else self.index.point_of_row[own_rows]
        if found.points.max() >= len(electorate.rows_at):
            found, electorate, own_points = resolve_pools(found, *self._with_pools, own_points)
        left_out = None if own_points is None else LeftOut(own_points, self._target[own_rows])
        return self._count(found, electorate, poll, left_out)

    def _vote_rows(self, found: Neighbours, poll: Poll) -> tuple[Answers, np.ndarray]:
        entries, rows_at = _row_by_row(found)
        electorate = Electorate.of(entries.points, rows_at, self._target[found.points], self._class_sizes)
        return self._count(entries, electorate, poll, None)

    def _count(
        self, found: Neighbours, electorate: Electorate, poll: Poll, left_out: LeftOut | None
    ) -> tuple[Answers, np.ndarray]:
        count, ks = len(found.queries), np.array(poll.ks, np.int64)
        left_out = left_out or LeftOut(np.full(count, NOBODY, np.int32), np.zeros(count, self._target.dtype))
        answers, shares = self._blank(count, poll)
        (rows_at, ballots, sum_at), weighting = electorate, WEIGHTINGS[self.settings.weights]
        if ballots is None:
            voting.average(found, rows_at, sum_at, left_out, ks, weighting, answers)
        else:
            rules = weighting, self.settings.balanced, poll.positive
            voting.classify(found, rows_at, ballots, left_out, ks, *rules, answers, shares)
        return answers, shares

    def voters(self, point: Any, k: int, own_row: int | None = None) -> Voters:
        """Who votes for one query, (1, axes), at this k. `own_row` is the query itself, left out."""
        return self.inquire(point, k, own_row, [])[0]

    def inquire(
        self, point: Any, k: int, own_row: int | None, polls: Sequence[Poll]
    ) -> tuple[Voters, list[tuple[Answers, np.ndarray]]]:
        """`voters`, and from the same search what `predict` gives for each poll, with `own_row` left out."""
        most = min(max([k, *(int(poll.ks[-1]) for poll in polls)]) + (own_row is not None), self._rows)
        if own_row is None and (found := self._glance(point, most, in_any_order=False)):
            near = _span_of_voters(*_row_by_row(found), k, NOBODY)
            voters = Voters(found.points[near].astype(np.int64), found.distances[near])
            return voters, [self._vote_rows(found, poll) for poll in polls]
        blocks: list[Neighbours] = []
        self.index.search(point, most, blocks.append)
        left_out = None if own_row is None else np.array([own_row])
        votes = [self.vote(blocks[0], poll._replace(left_out=left_out)) for poll in polls]
        return self._voters_among(blocks[0], k, own_row), votes

    def _voters_among(self, found: Neighbours, k: int, own_row: int | None) -> Voters:
        own_point = NOBODY if own_row is None else int(self.index.point_of_row[own_row])
        near = _span_of_voters(found, self.index.counts, k, own_point)
        points = found.points[near]
        starts, rows_by_point = self._rows_by_point
        counts = self.index.counts[points]
        rows = rows_by_point[stretches(starts[points], counts)]
        others = rows != own_row
        return Voters(rows[others], np.repeat(found.distances[near], counts)[others])

    def spread_rows(self, most: int) -> np.ndarray:
        """Up to `most` training rows, evenly spread over the points: the same points for any row order."""
        return self._rows_by_point[1][np.linspace(0, self._rows - 1, min(most, self._rows), dtype=int)]

    @lazy
    def _rows_by_point(self) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(self.index, Index):
            return self.index.groups.bounds, self.index.groups.order
        counts = self.index.counts
        return np.cumsum(counts) - counts, np.argsort(self.index.point_of_row, kind="stable")
