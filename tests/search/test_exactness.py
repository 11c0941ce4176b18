"""Every method, forced, against a plain brute-force oracle."""

import math

import numpy as np
import pytest

from knn_core.search import Index
from knn_core.settings import METRICS, TOLERANCE


def neighbours_of(index, queries, k):
    """{query: (points, distances)}, where None stands for the index's own rows."""
    found = []

    def keep(block):
        for query, start, stop in zip(block.queries, block.starts, block.stops, strict=True):
            found.append((query, (block.points[start:stop], block.distances[start:stop])))

    index.search_own_rows(k, keep) if queries is None else index.search(queries, k, keep)
    assert sorted(query for query, _ in found) == list(
        range(len(index.point_of_row if queries is None else queries))
    )
    return dict(found)


def true_distances(rows, query, metric, mismatch):
    gaps = abs(rows.astype(float) - query.astype(float))
    if mismatch is not None:
        gaps = np.where(mismatch > 0, (gaps > 0) * mismatch, gaps)
    return np.hypot.reduce(gaps, axis=1) if metric == "euclidean" else gaps.sum(axis=1)


def assert_exact(rows, queries, k, metric, mismatch=None, method=None):
    index = Index(rows, metric, mismatch, method)
    for query, (points, distances) in neighbours_of(index, queries, k).items():
        truth = true_distances(rows, (rows if queries is None else queries)[query], metric, mismatch)
        voters = truth <= np.sort(truth)[k - 1] * (1 + TOLERANCE)
        assert sorted(points) == sorted(set(index.point_of_row[voters]))
        of_point = np.empty(len(index.counts))
        of_point[index.point_of_row] = truth
        assert (abs(distances - of_point[points]) <= 1e-12 * distances).all()
        assert (np.lexsort((points, distances)) == np.arange(len(points))).all()


def with_outliers(rng, shape):
    values = rng.normal(size=shape)
    wild = rng.random(shape) < 0.03 / shape[1]
    return np.where(wild, values * 10.0 ** rng.integers(5, 300, shape), values)


DATA = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(0, 3, shape) / 10,
    "duplicates": lambda rng, shape: rng.normal(size=(10, shape[1]))[rng.integers(0, 10, shape[0])],
    "large offset": lambda rng, shape: 1.7e9 + rng.integers(0, 9, shape),
    "far clusters": lambda rng, shape: (
        rng.normal(size=shape) + 10.0 ** rng.choice([0, 4, 6, 9], (shape[0], 1))
    ),
    "low rank": lambda rng, shape: rng.integers(0, 9, (shape[0], 3)) @ rng.normal(size=(3, shape[1])),
    "below float32": lambda rng, shape: rng.integers(0, 2, (shape[0], 1)) + rng.normal(size=shape) * 1e-7,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-200,
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e200,
    "every size": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-300, 300, (shape[0], 1)),
    "uneven columns": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-6, 6, shape[1]),
    "outliers": with_outliers,
    "sparse": lambda rng, shape: (rng.random(shape) < 2 / shape[1]) * 3.0,
}
SETUPS = [
    (method, metric, columns)
    for method, widths in {
        "tree": (1, 3, 16),
        "blocks": (2, 13, 70),
        "rotated blocks": (5, 70, 150),
        "plain": (20,),
    }.items()
    for metric in METRICS
    for columns in widths
    if (method, metric) != ("rotated blocks", "manhattan") or columns == 5
]


@pytest.mark.parametrize(("method", "metric", "columns"), SETUPS)
@pytest.mark.parametrize("kind", DATA)
def test_numeric_data(kind, method, metric, columns):
    rng = np.random.default_rng([columns, len(kind)])
    for count, k in ((1, 1), (33, 33), (700, 1), (900, 7), (500, 200)):
        values = DATA[kind](rng, (count + 30, columns))
        assert_exact(values[:count], values[-35:], k, metric, method=method)


@pytest.mark.parametrize(("method", "metric", "columns"), SETUPS)
@pytest.mark.parametrize("nominal_share", [0.4, 1])
def test_nominal_columns_with_unseen_codes(nominal_share, method, metric, columns):
    rng = np.random.default_rng(columns)
    for costs in ([1.0], [0.3, 1, 7], [1e-60, 1e60]):
        mismatch = (rng.random(columns) < nominal_share) * rng.choice(costs, columns)
        codes = rng.integers(0, rng.choice([2, 4, 3000], columns), (900, columns))
        values = np.where(mismatch > 0, codes, rng.random(codes.shape).round(1) * rng.random(columns) ** 4)
        values[-10:, mismatch.argmax()] = -1
        assert_exact(values[:-70], values[-80:], 5, metric, mismatch, method)


@pytest.mark.parametrize(("method", "columns"), [("tree", 3), ("blocks", 40), ("plain", 15), (None, 40)])
@pytest.mark.parametrize("nominal", [0, 2])
def test_cosine(method, columns, nominal):
    rng = np.random.default_rng(columns)
    values = rng.integers(-2, 3, (400, columns)) * rng.choice([0, 1, 1, 3, 2.0**-700, 2.0**700], (400, 1))
    values[300:, nominal:] = 7 * values[:100, nominal:]
    values[:, :nominal], mismatch = rng.integers(0, 3, (400, nominal)), 0.5 * (np.arange(columns) < nominal)
    numbers = values[:, nominal:]
    units = numbers / np.hypot.reduce(abs(numbers), axis=1, keepdims=True).clip(1e-300)
    truth = 1 - units @ units.T + 0.5 * (values[:, None, :nominal] != values[:, :nominal]).sum(axis=2)

    index = Index(values[30:], "cosine", mismatch, method)
    for queries, their_truth in (values[:60], truth[:60, 30:]), (None, truth[30:, 30:]):
        for query, (points, distances) in neighbours_of(index, queries, 4).items():
            of_point = np.empty(len(index.counts))
            of_point[index.point_of_row] = own = their_truth[query]
            assert set(points) == set(index.point_of_row[own <= np.sort(own)[3] + 1e-12])
            np.testing.assert_allclose(distances, of_point[points], atol=1e-14)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("columns", [17, 64, 992, 1024])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float64])
def test_bits(metric, columns, dtype):
    rng = np.random.default_rng(columns)
    for density, k in ((0.5, 1), (2 / columns, 20), (0.9, 200)):
        values = (rng.random((320, columns)) < density).astype(dtype)
        assert_exact(values[:300], values[-25:], k, metric, method="bits")


@pytest.mark.parametrize(
    ("method", "columns"), [("tree", 3), ("blocks", 20), ("rotated blocks", 20), ("bits", 20)]
)
def test_own_rows(method, columns):
    rows = np.random.default_rng(0).random((700, columns)) ** 8
    assert_exact(rows.round(0 if method == "bits" else 1), None, 6, "euclidean", method=method)


@pytest.mark.parametrize("method", ["tree", "blocks", "rotated blocks"])
def test_thousands_of_points_that_all_tie(method):
    angles = np.linspace(0, math.tau, 9000, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(9000)])
    assert_exact(
        circle, np.array([[0, 0, 0], [0, 0, 2], [1, 1, 1], [0, 0, -1.0]]), 3, "euclidean", method=method
    )


@pytest.mark.parametrize("method", ["tree", "blocks"])
@pytest.mark.parametrize("metric", METRICS)
def test_queries_far_outside_the_rows(method, metric):
    rng = np.random.default_rng(0)
    queries = rng.normal(size=(60, 4)) * 10.0 ** np.arange(0, 300, 5)[:, None]
    assert_exact(rng.normal(size=(500, 4)), queries, 3, metric, method=method)


@pytest.mark.parametrize("columns", [3, 40])
@pytest.mark.parametrize("row_type", [bool, np.uint8, np.float32, np.int64])
@pytest.mark.parametrize("query_type", [bool, np.uint8, np.float32, np.float64])
def test_any_types_and_layouts(columns, row_type, query_type):
    rng = np.random.default_rng(0)
    rows = np.asfortranarray((rng.random((200, columns)) * 4 // 1.1).astype(row_type))
    queries = (rng.random((40, 2 * columns)) * 4 // 1.1 * 1.1).astype(query_type)[::-2, ::2]
    rows.flags.writeable = queries.flags.writeable = False
    assert_exact(rows, queries, 4, "euclidean")
