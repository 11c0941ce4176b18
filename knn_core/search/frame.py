"""Coordinates in which float32 is at its best: centred, of ordinary size, and the telling columns first."""

import math

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.parallel import run_in_slices
from knn_core.search.grouping import read_only
from knn_core.search.lanes import kernel

EPSILON = 2.0**-24  # float32's relative rounding error
CLIP = 1e15  # sums of products of such coordinates stay finite
_SAMPLE = 64
_ROTATION_SAMPLE = 2048
_FITTED_AXES = 96
_CHUNK_CELLS = 1 << 19


def sample_of(points: np.ndarray, size: int) -> np.ndarray:
    return points[:: -(-len(points) // size)]


def middle_of(values: np.ndarray) -> np.ndarray:
    """Each column's upper median, which unlike a mean can neither overflow nor follow an outlier."""
    return np.sort(values, axis=0)[len(values) // 2]


def unit_of(points: np.ndarray, mismatch: np.ndarray) -> float:
    """A power of two near the usual gap between two points."""
    halves = sample_of(points, 16) / np.float64(2)
    gaps = np.where(mismatch > 0, mismatch, abs(halves - halves[::-1])).max(axis=1)
    return 2.0 ** min(max(math.frexp(middle_of(gaps))[1], -1000), 1000)


class Frame:
    """Maps rows to float32. Nominal columns come first and keep their codes; the others follow by spread."""

    def __init__(self, points: np.ndarray, mismatch: np.ndarray, rotate: bool) -> None:
        """`rotate` allows turning the numeric columns onto their principal axes, if they are correlated."""
        nominal, unit = mismatch > 0, unit_of(points, mismatch)
        self.nominal_count = int(nominal.sum())
        self._centre = np.where(nominal, np.float64(0), middle_of(sample_of(points, _SAMPLE)))
        self._scale = np.where(nominal, 1, 1 / unit)
        self._columns = np.argsort(~nominal, kind="stable")
        self._axes: np.ndarray | None = None
        self.error = 2 * EPSILON  # of a placed row, as a share of its length

        sample = self._numeric_sample(points, _SAMPLE)
        spreads = np.square(sample).sum(axis=0)
        self.is_rotated = rotate and _is_correlated(sample)
        # Whether the first columns tell so much that a scan can often stop after them.
        self.is_steep = self.is_rotated or np.sort(spreads)[len(spreads) // 2 :].sum() > 0.7 * spreads.sum()
        if self.is_rotated:
            self._axes = _principal_axes(self._numeric_sample(points, _ROTATION_SAMPLE))
            self.error += EPSILON  # the rotation is done in float64, and rounded once more
        elif self.is_steep:
            self._columns[self.nominal_count :] = self._columns[self.nominal_count :][np.argsort(-spreads)]
        self.mismatch = np.minimum(mismatch[self._columns], CLIP * unit) / unit

    def _numeric_sample(self, points: np.ndarray, size: int) -> np.ndarray:
        """Placed rows, with outliers tamed. They only guide the speed of a search, never its result."""
        return self.place(sample_of(points, size))[:, self.nominal_count :].clip(-8, 8)

    def place(self, rows: np.ndarray) -> np.ndarray:
        placed = np.empty(rows.shape, np.float32)
        rows, frame = read_only(rows), (self._columns, self._centre, self._scale)
        run_in_slices(lambda part: _shift(rows[part], *frame, placed[part]), *rows.shape)
        if self._axes is not None:
            # BLAS has threads of its own, so this is not handed to the pool.
            step = _CHUNK_CELLS // rows.shape[1] + 1
            for first in range(0, len(rows), step):
                numeric = placed[first : first + step, self.nominal_count :]
                numeric[:] = numeric @ self._axes
        return placed


def _is_correlated(sample: np.ndarray) -> bool:
    """Whether rows point in far fewer directions than there are columns, told from their mutual products."""
    products = np.square(sample @ sample.T)
    own = products.trace()
    return bool((products.sum() - own) * sample.shape[1] > 2.5 * own * len(sample))


def _principal_axes(sample: np.ndarray) -> np.ndarray:
    """A rotation whose first columns are close to the sample's widest directions, the widest first."""
    scatter = (sample.T @ sample).astype(np.float64)
    wide = np.linalg.qr(scatter @ (scatter @ sample[:: len(sample) // _FITTED_AXES + 1].T))[0]
    ranked = wide @ np.linalg.eigh(wide.T @ scatter @ wide)[1][:, ::-1]
    return np.linalg.qr(ranked, mode="complete")[0]


@kernel
def _shift(rows: A, columns: A, centre: A, scale: A, placed: A) -> None:
    for row in range(len(rows)):
        for place in range(len(columns)):
            column = np.uint64(columns[place])
            placed[row, place] = min(max((rows[row, column] - centre[column]) * scale[column], -CLIP), CLIP)
