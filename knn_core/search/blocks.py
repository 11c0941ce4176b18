"""Many columns: a scan in short numbers, whose known error decides which points get a float64 check."""

from itertools import pairwise

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search.choice import NARROW
from knn_core.search.exact import Space
from knn_core.search.frame import CLIP, EPSILON, UNDERFLOW, Frame
from knn_core.search.grouping import group_in_space
from knn_core.search.lanes import kernel
from knn_core.search.rows import Rows
from knn_core.search.scan import scan
from knn_core.search.shortlist import Candidates, Margin
from knn_core.search.tiles import CODES, GAPS, PAIRS, PRODUCTS, SQUARES, WIDTH, Encoded, lay_out

LEADING = 12  # the columns that order the points and bound the blocks
_FIRST_STAGE = 12  # words
_LENGTH = 32_000  # of a row in int16, so that the product of two fits an int32
_FEWEST_PAIRED = 6
_BLUR = 0.02  # of the distance to a near point: the most that rounding to int16 may add to a limit


class BlockScan:
    def __init__(self, space: Space, rotate: bool) -> None:
        self._space, (points, mismatch, _), squared = space, space, space.squared
        self._frame = frame = Frame(points, mismatch, rotate)
        width, codes, power = points.columns, frame.nominal_count, 2 if squared else 1
        self._leading = min(width, LEADING) if frame.is_steep or width <= 2 * LEADING else 0
        self._is_in_order = not self._leading or (width <= NARROW and not frame.is_rotated)

        rounding = 0.51 * (width - codes) ** 0.5 / _LENGTH  # of a row in int16, as a share of its length
        self._is_paired = (
            squared and width - codes >= _FEWEST_PAIRED and 4 * rounding < _BLUR * frame.nearness()
        )
        self._words = codes + (width - codes + 1) // 2 if self._is_paired else width
        self._stages = _stages(
            frame, self._words, PAIRS if self._is_paired else PRODUCTS if squared else GAPS
        )
        self._error = 2 * frame.error + 1.05 * rounding * self._is_paired
        self._sum_error = (width + 2 * len(self._stages) + 8) * EPSILON
        # A clipped query has a slack, and a clipped point a score, above this ceiling.
        self._margin = Margin(squared, 1 + 2 * self._error + 6 * self._sum_error, (CLIP * EPSILON) ** power)

        costs = np.maximum(frame.mismatch, UNDERFLOW / width) ** power * (np.arange(width) < codes)
        order = self._order(points)
        self._blocks = lay_out(
            lambda part: self._encode(frame.place(points, order[part])),
            order,
            self._leading,
            costs,
            self._stages,
        )

    def _order(self, rows: Rows) -> np.ndarray:
        """One that keeps near rows together."""
        if self._is_in_order or len(rows) <= WIDTH:
            return np.arange(len(rows), dtype=np.int32)
        leading = np.empty((len(rows), self._leading))
        run_in_slices(
            lambda part: np.copyto(leading[part], self._frame.place(rows, part, self._leading)), *rows.shape
        )
        return group_in_space(leading, self._frame.mismatch[: self._leading]).order

    def _encode(self, placed: np.ndarray) -> Encoded:
        count, stages = len(placed), self._stages
        if not self._is_paired:
            terms = np.square(placed) if self._space.squared else abs(placed)
            return Encoded(
                placed, placed, np.add.reduceat(terms, stages[:, 0], axis=1), np.ones(count, np.float32)
            )
        words, codes = np.zeros((count, self._words), np.float32), self._frame.nominal_count
        words[:, :codes] = placed[:, :codes]
        encoded = Encoded(
            placed, words, np.zeros((count, len(stages)), np.float32), np.empty(count, np.float32)
        )
        _round_to_pairs(placed, codes, stages, words.view(np.int16), encoded.norms, encoded.units)
        return encoded

    def arrange(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The queries are placed task by task, which takes no more time and far less memory."""
        return queries[:, :0], self._order(Rows(queries, queries.shape[1])).astype(np.int64)

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        blocks, squared = self._blocks, self._space.squared
        encoded = self._encode(self._frame.place(Rows(queries, queries.shape[1]), slice(None)))
        sizes = encoded.norms[:, blocks.stages[:, 2] != CODES].sum(axis=1, dtype=np.float64)
        # A point is no longer than the query plus their distance, so the query's length bounds both errors.
        slacks = np.zeros((len(queries), 2))
        slacks[:, 0] = 4 * self._error * (np.sqrt(sizes) if squared else sizes) + 3 * UNDERFLOW
        if squared and crowded and not self._is_paired:
            # A crowd may come from the blur of products, so these queries are scored by their gaps.
            stages = blocks.stages.copy()
            stages[stages[:, 2] == PRODUCTS, 2] = SQUARES
            blocks = blocks._replace(stages=stages)
        elif squared:
            slacks[:, 1] = 9 * self._sum_error * sizes
        return self._space.measure(queries, scan(blocks, self._margin, encoded, slacks, k, room))


def _stages(frame: Frame, words: int, kind: int) -> np.ndarray:
    """Runs of words, after each of which a tile may be given up: short at first, where that is likely."""
    cuts, step = {0, frame.nominal_count, words}, _FIRST_STAGE
    while frame.is_steep and frame.nominal_count + step * 1.5 < words:
        cuts.add(frame.nominal_count + step)
        step += max(_FIRST_STAGE, step // 2)
    return np.array(
        [
            (start, stop, CODES if start < frame.nominal_count else kind)
            for start, stop in pairwise(sorted(cuts))
        ]
    )


@kernel(fastmath={"reassoc", "contract"})
def _round_to_pairs(placed: A, codes: int, stages: A, halves: A, norms: A, units: A) -> None:
    """Each row's numbers as int16, in a unit of its own; and each stage's sum of their squares."""
    for row in range(len(placed)):
        numbers, rounded = placed[row, codes:], halves[row, 2 * codes :]
        square = np.float32(0)
        for column in range(len(numbers)):
            square += numbers[column] * numbers[column]
        unit = units[row] = np.float32(max(np.sqrt(square), UNDERFLOW / 16) / _LENGTH)
        per_unit = np.float32(1) / unit
        for column in range(len(numbers)):
            rounded[column] = np.int32(np.rint(numbers[column] * per_unit))
        for stage in range(codes > 0, len(stages)):
            part, total = halves[row, 2 * stages[stage, 0] : 2 * stages[stage, 1]], np.int32(0)
            for column in range(len(part)):
                total = np.int32(total + np.int32(part[column]) * np.int32(part[column]))
            norms[row, stage] = np.float64(total) * unit * unit
