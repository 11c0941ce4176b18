"""A distance that forgives local warping: the image distortion model.

Each small patch of the query's edges is matched with the best patch near the same place in an example. A
loop that sits a little lower, or a tail that bends a little more, then costs little; a stroke that the
example lacks still costs in full.

A patch's cost is a whole number that float32 holds exactly, so the order of the sums cannot change it.
"""

import numpy as np

from knn_core.digits.bitmaps import SIDE
from knn_core.digits.shapes import DIRECTIONS, VIEWS, edge_features
from knn_core.runtime.compiling import compiled

GRID = 16
MAP_SHAPE = (GRID, DIRECTIONS, GRID)
REACH = 2  # cells that a patch of 3x3 cells may move, each way
_STIFFNESS = 1 / 32  # a patch costs this share more for each squared cell that it moves
_LEVELS = 1_000  # of an edge's strength, in a map of length 1; handwriting stays under 255
_PATCH = 9
# A plane of one direction is stored flat, with a blank border, so that a move is an offset.
_ROW = GRID + 2 * REACH
_CELLS = (GRID + 2) * _ROW  # the grid, and a row above and below for the patches
_FIRST = REACH * _ROW + REACH
_PLANE = _CELLS + 2 * _FIRST


def edge_maps(bits: np.ndarray) -> np.ndarray:
    """(bitmaps, 16, 8, 16) uint8, from packed bitmaps: the edges of the upright view, on a fine grid."""
    edges = edge_features(np.unpackbits(bits, axis=1).reshape(-1, SIDE, SIDE), VIEWS[:1], GRID)
    return np.rint(edges * _LEVELS).clip(max=255).astype(np.uint8).reshape(-1, *MAP_SHAPE)


def warped_squares(queries: np.ndarray, examples: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(pairs,) The squared distance for each (query, example) in `pairs`, which are places among the maps."""
    squares = np.empty(len(pairs))
    _compare(queries, examples, pairs, squares)
    return squares / (_PATCH * _LEVELS**2)


@compiled
def _compare(queries: np.ndarray, examples: np.ndarray, pairs: np.ndarray, squares: np.ndarray) -> None:
    query, example = np.zeros((DIRECTIONS, _PLANE), np.float32), np.zeros((DIRECTIONS, _PLANE), np.float32)
    cells, best = np.empty(_CELLS + 2, np.float32), np.empty(GRID * _ROW, np.float32)
    columns = np.empty(GRID * _ROW + 2, np.float32)
    for pair in range(len(pairs)):
        if pair == 0 or pairs[pair, 0] != pairs[pair - 1, 0]:
            _spread(queries[pairs[pair, 0]], query)
        _spread(examples[pairs[pair, 1]], example)
        best.fill(np.inf)
        for down in range(-REACH, REACH + 1):
            for across in range(-REACH, REACH + 1):
                _cell_costs(query, example, np.uint64(_FIRST + down * _ROW + across), cells)
                _keep_cheaper(cells, np.float32(1 + _STIFFNESS * (down**2 + across**2)), columns, best)
        total = 0.0
        for row in range(GRID):
            for column in range(GRID):
                total += best[row * _ROW + column]
        squares[pair] = total


@compiled
def _spread(edges: np.ndarray, planes: np.ndarray) -> None:
    for row in range(GRID):
        for direction in range(DIRECTIONS):
            for column in range(GRID):
                planes[direction, _FIRST + (row + 1) * _ROW + 1 + column] = edges[row, direction, column]


@compiled
def _cell_costs(query: np.ndarray, example: np.ndarray, start: np.uint64, cells: np.ndarray) -> None:
    """The squared difference at each cell, with the example moved. Unsigned places let the loop vectorise."""
    for cell in range(_CELLS):
        total = np.float32(0)
        for direction in range(DIRECTIONS):
            difference = query[direction, _FIRST + cell] - example[direction, start + np.uint64(cell)]
            total += difference * difference
        cells[cell] = total


@compiled
def _keep_cheaper(cells: np.ndarray, price: np.float32, columns: np.ndarray, best: np.ndarray) -> None:
    """Add up each patch of cells, and keep its cost if no other move has done better."""
    for cell in range(GRID * _ROW):
        columns[cell] = cells[cell] + cells[cell + _ROW] + cells[cell + 2 * _ROW]
    for cell in range(GRID * _ROW - 2):
        best[cell] = min(best[cell], price * (columns[cell] + columns[cell + 1] + columns[cell + 2]))
