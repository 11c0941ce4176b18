import numpy as np
import pytest

from knn_core.dataset import Dataset
from knn_core.model.explanations import MOST_LISTED, Inquiry
from knn_core.model.frames import side_by_side
from knn_core.model.pipeline import Model
from knn_core.model.predictions import Predictions, usual_reach
from knn_core.settings import Settings

RAW = Settings(scaling="none")


def dataset(rows, labels):
    return Dataset.from_numbers(np.array(rows, float), np.array(labels, np.int32), ("A", "B"))


@pytest.mark.parametrize(
    ("metric", "shares"), [("euclidean", [9 / 25, 16 / 25]), ("manhattan", [3 / 7, 4 / 7])]
)
def test_columns_share_the_distance(metric, shares):
    model = Model(dataset([[3, 4], [50, 50]], [0, 1]), Settings(metric, scaling="none"))
    assert Inquiry(model, np.zeros(2), 2).explain(1, np.inf).column_shares == pytest.approx(shares)


def test_votes_voters_and_the_answer_at_every_k():
    training = dataset([[1], [2], [3], [4], [5]], [0, 1, 1, 0, 0])
    why = Inquiry(Model(training, RAW), np.zeros(1), 30).explain(3, np.inf)
    assert [(vote.code, vote.voters) for vote in why.votes] == [(1, 2), (0, 1)]
    assert why.stretches() == [("1–2", 0), ("3", 1), ("4–5", 0)]
    assert why.voter_table(training, np.arange(5) + 2).to_dict("list") == {
        "line": [2, 3, 4], "distance": [1, 2, 3], "target": ["A", "B", "B"], "column 1": [1, 2, 3],
    }  # fmt: skip


def test_a_training_row_is_explained_without_its_own_vote_but_with_its_twins():
    training = dataset([[0], [0], [7]], [0, 1, 0])
    why = Inquiry(Model(training, RAW), training.values[0], 5, own_row=0).explain(1, np.inf)
    assert (why.answer, why.voters.rows.tolist(), list(why.ks)) == (1, [1], [1, 2])


def test_a_crowd_of_tied_voters_all_vote_and_only_some_are_listed():
    training = dataset(np.arange(5000)[:, None] % 2, np.arange(5000) % 4 == 0)
    why = Inquiry(Model(training, RAW), np.zeros(1), 5).explain(3, np.inf)
    assert (len(why.voters.rows), len(why.listed)) == (2500, MOST_LISTED)
    assert "tie" in why.doubts[0]
    assert "2,500 rows vote at k = 3" in why.remarks[0]


def test_about_one_ordinary_row_in_a_hundred_is_flagged_and_a_gap_between_clusters_always_is():
    random = np.random.default_rng(0)
    rows = random.normal(size=(4000, 2)) + random.choice([-10, 10], (4000, 1))
    model = Model(dataset(rows[:2000], rows[:2000, 0] > 0), Settings())
    flags = Predictions(model, dataset([[0, 0], *rows[2000:]], [0] * 2001), [5]).columns(5, ("A", "B"))[
        "flag"
    ]
    assert flags[0] == "unlike training rows"
    assert 0.002 < np.mean(["unlike" in flag for flag in flags[1:]]) < 0.03

    shuffled = Model(model.training.take(random.permutation(2000)), Settings())
    assert usual_reach(shuffled, [5]) == usual_reach(model, [5])


def test_an_added_column_never_replaces_one_of_the_users():
    assert side_by_side({"flag": [1]}, {"flag": [2]}).to_dict("list") == {"flag": [1], "flag (2)": [2]}
