from dataclasses import replace

import numpy as np
import pytest

from knn_core.evaluation import Plan
from knn_core.evaluation.diagnostics import warnings_for
from knn_core.tables import ReadOptions, read_table
from tests.evaluation.samples import dating, labelled, mixed


@pytest.mark.parametrize("plan", [Plan(), Plan("textbook"), Plan("first", share=0.02), Plan("loo")])
def test_a_clean_table_gets_no_warning(plan):
    assert warnings_for(dating(), plan) == ()


@pytest.mark.parametrize(("regression", "answer"), [(False, "class"), (True, "the target")])
def test_a_sorted_file_is_a_problem_only_for_a_split_by_position(regression, answer):
    dataset = mixed(regression=regression)
    dataset = dataset.take(np.argsort(dataset.target))
    assert f"The file is sorted by {answer}" in warnings_for(dataset, Plan("first"))[0]
    assert warnings_for(dataset, Plan("holdout")) == ()


@pytest.mark.parametrize("regression", [False, True])
def test_a_column_that_gives_the_target_away_is_named(regression):
    dataset = mixed(2000, regression)
    dataset.values[:, 3] = 7 * dataset.target
    assert "The column 'b' gives the target away" in warnings_for(dataset, Plan())[0]


@pytest.mark.parametrize(("keep", "warned"), [((), False), (("1",), True)])
def test_the_row_counter_of_a_sorted_file_is_such_a_column(reference, keep, warned):
    table = read_table(
        (reference / "tables" / "glass.data").read_bytes(), "glass.data", ReadOptions(keep=keep)
    )
    assert any("'column 1' gives" in warning for warning in warnings_for(table.dataset, Plan())) == warned


@pytest.mark.parametrize(
    ("plan", "told"), [(Plan("first", share=0.5), "1 of the 3"), (Plan("loo"), "4 of the 6")]
)
def test_duplicates_are_counted_where_they_straddle_the_split(plan, told):
    dataset = labelled([[np.nan, 1], [2, 2], [2, 2], [np.nan, 1], [2, 2], [5, 5]], [*"ABBAAB"])
    assert told in warnings_for(dataset, plan)[0]
    assert warnings_for(replace(dataset, values=np.arange(12.0).reshape(6, 2)), plan) == ()
