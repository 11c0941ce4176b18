"""The index's promises beyond exactness."""

import os
import pickle
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from knn_core.search import Index, estimated_seconds, job
from knn_core.search.choice import pick_method
from knn_core.search.shortlist import UNTRIED

KINDS = {
    "narrow": lambda rng, count: rng.integers(0, 6, (count, 3)) / 7,
    "middling": lambda rng, count: rng.integers(0, 2, (count, 10)) / 7,
    "wide": lambda rng, count: (
        rng.normal(size=(300, 4)).round()[rng.integers(0, 300, count)].repeat(8, axis=1)
    ),
    "bits": lambda rng, count: rng.random((count, 40)) < 0.05,
}


@pytest.fixture(params=KINDS)
def rows(request):
    return KINDS[request.param](np.random.default_rng(0), 1500)


def test_equal_rows_and_no_others_share_a_point(rows):
    index = Index(rows, "euclidean")
    _, group_of_row = np.unique(rows, axis=0, return_inverse=True)
    pairs = set(zip(group_of_row, index.point_of_row, strict=True))
    assert len(pairs) == len(index.counts) == group_of_row.max() + 1 < len(rows)
    assert index.counts.tolist() == np.bincount(index.point_of_row).tolist()


@pytest.mark.parametrize("columns", [1, 30])
def test_only_equal_values_merge_however_near_or_far_the_rest(columns):
    values = [
        0.0,
        -0.0,
        5e-324,
        1e-323,
        -1.7e308,
        1.7e308,
        1.0,
        np.nextafter(1, 2),
        *2.0 ** np.arange(1, 1000),
    ]
    index = Index(np.array(values)[:, None].repeat(columns, axis=1), "euclidean")
    assert index.point_of_row[0] == index.point_of_row[1]
    assert len(index.counts) == len(values) - 1


def test_numbering_ignores_the_order_of_the_rows(rows):
    order = np.random.default_rng(1).permutation(len(rows))
    np.testing.assert_array_equal(
        Index(rows[order], "euclidean").point_of_row, Index(rows, "euclidean").point_of_row[order]
    )


@pytest.mark.parametrize("own", [False, True])
def test_nearest_rows_break_ties_by_point_then_row(rows, own):
    index, queries = Index(rows, "manhattan"), rows if own else rows[::-9]
    distances, found = index.nearest_rows(None if own else queries, 12)
    for query in range(0, len(queries), 7):
        truth = abs(rows - queries[query].astype(float)).sum(axis=1)
        if own:
            truth[query] = np.inf
        np.testing.assert_allclose(distances[query], np.sort(truth)[:12], rtol=1e-12)
        np.testing.assert_allclose(distances[query], truth[found[query]], rtol=1e-12)
        keys = list(zip(distances[query], index.point_of_row[found[query]], found[query], strict=True))
        assert keys == sorted(set(keys))


def test_methods_agree_to_the_last_bit():
    rng = np.random.default_rng(0)
    rows = (
        rng.integers(0, 4, (2000, 3)) @ rng.integers(0, 3, (3, 9)) / 10 + rng.integers(0, 2, (2000, 9)) / 10
    )
    tree, *others = (
        Index(rows, "euclidean", method=name).nearest_rows(None, 9)
        for name in ("tree", "blocks", "rotated blocks")
    )
    for other in others:
        np.testing.assert_array_equal(other, tree)


@pytest.mark.parametrize("columns", [1, 100])
def test_timestamps_keep_their_differences(columns):
    rows, query = np.zeros((2, columns)), np.zeros((1, columns))
    rows[:, 0], query[:, 0] = (1700000003, 1700000001), 1700000000
    distances, found = Index(rows, "euclidean").nearest_rows(query, 2)
    assert (distances.tolist(), found.tolist()) == ([[1, 3]], [[1, 0]])


@pytest.mark.parametrize("method", ["tree", "blocks"])
def test_a_distance_past_the_largest_number_is_infinite(method):
    rows = np.array([[1.5e308], [-1.5e308], [1e308]])
    distances, found = Index(rows, "euclidean", method=method).nearest_rows(rows[:1], 3)
    assert (distances.tolist(), found.tolist()) == ([[0, 0.5e308, np.inf]], [[0, 2, 1]])


def test_bits_cannot_be_forced_on_other_data():
    with pytest.raises(ValueError, match="0/1"):
        Index(np.eye(20), "euclidean", method="bits").nearest_rows(np.eye(20) / 2, 1)


def test_no_queries(rows):
    assert Index(rows, "euclidean").nearest_rows(rows[:0], 3)[1].shape == (0, 3)


def test_without_columns_every_row_is_at_distance_zero():
    distances, found = Index(np.empty((5, 0)), "euclidean").nearest_rows(np.empty((2, 0)), 2)
    assert (distances.tolist(), found.tolist()) == ([[0, 0]] * 2, [[0, 1]] * 2)


@pytest.mark.parametrize(
    ("queries", "k", "message"),
    [
        (np.ones((1, 2)), 1, "3 columns"),
        (np.eye(3), 0, "from 1 to 3"),
        (np.eye(3), 4, "from 1 to 3"),
        (None, 3, "from 1 to 3"),
    ],
)
def test_impossible_searches_are_refused(queries, k, message):
    with pytest.raises(ValueError, match=message):
        Index(np.eye(3), "euclidean").nearest_rows(queries, k)


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(columns, bad):
    good = np.random.default_rng(0).random((50, columns))
    spoilt = good.copy()
    spoilt[20:30, 1] = bad
    with pytest.raises(ValueError, match="finite"):
        Index(spoilt, "euclidean")
    with pytest.raises(ValueError, match="finite"):
        Index(good, "euclidean").nearest_rows(spoilt[20:21], 1)


def test_an_index_survives_pickling_and_changes_to_its_input(rows):
    index, queries = Index(rows, "euclidean"), rows[:50].copy()
    expected = index.nearest_rows(queries, 5)
    rows[:] = 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(index)).nearest_rows(queries, 5), expected)


def test_several_threads_can_search_one_index(rows):
    shared, ks = Index(rows, "euclidean"), range(1, 9)
    with ThreadPoolExecutor(4) as visitors:
        answers = list(visitors.map(lambda k: shared.nearest_rows(None, k), ks))
    for k, answer in zip(ks, answers, strict=True):
        np.testing.assert_array_equal(answer, Index(rows, "euclidean").nearest_rows(None, k))


@pytest.mark.parametrize("threads", [1, 5])
def test_the_thread_count_changes_nothing(threads, tmp_path):
    rows = np.random.default_rng(0).integers(0, 5, (6000, 7)) / 3
    np.save(tmp_path / "rows.npy", rows)
    script = (
        "import sys, numpy; from knn_core.search import Index;"
        "numpy.save(sys.argv[1], Index(numpy.load(sys.argv[1]), 'euclidean').nearest_rows(None, 5))"
    )
    environment = {**os.environ, "NUMBA_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script, tmp_path / "rows.npy"], env=environment, check=True)
    np.testing.assert_array_equal(
        np.load(tmp_path / "rows.npy"), Index(rows, "euclidean").nearest_rows(None, 5)
    )


def test_progress_reaches_one_and_raising_from_it_cancels():
    index, shares, blocks = Index(np.random.default_rng(0).random((60_000, 3)), "euclidean"), [], []
    index.search_own_rows(5, lambda block: None, shares.append)
    assert shares == sorted(shares)
    assert len(shares) > 2
    assert shares[-1] == 1

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        index.search_own_rows(200, lambda block: blocks.append(len(block.queries)), cancel)
    assert sum(blocks) < 60_000


@pytest.mark.parametrize("method", ["tree", "blocks"])
def test_a_search_that_is_far_slower_than_expected_comes_back_in_short_steps(method):
    # From near its centre, no part of a circle can be ruled out.
    angles, rng = np.linspace(0, 6.28, 200_000), np.random.default_rng(0)
    index = Index(
        np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 1.01, (200_000, 1)),
        "euclidean",
        method=method,
    )
    searcher = index._set_up.choose(1, 1, False, "every")[0]
    queries = rng.normal(size=(8000, 2)) * 1e-6
    sizes = searcher.propose(queries, queries, 1, 200, False).sizes
    assert sizes[0] != UNTRIED
    assert sizes[-1] == UNTRIED


def test_a_slow_consumer_gets_small_blocks():
    sizes = []

    def consume(block):
        sizes.append(len(block.queries))
        time.sleep(1e-4 * len(block.queries))

    Index(np.zeros((100_000, 1)), "euclidean").search(np.zeros((2000, 1)), 1, consume)
    assert sum(sizes) == 2000
    assert max(sizes) < 300


def test_duplicates_share_their_neighbours():
    rows, blocks, shares = (np.arange(200_000) % 10.0)[:, None], [], []
    Index(rows, "euclidean").search_own_rows(21, blocks.append, shares.append)
    assert sorted(np.concatenate([block.queries for block in blocks])) == list(range(len(rows)))
    assert max(len(block.points) for block in blocks) <= 10
    assert max(len(block.queries) for block in blocks) <= job.BLOCK_QUERIES
    assert len(shares) > 1


@pytest.mark.parametrize("method", ["tree", "blocks", "plain"])
def test_memory_stays_bounded_when_every_point_ties(method, monkeypatch):
    monkeypatch.setattr(job, "BLOCK_ENTRIES", 20_000)
    codes, sizes = np.arange(4000.0)[:, None], []
    index = Index(codes, "euclidean", np.ones(1), method)
    index.nearest_rows(codes[:1], 1)
    tracemalloc.start()
    index.search(-1 - codes[:2000], 1, lambda block: sizes.extend(block.stops - block.starts))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [4000] * 2000
    assert peak < 1_000_000 + job.THREADS * 20_000 * 60


@pytest.mark.parametrize(
    ("points", "columns", "queries", "metric", "binary", "method"),
    [
        (1_000_000, 3, 1_000_000, "euclidean", False, "tree"),
        (50_000, 12, 1, "euclidean", False, "plain"),
        (200_000, 8, 50_000, "euclidean", False, "tree"),
        (50_000, 12, 10_000, "manhattan", False, "blocks"),
        (50_000, 500, 1, "euclidean", False, "plain"),
        (50_000, 500, 100, "euclidean", False, "blocks"),
        (50_000, 500, 10_000, "euclidean", False, "rotated blocks"),
        (2000, 1024, 1000, "euclidean", True, "bits"),
    ],
)
def test_the_method_follows_the_shape(points, columns, queries, metric, binary, method):
    assert pick_method(points, columns, queries, 20, metric, binary) == method


def test_many_categories_rule_out_the_tree():
    assert pick_method(100_000, 3, 5000, 20, "euclidean", False, combinations=300) == "tree"
    assert pick_method(100_000, 3, 5000, 20, "euclidean", False, combinations=30_000) != "tree"


def test_estimates_tell_an_instant_job_from_a_long_one():
    assert estimated_seconds(1000, 3, 1000) < 0.1
    assert estimated_seconds(1_000_000, 3, 1_000_000) < 10
    assert estimated_seconds(2_000_000, 50, 2_000_000) > 10
