"""The sparse search against a plain oracle."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from knn_core.search.sparse import Directions, SparseIndex, normalise

METRICS = ("cosine", "euclidean", "manhattan")


def oracle(rows, query, metric):
    rows, query = rows.astype(np.longdouble), query.astype(np.longdouble)
    if metric != "cosine":
        return np.linalg.norm(rows - query, 2 if metric == "euclidean" else 1, axis=1).astype(float)
    lengths, own = np.linalg.norm(rows, axis=1, keepdims=True), np.linalg.norm(query)
    apart = ((rows / np.where(lengths > 0, lengths, 1) - query / (own or 1)) ** 2).sum(axis=1) / 2
    return np.where((lengths[:, 0] > 0) & (own > 0), np.where(apart < 1e-30, 0, apart), 1).astype(float)


def voters(index, queries, k):
    """For each query, every row that votes and its distance."""
    blocks, found = [], {}
    if queries is None:
        index.search_own_rows(k, blocks.append)
    else:
        index.search(queries, k, blocks.append)
    for block in blocks:
        for query, start, stop in zip(block.queries, block.starts, block.stops, strict=True):
            assert (np.diff(block.distances[start:stop]) >= 0).all()
            of_point = np.full(len(index.counts), np.nan)
            of_point[block.points[start:stop]] = block.distances[start:stop]
            found[query] = of_point[index.point_of_row]
    return [found[query] for query in range(len(found))]


def assert_same(found, distances, k):
    expected = np.where(distances <= np.sort(distances)[k - 1] * (1 + 1e-9), distances, np.nan)
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-28)


def table(random, kind):
    shape = random.choice([2, 9, 70, 600]) + 12, random.choice([1, 5, 40, 200])
    filled = random.random(shape) < random.random(shape[1]) ** random.choice([1, 8, 60])
    values = {
        "sets": np.ones(shape),
        "counts": random.integers(-2, 4, shape),
        "reals": random.normal(size=shape),
        "far from the origin": random.integers(0, 4, shape),
    }[kind] * filled.astype(float)
    values[:, 0] += 1e9 * (kind == "far from the origin")
    values[random.integers(len(values), size=4)] = values[0]
    return values[12:], values[:12]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["sets", "counts", "reals", "far from the origin"])
def test_equal_to_the_oracle(metric, kind):
    if (metric, kind) == ("cosine", "far from the origin"):
        kind = "counts"  # angles of 1e-9 are not known to ten digits
    for seed in range(15):
        random = np.random.default_rng(seed)
        rows, queries = table(random, kind)
        index, k = SparseIndex(sparse.coo_array(rows), metric), min(random.choice([1, 3, 10, 50]), len(rows))
        for found, query in zip(voters(index, sparse.csc_matrix(queries), k), queries, strict=True):
            assert_same(found, oracle(rows, query, metric), k)
        for found, query in zip(voters(index, None, k), rows[:3], strict=False):
            assert_same(found, oracle(rows, query, metric), k)


@pytest.mark.parametrize("metric", METRICS)
def test_row_order_changes_nothing(metric):
    random = np.random.default_rng(1)
    rows, order = (
        (random.random((3000, 60)) < 0.05) * random.integers(1, 3, (3000, 60)),
        random.permutation(3000),
    )
    one, other = (SparseIndex(sparse.csr_array(each), metric) for each in (rows, rows[order]))
    assert (one.point_of_row[order] == other.point_of_row).all()
    for first, second in zip(voters(one, rows[:20], 7), voters(other, rows[:20], 7), strict=True):
        np.testing.assert_array_equal(first[order], second)
    assert_same(voters(one, rows[:1], 7)[0], oracle(rows, rows[0], metric), 7)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_vector_counts_as_one_column_beside_dense_ones(metric):
    random = np.random.default_rng(2)
    terms = (random.random((300, 30)) < 0.1).astype(float)
    dense = np.column_stack([random.integers(0, 5, 300) / 4, random.integers(0, 3, 300)])
    rows = Directions(normalise(sparse.csr_array(terms)), 1, dense)
    for query, found in enumerate(voters(SparseIndex(rows, metric, np.array([0.0, 1.0])), rows, 5)):
        power = 2 if metric == "euclidean" else 1
        gaps = abs(dense[:, 0] - dense[query, 0]) ** power + (dense[:, 1] != dense[query, 1])
        assert_same(found, (gaps + oracle(terms, terms[query], "cosine")) ** (1 / power), 5)


def test_a_zero_vector_is_at_1_from_everything():
    rows = sparse.vstack([sparse.eye_array(5000), sparse.csr_array((1, 5000))])
    index = SparseIndex(rows, "cosine")
    assert (voters(index, sparse.csr_array((2, 5000)), 3)[1] == 1).all()
    assert (SparseIndex(sparse.csr_array((4, 3)), "cosine").nearest_rows(None, 3)[0] == 1).all()


def test_input_is_taken_in_any_form_and_left_alone():
    # Unsorted, with a column twice and a stored zero: the first two rows are both (3, 0, 1).
    rows = sparse.csr_matrix(([1, 1, 0, 2, 3, 1, 5], [2, 0, 1, 0, 0, 2, 1], [0, 4, 6, 7]), dtype=np.int8)
    index = pickle.loads(pickle.dumps(SparseIndex(rows, "manhattan")))
    distances, nearest = index.nearest_rows(None, 2)
    assert distances.tolist() == [[0, 9], [0, 9], [9, 9]]
    assert nearest.tolist() == [[1, 2], [0, 2], [0, 1]]
    assert rows.indices.tolist() == [2, 0, 1, 0, 0, 2, 1]


def test_cosine_takes_any_size_of_number():
    rows = sparse.csr_array([[1e300, 3e300], [1e-300, 0], [0, 0]])
    distances, _ = SparseIndex(rows, "cosine").nearest_rows(np.array([[2.0, 0]]), 3)
    np.testing.assert_allclose(distances, [[0, 1 - 0.1**0.5, 1]])


def test_bad_input_is_refused():
    index = SparseIndex(sparse.eye_array(3), "euclidean")
    for queries, k, reason in [
        (np.eye(4), 1, "3 columns"),
        (np.eye(3), 4, "from 1 to 3"),
        (np.eye(3) * np.nan, 1, "finite"),
        (np.eye(3) * 1e200, 1, "finite"),
    ]:
        with pytest.raises(ValueError, match=reason):
            index.nearest_rows(queries, k)
