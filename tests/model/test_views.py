import numpy as np
import pytest
from sklearn.decomposition import PCA

from knn_core.dataset import Dataset
from knn_core.features import Scaling
from knn_core.features.relevance import telling_scores
from knn_core.model.views import JITTER, ColumnView, PrincipalView, decision_regions, telling_columns
from knn_core.settings import Settings

VALUES = np.random.default_rng(0).random((400, 5))
BY_COLUMN_3 = Dataset.from_numbers(VALUES, (VALUES[:, 3] > 0.5).astype(np.int32), ("low", "high"))


def test_the_most_telling_column_comes_first():
    assert telling_columns(BY_COLUMN_3)[0] == 3
    assert telling_columns(Dataset.from_numbers(VALUES, VALUES[:, 4] * 3 + VALUES[:, 1], None))[:2] == [4, 1]


def test_a_column_of_single_values_tells_nothing():
    names = Dataset(np.arange(400.0)[:, None], BY_COLUMN_3.target, ("a", "b"), ("name",), (("x",) * 400,))
    assert telling_scores(names).tolist() == [0]


def test_one_column_is_drawn_against_the_target():
    view = ColumnView(BY_COLUMN_3, Scaling.fit(BY_COLUMN_3, Settings()), [3])
    places = view.place(VALUES, BY_COLUMN_3.target)
    assert np.array_equal(places[:, 0], VALUES[:, 3])
    assert np.abs(places[:, 1] - BY_COLUMN_3.target).max() <= JITTER
    assert np.array_equal(view.place(VALUES[7:8], BY_COLUMN_3.target[7:8]), places[7:8])


def test_the_pca_view_matches_scikit_learn():
    space = Scaling.fit(BY_COLUMN_3, Settings())
    places = PrincipalView(BY_COLUMN_3, space).place(VALUES, BY_COLUMN_3.target)
    assert np.abs(places) == pytest.approx(np.abs(PCA(3).fit_transform(space.scaled(VALUES))), abs=1e-6)


def test_regions_follow_the_boundary():
    regions = decision_regions(BY_COLUMN_3, (3, 0), Settings(), [1, 9])
    assert not regions.answers[:, :, regions.xs < 0.4].any()
    assert regions.answers[:, :, regions.xs > 0.6].all()
