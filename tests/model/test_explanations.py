from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.model.explanations import MOST_LISTED
from knn_core.model.frames import side_by_side
from knn_core.model.pipeline import Model
from knn_core.recipe import Recipe
from knn_core.settings import Settings
from tests.evaluation.samples import rows_like

RAW = Settings(scaling="none")


def dataset(rows, labels):
    return Dataset.from_numbers(np.array(rows, float), np.array(labels, np.int32), ("A", "B"))


def explain(training, query, k, settings=RAW, **more):
    return Model.fit(training, settings, k).why(rows_like(training, query), **more)


@pytest.mark.parametrize(
    ("metric", "shares"), [("euclidean", [9 / 25, 16 / 25]), ("manhattan", [3 / 7, 4 / 7])]
)
def test_columns_share_the_distance(metric, shares):
    why = explain(dataset([[3, 4], [50, 50]], [0, 1]), [0, 0], 1, Settings(metric, scaling="none"))
    assert why.column_shares == pytest.approx(shares)


def test_votes_voters_and_the_answer_at_every_k():
    training = dataset([[1], [2], [3], [4], [5]], [0, 1, 1, 0, 0])
    why = explain(replace(training, lines=np.arange(5) + 2, ids={"who": np.array([*"vwxyz"])}), [0], 3)
    assert [(vote.code, vote.voters) for vote in why.votes] == [(1, 2), (0, 1)]
    assert why.stretches() == [("1–2", 0), ("3", 1), ("4–5", 0)]
    assert why.voters.to_dict("list") == {
        "line": [2, 3, 4], "who": ["v", "w", "x"], "distance": [1, 2, 3],
        "target": ["A", "B", "B"], "column 1": [1, 2, 3],
    }  # fmt: skip


def test_a_training_row_is_explained_without_its_own_vote_but_with_its_twins():
    training = dataset([[0], [0], [7]], [0, 1, 0])
    why = explain(training, [0], 1, own_row=0)
    assert (why.answer, why.listed.tolist(), list(why.ks)) == ("B", [1], [1, 2])


def test_a_crowd_of_tied_voters_all_vote_and_only_some_are_listed():
    training = dataset(np.arange(5000)[:, None] % 2, np.arange(5000) % 4 == 0)
    why = explain(training, [0], 3)
    assert (len(why.all_voters.rows), len(why.listed)) == (2500, MOST_LISTED)
    assert "tie" in next(why.doubts)
    assert "2,500 rows vote at k = 3" in next(why.remarks)


def test_about_one_ordinary_row_in_a_hundred_is_flagged_and_a_gap_between_clusters_always_is():
    random = np.random.default_rng(0)
    rows = random.normal(size=(4000, 2)) + random.choice([-10, 10], (4000, 1))
    model = Model.fit(dataset(rows[:2000], rows[:2000, 0] > 0), Settings(), 5)
    flags = model.answer(dataset([[0, 0], *rows[2000:]], [0] * 2001)).columns()["flag"]
    assert flags[0] == "unlike training rows"
    assert 0.002 < np.mean(["unlike" in flag for flag in flags[1:]]) < 0.03

    shuffled = Model.fit(model.training.take(random.permutation(2000)), Settings(), 5)
    assert shuffled.usual_reach == model.usual_reach


def test_an_added_column_never_replaces_one_of_the_users():
    assert side_by_side({"flag": [1]}, {"flag": [2]}).to_dict("list") == {"flag": [1], "flag (2)": [2]}


def test_the_column_that_drives_the_vote_is_the_one_whose_typical_value_would_change_it():
    values = np.random.default_rng(0).random((600, 3))
    why = explain(dataset(values, values[:, 1] > 0.8), [0.1, 0.95, 0.9], 9, Settings())
    first = why.influences[0]
    assert (why.answer, first.column, first.predicted) == ("B", 1, 0)
    assert first.change == pytest.approx(-why.shares[1])
    assert first.typical == np.median(values[:, 1])


def test_a_tuned_model_explains_a_training_row_without_knowing_its_answer():
    values = np.random.default_rng(0).random((80, 2))
    honest, flipped = (dataset(values, (values[:, 0] > 0.5) ^ (np.arange(80) == row)) for row in (-1, 7))
    one, other = (
        explain(each, values[7], 5, Settings(recipe=Recipe()), own_row=7) for each in (honest, flipped)
    )
    assert one.distances.tolist() == other.distances.tolist()
