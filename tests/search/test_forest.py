import numpy as np
import pytest

from knn_core.search import forest
from knn_core.search.forest import FLOOR, ForestIndex, Placed
from knn_core.settings import TOLERANCE

TREES, LEAVES = 6, 8


def place(values):
    """The first two columns are coordinates, and each other one names a leaf."""
    leaves = values[:, 2:] + LEAVES * np.arange(TREES)
    return Placed(np.nan_to_num(values[:, :2]), np.ascontiguousarray(leaves.T, np.int32))


@pytest.mark.parametrize("seed", range(12))
def test_the_neighbours_are_those_of_a_plain_search(seed, monkeypatch):
    monkeypatch.setattr(forest, "QUERIES_HELD", 23)
    monkeypatch.setattr(forest, "QUERIES_PER_TASK", 5)
    random = np.random.default_rng(seed)
    values = np.hstack(
        [random.integers(0, (2, 40)[seed % 2], (150, 2)) / 7, random.integers(0, LEAVES, (150, TREES))]
    )
    values[::9, 0] = np.nan
    rows, queries = (
        values[random.integers(0, 100, (4, 300, 300)[seed % 3])],
        values[random.integers(90, 150, 60)],
    )
    leaf_weights, weight = 1 / random.integers(1, 4, TREES * LEAVES), 10.0 ** random.integers(-2, 2)
    index, k, blocks = (
        ForestIndex(rows, place, leaf_weights, weight),
        random.integers(1, len(rows) // 4 + 1),
        [],
    )
    index.search(queries, k, blocks.append)

    assert sorted(np.concatenate([block.queries for block in blocks])) == list(range(len(queries)))
    theirs, own = place(rows), place(queries)
    for block in blocks:
        for query, start, stop in zip(*block[:3], strict=True):
            leaves = own.leaves[:, query]
            share = np.average(theirs.leaves == leaves[:, None], 0, leaf_weights[leaves])
            squares = ((theirs.coordinates - own.coordinates[query]) ** 2).sum(axis=1)
            distances = np.sqrt(squares + weight * np.log((1 + FLOOR) / (share.round(14) + FLOOR)))
            near = distances <= np.sort(distances)[k - 1] * (1 + TOLERANCE)
            points = block.points[start:stop]
            assert set(points) == set(index.point_of_row[near])
            assert block.distances[start:stop].repeat(index.counts[points]) == pytest.approx(
                np.sort(distances[near])
            )


def test_rows_that_are_placed_alike_are_one_point():
    rows = np.zeros((50, 2 + TREES))
    rows[:, 2] = np.linspace(0, 1.9, 50)  # two leaves
    index, blocks = ForestIndex(rows, place, np.ones(TREES * LEAVES), 1.0), []
    index.search(rows[:1], 30, blocks.append)
    assert index.counts[blocks[0].points].tolist() == [26, 24]
