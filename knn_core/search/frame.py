"""Coordinates in which float32 is at its best: centred, of ordinary size, and the telling columns first."""

import math

import numpy as np
from numpy import ndarray as A

from knn_core.runtime.blas import single_threaded_products
from knn_core.search.lanes import kernel
from knn_core.search.rows import Rows

EPSILON = 2.0**-24  # float32's relative rounding error
CLIP = 1e15  # sums of products of such coordinates stay finite
UNDERFLOW = 1e-15  # the square of a smaller gap may vanish
_SAMPLE = 64
_ROTATION_SAMPLE = 2048
_FITTED_AXES = 96


def sample_of(points: Rows, size: int) -> np.ndarray:
    return points[:: -(-len(points) // size)]


def middle_of(values: np.ndarray) -> np.ndarray:
    """Each column's upper median, which unlike a mean can neither overflow nor follow an outlier."""
    return np.sort(values, axis=0)[len(values) // 2]


def unit_of(points: Rows, mismatch: np.ndarray) -> float:
    """A power of two near the usual gap between two points."""
    halves = sample_of(points, 16) / np.float64(2)
    gaps = np.where(mismatch > 0, mismatch, abs(halves - halves[::-1])).max(axis=1)
    return 2.0 ** min(max(math.frexp(middle_of(gaps))[1], -1000), 1000)


class Frame:
    """Maps rows to float32. Nominal columns come first and keep their codes; the others follow by spread."""

    def __init__(self, points: Rows, mismatch: np.ndarray, rotate: bool) -> None:
        """`rotate` allows turning the numeric columns onto their principal axes, if they are correlated."""
        nominal, unit = mismatch > 0, unit_of(points, mismatch)
        self.nominal_count = int(nominal.sum())
        self._centre = np.where(nominal, np.float64(0), middle_of(sample_of(points, _SAMPLE)))
        self._scale = np.where(nominal, 1, 1 / unit)
        self._columns = np.argsort(~nominal, kind="stable")
        self._axes: np.ndarray | None = None
        self.error = 2 * EPSILON  # of a placed row, as a share of its length

        self._sample = self._numeric_sample(points, _SAMPLE)
        sample = self._sample.clip(-8, 8)  # with outliers tamed
        spreads = np.square(sample).sum(axis=0)
        self.is_rotated = rotate and _is_correlated(sample)
        # Whether the first columns tell so much that a scan can often stop after them.
        self.is_steep = self.is_rotated or np.sort(spreads)[len(spreads) // 2 :].sum() > 0.7 * spreads.sum()
        if self.is_rotated:
            self._axes = _principal_axes(self._numeric_sample(points, _ROTATION_SAMPLE).clip(-8, 8))
            self.error += EPSILON  # the rotation is done in float64, and rounded once more
        elif self.is_steep:
            self._columns[self.nominal_count :] = self._columns[self.nominal_count :][np.argsort(-spreads)]
        self.mismatch = np.minimum(mismatch[self._columns], CLIP * unit) / unit

    def _numeric_sample(self, points: Rows, size: int) -> np.ndarray:
        """Samples only guide the speed of a search, never its result."""
        return self.place(points, slice(None, None, -(-len(points) // size)))[:, self.nominal_count :]

    def nearness(self) -> float:
        """How near a sampled point's nearest fellow is, as a share of its length, where that is small."""
        products = np.matmul(self._sample, self._sample.T, dtype=np.float64)
        squares = products.diagonal().copy()
        np.fill_diagonal(products, -np.inf)
        gaps = (squares - 2 * products).min(axis=1) + squares
        return float(np.sqrt(max(np.sort(gaps / (squares + UNDERFLOW))[len(gaps) // 4], 0)))

    def place(self, rows: Rows, which: slice | np.ndarray, columns: int | None = None) -> np.ndarray:
        """`rows[which]` in this frame, or in its first `columns`."""
        values, places = rows.locate(which)
        placed, codes = np.empty((len(places), rows.columns), np.float32), self.nominal_count
        _shift(values, places, self._columns, self._centre, self._scale, placed)
        if self._axes is not None:
            with single_threaded_products():  # this runs on the pool's threads
                axes = self._axes[:, : None if columns is None else max(columns - codes, 0)]
                placed[:, codes : codes + axes.shape[1]] = placed[:, codes:] @ axes
        return placed[:, :columns]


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
def _shift(rows: A, places: A, columns: A, centre: A, scale: A, placed: A) -> None:
    is_in_order = True
    for place in range(len(columns)):
        is_in_order &= columns[place] == place
    for row in range(len(places)):
        values, line = rows[places[row]], placed[row]
        for place in range(len(columns)):
            # LLVM makes a loop for each case, and works on several columns at once in the first.
            column = np.uint64(place if is_in_order else columns[place])
            line[place] = min(max((values[column] - centre[column]) * scale[column], -CLIP), CLIP)
