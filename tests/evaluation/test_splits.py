import numpy as np
import pytest

from knn_core.errors import InputError
from knn_core.evaluation.splits import Plan, fit_split, splits
from knn_core.row_order import content_order
from knn_core.settings import Recipe, Settings
from tests.evaluation.samples import labelled, mixed, shuffled, tied


def test_each_repeat_of_the_folds_tests_every_row_once_and_keeps_the_class_mix():
    dataset = tied(103)
    made = list(splits(dataset, Plan(folds=5, repeats=2)))
    for repeat in made[:5], made[5:]:
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(103))
        per_class = [np.bincount(dataset.target[split.test]) for split in repeat]
        assert np.ptp(per_class, axis=0).max() <= 1
    assert all(sorted([*train, *test]) == list(range(103)) for train, test in made)
    assert made[0].test.tolist() != made[5].test.tolist()


def test_a_hold_out_of_a_sorted_file_is_shuffled_and_stratified():
    dataset = labelled(np.arange(100)[:, None], [0] * 80 + [1] * 20)
    first, second = (next(splits(dataset, Plan("holdout", share=0.25, seed=seed))).test for seed in (0, 1))
    assert np.bincount(dataset.target[first]).tolist() == [20, 5]
    assert first.tolist() != second.tolist()


def test_content_order_sorts_by_every_column_with_gaps_last():
    dataset = shuffled(mixed())
    dataset.values[:, 0] = dataset.values[:, 0].round()
    dataset.values[:20, 0] = np.nan
    assert content_order(dataset).tolist() == np.lexsort([dataset.target, *dataset.values.T[::-1]]).tolist()


@pytest.mark.parametrize(("kind", "high"), [("first", 3), ("textbook", 1e9)])
def test_only_the_textbook_lets_scaling_see_an_extreme_test_value(kind, high):
    dataset, plan = labelled([[1e9], [1], [2], [3]], [0, 0, 1, 1]), Plan(kind, share=0.5)
    assert fit_split(dataset, next(splits(dataset, plan)), plan, Settings()).features.high == [high]


@pytest.mark.parametrize("kind", ["first", "textbook"])
def test_a_tuned_space_learns_nothing_from_test_answers(kind):
    dataset, flipped, plan = mixed(), mixed(), Plan(kind)
    split = next(splits(dataset, plan))
    flipped.target[split.test] ^= 1
    one, other = (
        fit_split(each, split, plan, Settings(recipe=Recipe())).features for each in (dataset, flipped)
    )
    assert all(map(np.array_equal, one.terms(dataset), other.terms(dataset)))


@pytest.mark.parametrize(
    "choice",
    [{"folds": 1}, {"share": 0}, {"share": 20}, {"share": float("nan")}, {"seed": -1}, {"repeats": 0}],
)
def test_an_impossible_plan_is_refused(choice):
    with pytest.raises(InputError, match=f"not {next(iter(choice.values()))}"):
        Plan(**choice)
