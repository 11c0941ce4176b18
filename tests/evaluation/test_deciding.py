"""Probabilities, thresholds, costs and intervals."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import knn_core
from knn_core.cli import main
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, run_study
from knn_core.evaluation.metrics import scorer_for
from knn_core.evaluation.risk import break_even, calibration, cheapest_threshold, risk_curve
from knn_core.evaluation.splits import splits
from knn_core.settings import Decision
from tests.evaluation.samples import labelled, shuffled
from tests.model.saved import loans

COSTS = Decision("yes", costs=(8, 1))


def risks(seed, rows=500):
    random = np.random.default_rng(seed)
    risk = (random.random(rows) ** 2).round(1)
    return random.random(rows) < risk, risk


def test_the_curves_and_the_auc_match_scikit_learn_and_its_standard_error_matches_fresh_samples():
    is_positive, risk = risks(0)
    curve, (rate, recall, _) = (
        risk_curve(is_positive, risk),
        metrics.roc_curve(is_positive, risk, drop_intermediate=False),
    )
    assert np.allclose([curve.false_alarm_rate, curve.recall], [rate[1:], recall[1:]])
    assert curve.precision[::-1] == pytest.approx(metrics.precision_recall_curve(is_positive, risk)[0][:-1])
    auc = scorer_for(labelled([[0], [1]], ["no", "yes"]), "auc", COSTS).of
    assert auc(is_positive, risk).value == pytest.approx(metrics.roc_auc_score(is_positive, risk))
    samples = [auc(*risks(seed)) for seed in range(400)]
    claimed = np.mean([pulls.std() / len(pulls) ** 0.5 for _, pulls in samples])
    assert claimed == pytest.approx(np.std([value for value, _ in samples]), rel=0.1)


def test_true_probabilities_keep_the_break_even_threshold_and_inflated_ones_move_it():
    is_positive, risk = risks(0, 3000)
    assert cheapest_threshold(is_positive, risk, (3, 1)) == break_even((3, 1)) == 0.25
    assert 0.6 < cheapest_threshold(is_positive, 0.5 + risk / 2, (3, 1)) < 0.7
    assert "face value" in calibration(is_positive, risk).sentence
    assert "off by" in calibration(is_positive, 0.5 + risk / 2).sentence


def test_a_threshold_is_reached_exactly_and_below_it_the_other_classes_vote():
    frame = pd.DataFrame({"x": range(10), "kind": [*"aaabbccccc"]})
    answers = [
        knn_core.fit(frame, "kind", positive=name, threshold=at).predict({"x": 0})[0]
        for name, at in (("A", 0.3), ("a", 0.31), ("c", 0.6))
    ]
    assert answers == ["a", "c", "a"]


def test_the_command_gives_each_probability_and_costs_trade_misses_for_false_alarms(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    loans(600).to_csv("train.csv", index=False)
    (new := loans(400, seed=1)).to_csv("new.csv", index=False)

    def predict(*flags):
        assert (
            main(["predict", "-r", "train.csv", "-t", "new.csv", "--positive", "yes", "--json", *flags]) == 0
        )
        return json.loads(capsys.readouterr().out)

    voted, costed, true = predict(), predict("--cost", "8:1", "-o", "out.csv"), new["default"] == "yes"
    risk = np.array(voted["probabilities"])[:, voted["classes"].index("yes")]
    assert voted["auc"] == pytest.approx(metrics.roc_auc_score(true, risk.round(6)))
    called = np.array(costed["predictions"]) == "yes"
    assert np.array_equal(called, risk >= costed["threshold"])

    def cost(called):
        return np.mean(8 * (true & ~called) + (called & ~true))

    assert costed["cost"] == pytest.approx(cost(called))
    assert costed["cost"] < 0.7 * cost(np.array(voted["predictions"]) == "yes")
    written = pd.read_csv("out.csv")
    assert written["probability of yes"].tolist() == pytest.approx(risk, abs=1e-4)
    assert written["vote share"].tolist() == pytest.approx(np.where(called, risk, 1 - risk), abs=1e-4)


def test_a_threshold_from_costs_sees_neither_test_answers_nor_row_order():
    dataset = knn_core.fit(loans(), "default").training
    job = Job([5, 15], Plan("first", share=0.3), decision=COSTS)
    flipped = replace(dataset, target=dataset.target.copy())
    flipped.target[next(splits(dataset, job.plan)).test] ^= 1
    assert np.array_equal(*(run_study(each, job).sweep.predicted for each in (dataset, flipped)))
    one, other = (run_study(each, replace(job, plan=Plan(folds=3))) for each in (dataset, shuffled(dataset)))
    assert one.sentences == other.sentences
    assert "cost per row" in one.sentences[0]
    assert one.curve.baseline == pytest.approx(
        np.mean(dataset.target == 0)
    )  # calling every row is the cheaper guess


def test_two_classes_are_scored_by_auc_with_no_class_named():
    study = run_study(knn_core.fit(loans(), "default").training, Job([1, 25], score="auc"))
    assert (study.k, study.curve.baseline, study.decision.positive) == (25, 0.5, "yes")


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"positive": "maybe"}, "no class 'maybe'"),
        ({"threshold": 0.5}, "class to catch"),
        ({"positive": "yes", "threshold": 50}, "from 0 to 1"),
        ({"positive": "yes", "threshold": float("nan")}, "from 0 to 1"),
        ({"positive": "yes", "cost": (0, 1)}, "above 0"),
        ({"positive": "yes", "cost": (2, 1), "threshold": 0.5}, "not both"),
        ({"positive": "yes", "target": "income"}, "not a column of classes"),
        ({"score": "cost", "tune": True}, "costs of a miss"),
    ],
)
def test_an_impossible_decision_is_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        knn_core.fit(loans(40), **{"target": "default"} | choices)


def test_intervals_hold_as_often_as_they_say_for_small_answers_and_large_ones():
    x = np.random.default_rng(0).random(8000)
    frame = pd.DataFrame({"x": x, "y": 100 * x * np.random.default_rng(1).lognormal(0, 0.3, len(x))})
    model, new = knn_core.fit(frame[:2000], "y"), frame[2000:]
    columns = model.answer(model.read(new).dataset).columns()
    holds = (columns["90% from"] <= new["y"]) & (new["y"] <= columns["90% to"])
    assert holds.mean() == pytest.approx(0.9, abs=0.02)
    assert holds.groupby(new["x"] < 0.4).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.035)
    assert knn_core.fit(frame[:12], "y").margins is None


def test_intervals_hold_for_new_groups_when_training_has_few():
    def rows(random, groups, each):
        group, x = np.repeat(np.arange(groups), each), random.random(groups * each)
        y = x + 2 * random.normal(size=groups)[group] + random.normal(size=len(x))
        return pd.DataFrame({"x": x, "who": group, "y": y})

    held = []
    for random in map(np.random.default_rng, range(30)):
        model, new = knn_core.fit(rows(random, 5, 30), "y", group="who"), rows(random, 300, 1)
        low, high = model.margins.around(model.predict(new)).T
        held.append(new["y"].between(low, high).mean())
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)


def test_leaving_one_out_gives_way_to_folds_where_costs_set_the_threshold():
    dataset = knn_core.fit(loans(60), "default").training
    assert run_study(dataset, Job([5], Plan("loo"), decision=COSTS)).plan.kind == "folds"
    assert run_study(dataset, Job([5], Plan("loo"), decision=Decision("yes", 0.2))).plan.kind == "loo"


def test_no_auc_is_made_up_for_tested_rows_of_one_class():
    dataset = knn_core.fit(loans(60), "default").training
    with pytest.raises(InputError, match="AUC needs tested rows"):
        run_study(dataset, Job([5], score="auc"), dataset.take(np.flatnonzero(dataset.target == 0)))


def test_a_class_to_catch_may_be_another_spelling_of_its_number():
    frame = pd.DataFrame({"x": range(6), "y": [0.0, 1.0] * 3})
    assert knn_core.fit(frame, "y", positive=frame["y"].max()).decision.positive == "1"


def test_naming_the_saved_class_again_keeps_its_threshold(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    knn_core.fit(loans(60), "default", positive="yes", threshold=0.2).save("m.knn")
    loans(5).to_csv("new.csv", index=False)
    for name, threshold in ("YES", 0.2), ("no", None):
        assert main(["predict", "-m", "m.knn", "-t", "new.csv", "--positive", name, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["threshold"] == threshold


def test_intervals_follow_misses_that_have_grown_of_late():
    random, day = np.random.default_rng(0), np.arange(1500)
    x = random.random(len(day))
    frame = pd.DataFrame({"x": x, "day": day, "y": x + random.normal(0, np.where(day < 850, 1, 4))})
    model, new = knn_core.fit(frame[:1000], "y", time="day"), frame[1000:]
    assert new["y"].between(*model.margins.around(model.predict(new)).T).mean() == pytest.approx(
        0.9, abs=0.05
    )


@pytest.mark.parametrize(("numbers", "mean"), [((0.1, 0.2), 0.15), ((0, 0), 0), ((1e-40, 1e-40), 1e-40)])
def test_a_written_answer_has_no_rounding_noise(numbers, mean):
    model = knn_core.fit(pd.DataFrame({"x": [0, 1], "y": numbers}), "y", task="regression")
    assert model.answer(model.read({"x": 0}).dataset).columns()["predicted"].tolist() == [mean]
