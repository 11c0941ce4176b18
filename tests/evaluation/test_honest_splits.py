"""Splits by group and by time, and other models on the same splits."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knn_core.cli import main
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, run_study
from knn_core.evaluation.splits import splits
from knn_core.evaluation.sweep import sweep
from knn_core.settings import Decision, Settings
from tests.evaluation.samples import labelled, mixed, shuffled


def subjects(seed=0, count=40, each=8):
    """Each subject's rows are alike and share a label, which nothing about a new subject foretells."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), each)
    frame = pd.DataFrame(
        random.normal(size=(count, 3))[who] + random.normal(0, 0.03, (len(who), 3)), columns=[*"abc"]
    )
    return frame.round(3).assign(
        subject=[f"s{each}" for each in who], label=random.permutation(["x", "y"] * (count // 2))[who]
    )


@pytest.fixture
def command(tmp_path, capsys):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        assert main(["sweep", str(tmp_path / "rows.csv"), "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("flags", [(), ("--tune", "--folds", "4")])
def test_a_label_that_depends_on_the_subject_alone_scores_as_guessing_by_group(command, flags):
    report = command(subjects(), "--group", "subject", *flags)
    assert "subject" not in report["features"]
    assert min(report["band"]["high"]) > report["baseline"] == 0.5
    assert any("not clearly better than blind guessing" in sentence for sentence in report["summary"])


@pytest.mark.parametrize("flags", [(), ("--tune", "--holdout", "0.3")])
def test_both_figures_are_shown_unasked_and_tuning_does_not_hide_them(command, flags):
    report = command(subjects(), *flags)
    assert min(report["errors"]) == 0
    assert any(
        "'subject' looks like a subject" in note and "0.0% on shuffled" in note for note in report["notes"]
    )


def test_a_subject_that_does_not_matter_gets_no_warning(command):
    frame = subjects()
    frame["a"] = np.random.default_rng(0).normal(size=len(frame)).round(3)
    frame = frame.assign(label=np.where(frame["a"] > 0, "x", "y")).drop(columns=[*"bc"])
    assert not any("looks like a subject" in note for note in command(frame)["notes"])


def test_a_drifting_series_shows_its_score_on_later_rows(command):
    days = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    frame = pd.DataFrame(
        {"day": days, "price": np.random.default_rng(0).normal(0.5, 1, 300).cumsum().round(2)}
    )
    plain, by_time = command(frame), command(frame, "--time", "day")
    assert any("'day' looks like a time" in note for note in plain["notes"])
    assert min(by_time["rmse"]) > 5 * min(plain["rmse"])


@pytest.mark.parametrize("plan", [Plan(folds=4), Plan("holdout")])
@pytest.mark.parametrize(("grouped", "timed"), [(True, False), (False, True), (True, True)])
def test_groups_stay_together_and_only_later_rows_are_tested_in_any_row_order(plan, grouped, timed):
    random = np.random.default_rng(0)
    groups, times = random.integers(0, 12, 240).astype(np.int32), random.integers(0, 30, 240).astype(float)
    dataset = replace(
        mixed(), lines=np.arange(240), groups=groups if grouped else None, times=times if timed else None
    )
    made = list(splits(dataset, plan))
    assert len(made) == plan.count(dataset)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in made) == grouped
    assert all(times[train].max() < times[test].min() for train, test in made) == timed
    other = shuffled(dataset)
    assert [sorted(other.lines[test]) for _, test in splits(other, plan)] == [
        test.tolist() for _, test in made
    ]


def test_bands_by_group_hold_although_a_groups_rows_err_together():
    covered = []
    for seed in range(60):
        frame = subjects(seed, 20, 10)
        dataset = replace(
            labelled(frame[[*"abc"]], frame["label"]), groups=np.arange(200, dtype=np.int32) // 10
        )
        curve = sweep(dataset, Plan(folds=5), Settings(), [5]).curve()
        covered.append(curve.low[0] < 0.5 < curve.high[0])
    assert np.mean(covered) > 0.9


def test_a_split_by_position_cannot_keep_groups_together():
    with pytest.raises(InputError, match="group or a time column"):
        run_study(replace(mixed(), groups=np.arange(240, dtype=np.int32) % 9), Job(plan=Plan("first")))


def test_a_baseline_that_wins_is_said_to(command):
    values = np.random.default_rng(0).normal(size=(200, 8)).round(3)
    report = command(
        pd.DataFrame(values).add_prefix("x").assign(y=values.sum(axis=1)), "--baselines", "--folds", "2"
    )
    assert [*report["baselines"]] == ["linear model", "random forest", "boosting model"]
    assert report["baselines"]["linear model"] < min(report["rmse"]) / 10
    assert report["summary"][-1].startswith("The linear model wins, clearly")


def test_baselines_take_gaps_categories_and_costs_in_any_row_order():
    job = Job([9], Plan("holdout", share=0.4), decision=Decision("yes", costs=(5, 1)), baselines=True)
    one, other = (run_study(each, job) for each in (mixed(), shuffled(mixed())))
    assert one.standings == other.standings
    assert one.standings[-1][0] == "blind guessing"
