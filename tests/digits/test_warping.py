import numpy as np
import pytest

from knn_core.digits.drawing import drawn_bitmap
from knn_core.digits.sets import bitmaps_of, built_in_digits, digit_set, joined, names_of
from knn_core.digits.shapes import shape_features
from knn_core.digits.warping import GRID, edge_maps, warped_squares
from knn_core.features.reranking import SHORTLIST
from knn_core.features.shapes import Shapes
from knn_core.model.knn import Poll
from knn_core.model.pipeline import Model
from knn_core.settings import Settings
from tests.digits.reading import answers
from tests.digits.writing import arc

EXAMPLES = built_in_digits().take(np.arange(0, 5000, 20))
QUERIES = built_in_digits().take(np.arange(7, 5000, 125))
KS = [1, 3, 20, 60]


def fit(examples, metric="euclidean"):
    return Model.fit(examples, Settings(metric=metric, scaling="none"), 3)


def plain_warped_square(query, example):
    query, example = (
        np.pad(edges.swapaxes(1, 2) / 1000, ((3, 3), (3, 3), (0, 0))) for edges in (query, example)
    )
    total = 0
    for y, x in np.ndindex(GRID, GRID):
        patch = query[y + 2 : y + 5, x + 2 : x + 5]
        total += min(
            np.square(patch - example[y + down : y + down + 3, x + across : x + across + 3]).sum()
            * (1 + ((down - 2) ** 2 + (across - 2) ** 2) / 32)
            for down, across in np.ndindex(5, 5)
        )
    return total / 9


def test_the_kernel_agrees_with_the_definition():
    maps, pairs = edge_maps(QUERIES.values), np.array([(0, 0), (0, 1), (0, 39), (17, 5), (5, 17)])
    expected = [plain_warped_square(maps[query], maps[example]) for query, example in pairs]
    assert warped_squares(maps, maps, pairs) == pytest.approx(expected, rel=1e-6)
    assert expected[0] == 0 < min(expected[1:])


@pytest.mark.parametrize(("step", "shape", "warp"), [(20, 0.4, 1.0), (4, 0.2, 1.6)])
def test_the_shortlist_is_measured_again_and_the_rest_keep_their_distance(step, shape, warp):
    examples = built_in_digits().take(np.arange(0, 5000, step))
    model, query = fit(examples), QUERIES.take([3])
    plain = np.linalg.norm(shape_features(bitmaps_of(examples)) - shape_features(bitmaps_of(query)), axis=1)
    listed = np.argsort(plain)[:SHORTLIST]
    pairs = np.column_stack([np.zeros_like(listed), listed])
    warped = warped_squares(edge_maps(query.values), edge_maps(examples.values), pairs)
    expected = plain.astype(float)
    expected[listed] = np.minimum(plain[listed], np.sqrt(shape * plain[listed] ** 2 + warp * warped))
    voters = model.knn.voters(model.features.transform(query), 60)
    assert voters.rows.tolist() == np.argsort(expected)[:60].tolist() != np.argsort(plain)[:60].tolist()
    assert voters.distances == pytest.approx(np.sort(expected)[:60], rel=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_answers_depend_on_neither_row_order_nor_the_other_ks_and_queries(metric):
    small = bitmaps_of(QUERIES)[0, ::2, ::2]
    moved = digit_set(
        np.array([np.pad(small, (shift, 16 - shift)) for shift in range(9)]), list("010101010"), ["moved"] * 9
    )
    examples = joined(EXAMPLES, EXAMPLES.take(np.arange(40)), moved)
    model, queries = fit(examples, metric), joined(QUERIES, QUERIES.take([0, 0]), moved)
    together = model.vote(queries, ks=KS)[0]
    shuffled = fit(examples.take(np.random.default_rng(0).permutation(len(examples))), metric)
    for place, k in enumerate(KS):
        alone = shuffled.vote(queries.take(slice(None, None, -2)), ks=[k])[0]
        assert (alone.reach[:, 0] == together.reach[::-2, place]).all()
        assert (alone.predicted[:, 0] == together.predicted[::-2, place]).all()


def test_leaving_one_out_is_the_same_as_fitting_without_it():
    left_out = fit(EXAMPLES).knn.predict(None, Poll(KS))[0]
    for row in range(0, len(EXAMPLES), 25):
        others = EXAMPLES.take(np.delete(np.arange(len(EXAMPLES)), row))
        assert (fit(others).vote(EXAMPLES.take([row]), ks=KS)[0].reach[0] == left_out.reach[row]).all()


@pytest.mark.parametrize("count", [1, 2, SHORTLIST, SHORTLIST + 1])
def test_an_example_is_its_own_nearest_in_a_set_of_any_size(count):
    examples = EXAMPLES.take(np.arange(count))
    assert not fit(examples).vote(examples, ks=[1])[0].reach.any()
    assert fit(examples).vote(QUERIES.take(slice(0)), ks=[1])[0].reach.shape == (0, 1)


def test_remembered_shapes_are_those_that_are_computed():
    bitmaps = np.random.default_rng(0).integers(0, 2, (6, 32, 32), np.uint8)
    digits = digit_set(bitmaps, list("aaabbb"), list("uvwxyz"))
    Shapes().transform(digits.take([4, 1]))
    assert (Shapes().transform(digits).shapes == shape_features(bitmaps)).all()


def test_warping_reads_more_digits_than_the_shapes_alone():
    digits = built_in_digits()
    mnist = digits.take(np.flatnonzero([name.startswith("MNIST") for name in names_of(digits)]))
    shapes = Shapes().transform(mnist).shapes
    plain = fit(type(mnist).from_numbers(shapes, mnist.target, mnist.classes))
    warped, unwarped = (
        np.count_nonzero(model.knn.predict(None, Poll([3]))[0].predicted[:, 0] != mnist.target)
        for model in (fit(mnist), plain)
    )
    assert warped < unwarped


def test_a_four_with_a_hooked_bowl_is_not_a_nine():
    four = [arc(0.3, 0.36, 0.3, 0.36, 280, 55), [(0.75, 0.2), (0.45, 0.65), (0.38, 1)]]
    assert answers(drawn_bitmap([np.array(stroke).tolist() for stroke in four])[None]) == ["4"]
