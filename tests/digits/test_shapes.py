import numpy as np
import pytest

from knn_core.digits.drawing import drawn_bitmap, parse_strokes
from knn_core.digits.sets import bitmaps_of, built_in_digits, names_of
from knn_core.digits.shapes import shape_features
from scripts.build_digits import restore_bitmaps
from tests.digits.reading import answers
from tests.digits.writing import STROKES, on_pad


def test_the_built_in_set_holds_what_its_readme_says():
    digits = built_in_digits()
    sources = [name.split()[0] for name in names_of(digits)]
    assert [sources.count(source) for source in ("MNIST", "UCI", "generated")] == [5000, 1797, 320]
    assert digits.classes == tuple("0123456789")
    assert bitmaps_of(digits).any(axis=(1, 2)).all()


def test_restored_bitmaps_keep_their_ink_counts():
    counts = np.random.default_rng(0).integers(0, 17, (5, 8, 8))
    assert (restore_bitmaps(counts).reshape(5, 8, 4, 8, 4).sum(axis=(2, 4)) == counts).all()


def test_a_bitmap_has_the_same_shape_in_any_batch():
    bitmaps = bitmaps_of(built_in_digits())[::11]
    together = shape_features(bitmaps)
    assert (shape_features(bitmaps[::-1])[::-1] == together).all()
    assert (shape_features(bitmaps[300:301]) == together[300]).all()
    assert np.allclose(np.linalg.norm(together, axis=1), 1)


def test_place_does_not_change_a_shape():
    small = drawn_bitmap(on_pad("2"))[::2, ::2]
    first, second = shape_features(np.array([np.pad(small, (0, 16)), np.pad(small, (16, 0))]))
    assert np.linalg.norm(first - second) < 1e-3


def test_odd_bitmaps_have_finite_shapes():
    bitmaps = np.zeros((5, 32, 32), np.uint8)
    bitmaps[1] = bitmaps[2, 0, 0] = bitmaps[3, 31] = 1
    bitmaps[4] = np.eye(32)
    assert np.isfinite(shape_features(bitmaps)).all()


@pytest.mark.parametrize("name", STROKES)
@pytest.mark.parametrize("place", [(0.6, 0.3, 0.2), (0.12, 0.9, 0.02)], ids=["large", "small in a corner"])
def test_drawings_are_read(name, place):
    bitmap = drawn_bitmap(on_pad(name, *place))
    assert answers(bitmap[None]) == [name[0]]


def test_a_tap_is_no_digit_and_does_not_spoil_one():
    tap = [[0.02, 0.98]]
    assert drawn_bitmap([]) is None
    assert drawn_bitmap([tap]) is None
    assert (drawn_bitmap([*on_pad("5", size=0.3), tap]) == drawn_bitmap(on_pad("5", size=0.3))).all()


@pytest.mark.parametrize("message", ["", "7", '{"a": 1}', "[[1, 2, 3]]", '[["x"]]', "[" * 10**5, None])
def test_junk_from_the_pad_is_no_drawing(message):
    assert parse_strokes(message) == []


def test_points_stay_on_the_pad():
    assert parse_strokes("[[[NaN, 1e400], [-3, 0.5]], []]") == [[[0, 1], [0, 0.5]]]
