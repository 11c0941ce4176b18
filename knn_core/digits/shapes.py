"""The shape of a digit: which way its edges run, and where, once its place, size and slant are gone.

The kernels are plain loops with no matrix library, so a bitmap gives the very same numbers in any batch.
"""

from functools import cache

import numpy as np

from knn_core.digits.bitmaps import SIDE
from knn_core.runtime.compiling import compiled
from knn_core.runtime.parallel import Progress, no_progress, run_tasks
from knn_core.runtime.paths import DATA

PROJECTION_FILE = DATA / "digit_shapes.npz"
SHAPE_AXES = 128
GRID = 8
DIRECTIONS = 8
# A digit is looked at twice, as (share of its slant removed, how far it is stretched towards a square).
# The first view makes different hands alike; the second remembers that a 1 is narrow and a 7 leans.
VIEWS = np.array([(1.0, 1.0), (0.5, 0.0)])
_SPAN = 4.2  # a view is this many standard deviations of the ink wide
_BLOCK = 128
_POOLING_REACH = 2  # cells; farther off, an edge would count for next to nothing


def shape_features(bitmaps: np.ndarray, progress: Progress = no_progress) -> np.ndarray:
    """(digits, 128) float32 of unit length, from (digits, 32, 32) bitmaps."""
    centre, axes = _projection()
    shapes = np.zeros((len(bitmaps), axes.shape[1]), np.float32)

    def fill(first: int) -> None:
        block = slice(first, first + _BLOCK)
        _project(edge_features(bitmaps[block]) - centre, axes, shapes[block])
        shapes[block] /= np.linalg.norm(shapes[block], axis=1, keepdims=True)

    run_tasks(fill, range(0, len(bitmaps), _BLOCK), progress)
    return shapes


def edge_features(bitmaps: np.ndarray, views: np.ndarray = VIEWS, grid: int = GRID) -> np.ndarray:
    """(digits, views * grid * 8 * grid) float32 of length 1: the edges by row, direction and column."""
    padded = np.zeros((len(bitmaps), SIDE + 3, SIDE + 3), np.float32)
    padded[:, 1 : SIDE + 1, 1 : SIDE + 1] = bitmaps
    edges = np.zeros((len(bitmaps), len(views), grid, DIRECTIONS * grid), np.float32)
    view, by_row = np.empty((SIDE + 2, SIDE + 2), np.float32), np.empty(DIRECTIONS * grid, np.float32)
    _describe(padded, views, _pooling(grid), view, by_row, edges)
    # Square roots of shares: a faint edge counts for more, and every view has the same length.
    edges /= np.maximum(edges.sum(axis=(2, 3), keepdims=True) * np.float32(len(views)), 1)
    return np.sqrt(edges, out=edges).reshape(len(bitmaps), len(views) * grid * DIRECTIONS * grid)


@cache
def _pooling(grid: int) -> np.ndarray:
    """(32, grid): how much each row or column of a view counts towards each cell."""
    offsets = (np.arange(SIDE)[:, None] + 0.5) * grid / SIDE - np.arange(grid) - 0.5
    return np.exp(-2 * offsets**2).astype(np.float32)


@cache
def _projection() -> tuple[np.ndarray, np.ndarray]:
    """The edge features' mean, and the axes along which digits differ most and look-alikes least."""
    with np.load(PROJECTION_FILE) as stored:
        return stored["centre"].astype(np.float32), np.ascontiguousarray(stored["axes"], np.float32)


@compiled
def _describe(
    padded: np.ndarray,
    views: np.ndarray,
    pooling: np.ndarray,
    view: np.ndarray,
    by_row: np.ndarray,
    edges: np.ndarray,
) -> None:
    for digit in range(len(padded)):
        moments = _moments(padded[digit])
        for number in range(len(views)):
            _straighten(padded[digit], moments, views[number, 0], views[number, 1], view)
            _soften(view)
            _pool_edges(view, pooling, by_row, edges[digit, number])


@compiled
def _moments(image: np.ndarray) -> tuple[float, float, float, float, float]:
    """The ink's centre (x, y), its variances along x and y, and their covariance."""
    ink = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0
    for y in range(1, SIDE + 1):
        for x in range(1, SIDE + 1):
            on = int(image[y, x] > 0)
            ink += on
            sum_x += on * x
            sum_y += on * y
            sum_xx += on * x * x
            sum_yy += on * y * y
            sum_xy += on * x * y
    ink = max(ink, 1)
    mid_x, mid_y = sum_x / ink, sum_y / ink
    own = 1 / 12  # the variance inside one pixel, which keeps a hairline from having no width
    xx, yy = sum_xx / ink - mid_x * mid_x + own, sum_yy / ink - mid_y * mid_y + own
    return mid_x, mid_y, xx, yy, sum_xy / ink - mid_x * mid_y


@compiled
def _straighten(
    image: np.ndarray,
    moments: tuple[float, float, float, float, float],
    unslant: float,
    stretch: float,
    view: np.ndarray,
) -> None:
    """Fill `view` with the image centred, sheared upright and scaled."""
    mid_x, mid_y, xx, yy, xy = moments
    shear = unslant * min(1.0, max(-1.0, xy / yy))
    width, height = np.sqrt(xx - 2 * shear * xy + shear * shear * yy), np.sqrt(yy)
    longer = max(width, height)
    step_x = _SPAN / SIDE * longer * (width / longer) ** stretch
    step_y = _SPAN / SIDE * longer * (height / longer) ** stretch
    middle, last = (SIDE + 1) / 2, SIDE + 1.0
    for row in range(SIDE + 2):
        down = (row - middle) * step_y
        y = min(max(mid_y + down, 0.0), last)
        upper, lower, drop = image[int(y)], image[int(y) + 1], y - int(y)
        for column in range(SIDE + 2):
            x = min(max(mid_x + (column - middle) * step_x + shear * down, 0.0), last)
            left = int(x)
            on_left = upper[left] + drop * (lower[left] - upper[left])
            on_right = upper[left + 1] + drop * (lower[left + 1] - upper[left + 1])
            view[row, column] = on_left + (x - left) * (on_right - on_left)


@compiled
def _soften(view: np.ndarray) -> None:
    """Blur in place by 1-2-1 both ways, so that the pixels' stair steps do not count as edges."""
    quarter = np.float32(0.25)
    for y in range(SIDE + 1):
        for x in range(SIDE + 1):
            view[y, x] = quarter * (view[y, x] + view[y, x + 1] + view[y + 1, x] + view[y + 1, x + 1])
    for y in range(SIDE + 1, 0, -1):
        for x in range(SIDE + 1, 0, -1):
            view[y, x] = quarter * (view[y, x] + view[y, x - 1] + view[y - 1, x] + view[y - 1, x - 1])


@compiled
def _pool_edges(view: np.ndarray, pooling: np.ndarray, by_row: np.ndarray, edges: np.ndarray) -> None:
    """Share each Sobel gradient between its two nearest directions, and add it to the cells around it."""
    grid = pooling.shape[1]
    for y in range(SIDE):
        up, mid, low = view[y], view[y + 1], view[y + 2]
        for slot in range(DIRECTIONS * grid):
            by_row[slot] = 0
        for x in range(SIDE):
            across = up[x + 2] - up[x] + 2 * (mid[x + 2] - mid[x]) + low[x + 2] - low[x]
            down = low[x] - up[x] + 2 * (low[x + 1] - up[x + 1]) + low[x + 2] - up[x + 2]
            if across == 0 and down == 0:
                continue
            axis = int(across > 0) if abs(across) > abs(down) else 2 + int(down > 0)
            diagonal = 4 + int(across > 0) + 2 * int(down > 0)
            on_axis = np.float32(abs(abs(across) - abs(down)))
            on_diagonal = np.float32(min(abs(across), abs(down)) * 2**0.5)
            for cell in _cells_near(x, grid):
                by_row[axis * grid + cell] += on_axis * pooling[x, cell]
                by_row[diagonal * grid + cell] += on_diagonal * pooling[x, cell]
        for cell in _cells_near(y, grid):
            weight = pooling[y, cell]
            for slot in range(DIRECTIONS * grid):
                edges[cell, slot] += weight * by_row[slot]


@compiled
def _cells_near(pixel: int, grid: int) -> range:
    own = pixel * grid // SIDE
    return range(max(own - _POOLING_REACH, 0), min(own + _POOLING_REACH + 1, grid))


@compiled
def _project(edges: np.ndarray, axes: np.ndarray, shapes: np.ndarray) -> None:
    for digit in range(len(edges)):
        for feature in range(len(axes)):
            amount = edges[digit, feature]
            for axis in range(axes.shape[1]):
                shapes[digit, axis] += amount * axes[feature, axis]
