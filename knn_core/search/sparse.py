"""Exact neighbours among sparse rows, such as texts, one-hot columns or the sets of an item's choosers."""

from __future__ import annotations  # scipy.sparse is slow to load, and so waits for its first use

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy import ndarray as A

from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import sparse_scan
from knn_core.search.grouping import Groups, group_by_hash, read_only, scramble
from knn_core.search.job import Consumer, Job
from knn_core.search.lanes import bits_of, kernel
from knn_core.search.searchable import nearest_rows
from knn_core.search.shortlist import Candidates, empty_candidates
from knn_core.search.sparse_scan import Postings, Rows, Rule, frozen

# The squared distance between two vectors of this length is 1 - their cosine.
COSINE_LENGTH = 0.5**0.5
LARGEST = 1e140  # sums of squares stay finite
_SECONDS_PER_STEP, _SECONDS_PER_QUERY = 1e-9, 2e-6


class Directions(NamedTuple):
    """Rows of vectors side by side, each compared by cosine, and beside them dense columns.

    A vector adds its weight times 1 - cosine to the sum of the dense columns' gaps, or of their squares.
    """

    vectors: (
        scipy.sparse.csr_array
    )  # with rising columns; each is 0, or COSINE_LENGTH × the root of its weight long
    weight: float  # of all vectors in a row together
    dense: A  # (rows, dense columns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.vectors.shape


class SparseIndex:
    """As `Index`, for any scipy matrix or for `Directions`. Every cosine with a zero vector is 0."""

    point_of_row: A  # (rows,) int32
    counts: A  # (points,) int32: the rows at each point

    def __init__(self, rows: Any, metric: str, mismatch: A | None = None) -> None:
        """`mismatch` is as for `Index`, and belongs to the dense columns of `Directions`."""
        self._metric, self._width = metric, rows.shape[1]
        squared, are_directions = metric != "manhattan", isinstance(rows, Directions)
        mismatch = np.zeros(rows.dense.shape[1] if are_directions else 0) if mismatch is None else mismatch
        self._rule = Rule(mismatch, squared or are_directions, squared, metric == "euclidean")
        self._rows = self._standardise(rows)
        self._groups = _group(self._rows)
        self.counts = np.diff(self._groups.bounds).astype(np.int32)
        self.point_of_row = self._groups.group_of_row()
        self._postings = Postings.of(self._rows, read_only(self._groups.firsts()), self._width)

    def search(self, queries: Any, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        """Hand each block's neighbours to `consume`, maybe on several threads at once. 1 <= k <= rows."""
        if len(queries.shape) != 2 or queries.shape[1] != self._width:
            raise ValueError(f"Queries must have {self._width} columns, but their shape is {queries.shape}.")
        if queries.shape[0]:
            rows = self._standardise(queries)
            self._search_groups(rows, _group(rows), k, consume, progress)

    def search_own_rows(self, k: int, consume: Consumer, progress: Progress = no_progress) -> None:
        """As `search`, with the training rows as the queries."""
        self._search_groups(self._rows, self._groups, k, consume, progress)

    def nearest_rows(self, queries: Any, k: int) -> tuple[A, A]:
        """(distances, rows), exactly k per query. With None, each training row's nearest other rows."""
        return nearest_rows(self, self._groups, queries, k)

    def _standardise(self, given: Any) -> Rows:
        if not isinstance(given, Directions):
            matrix = _canonical(given, np.inf if self._metric == "cosine" else LARGEST)
            if self._metric != "cosine":
                parts = matrix.data**2 if self._rule.sparse_squared else abs(matrix.data)
                sizes = scipy.sparse.csr_array((parts, matrix.indices, matrix.indptr), matrix.shape).sum(
                    axis=1
                )
                return _rows(matrix, sizes, np.empty((len(sizes), 0)))
            given = Directions(normalise(matrix), 1, np.empty((matrix.shape[0], 0)))
        if given.dense.shape[1] != len(self._rule.mismatch):
            raise ValueError(f"There must be {len(self._rule.mismatch)} dense columns.")
        return _rows(given.vectors, np.full(given.shape[0], given.weight / 2), given.dense)

    def _search_groups(
        self, rows: Rows, groups: Groups, k: int, consume: Consumer, progress: Progress
    ) -> None:
        if not 1 <= k <= len(self.point_of_row):
            raise ValueError(f"k must be from 1 to {len(self.point_of_row)}, not {k}.")
        scan = _Scan(frozen(self._rows), frozen(self._postings), frozen(self._rule), rows)
        job = Job(scan, read_only(self.counts), groups.firsts(), groups, int(k), consume)
        job.run(_SECONDS_PER_QUERY + _SECONDS_PER_STEP * scan.steps_per_query, progress)


@dataclass
class _Scan:
    """The `Searcher` of one job, whose queries are row numbers in `queries`."""

    training: Rows
    postings: Postings
    rule: Rule
    queries: Rows

    def __post_init__(self) -> None:
        self.queries = frozen(self.queries)

    @property
    def steps_per_query(self) -> float:
        count, points, columns = len(self.queries.sizes), len(self.postings.sizes), self.queries.columns
        sample = columns[:: len(columns) // 1000 + 1]
        rare = self.postings.starts[sample + 1] - self.postings.starts[sample]
        steps = np.where(self.postings.slots[sample] < 0, rare, points * sparse_scan.COMMON_SHARE)
        return (
            points * (1 + len(self.rule.mismatch)) / 2
            + steps.sum() / (len(sample) or 1) * len(columns) / count
        )

    def arrange(self, queries: A) -> tuple[A, A]:
        return queries, np.arange(len(queries))

    def propose(self, queries: A, placed: A, k: int, room: int, crowded: bool) -> Candidates:
        found, work = empty_candidates(len(queries), room), self.postings.work_space(len(queries))
        sparse_scan.propose(
            self.training, self.postings, self.rule, self.queries, queries, k, room, work, found
        )
        return found


def _canonical(given: Any, largest: float) -> scipy.sparse.csr_array:
    """A float64 copy with rising columns, each at most once, and no stored zero."""
    # Going by way of columns sorts the rows in a third of the time that sorting them takes.
    matrix = scipy.sparse.csr_array(scipy.sparse.csc_array(given), dtype=np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not -largest < matrix.data.min(initial=0) <= matrix.data.max(initial=0) < largest:
        raise ValueError(f"Every value must be finite, and but for cosine, below {LARGEST:g}.")
    return matrix


def _rows(matrix: scipy.sparse.csr_array, sizes: A, dense: A) -> Rows:
    starts, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    return frozen(Rows(starts, columns, matrix.data, sizes, dense.T.astype(np.float64)))


def normalise(matrix: scipy.sparse.csr_array, length: float = COSINE_LENGTH) -> scipy.sparse.csr_array:
    """Bring each row to this length, in place. A row of zeros stays so."""
    _normalise(matrix.indptr.astype(np.int64), matrix.data, length)
    return matrix


@kernel
def _normalise(starts: A, values: A, length: float) -> None:
    for row in range(len(starts) - 1):
        own, largest, total = values[starts[row] : starts[row + 1]], 0.0, 0.0
        for value in own:
            largest = max(largest, abs(value))
        # Dividing first makes a row's multiples equal to the last bit, and lets no square overflow.
        for value in own:
            total += (value / largest) ** 2
        factor = length / np.sqrt(total)
        for entry in range(len(own) if largest else 0):
            own[entry] = own[entry] / largest * factor


def _group(rows: Rows) -> Groups:
    """Rows are equal if their dense columns are, and a 128-bit hash of their sparse ones."""
    hashes = np.empty((len(rows.sizes), 2), np.uint64)
    _hash(rows, hashes)
    return group_by_hash(np.hstack([hashes.view(np.uint32), rows.dense.T]))


@kernel
def _hash(rows: Rows, hashes: A) -> None:
    for row in range(len(hashes)):
        first = second = np.uint64(0)
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column, bits = (
                scramble(np.uint64(rows.columns[entry] + 1)),
                bits_of(np.float64(rows.values[entry])),
            )
            first += scramble(scramble(scramble(bits) + column))
            second += scramble(scramble(scramble(scramble(column)) ^ bits))
        hashes[row, 0], hashes[row, 1] = first, second
