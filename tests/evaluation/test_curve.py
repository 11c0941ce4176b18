from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from knn_core.evaluation import Job, Plan, Sweep, run_study
from knn_core.evaluation.metrics import SCORERS
from knn_core.evaluation.sweep import sweep
from knn_core.settings import Settings
from tests.evaluation.samples import dating, labelled

PEERS = {
    "error": metrics.zero_one_loss,
    "balanced-error": lambda true, predicted: 1 - metrics.balanced_accuracy_score(true, predicted),
    "macro-f1": lambda true, predicted: metrics.f1_score(true, predicted, average="macro"),
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


def noisy_answers(random, rows=400):
    true = random.choice(3, rows, p=[0.7, 0.2, 0.1])
    return true, np.where(random.random(rows) < 0.3, random.choice(3, rows), true)


def wrong_on(*wrong_rows, rows=500):
    """A sweep whose first k errs on the first set of rows, its second on the second, and so on."""
    true = np.arange(rows) % 2
    predicted = np.array([true ^ np.isin(np.arange(rows), wrong) for wrong in wrong_rows])
    ks = list(range(1, len(wrong_rows) + 1))
    return Sweep(labelled(np.zeros((rows, 1)), true), ks, np.arange(rows), predicted, 0 * true, [rows])


@pytest.mark.parametrize("score", SCORERS)
def test_each_score_matches_scikit_learn_and_its_standard_error_matches_fresh_samples(score):
    random, measure = np.random.default_rng(0), SCORERS[score]
    true, predicted = noisy_answers(random)
    assert measure.of(true, predicted).value == pytest.approx(PEERS[score](true, predicted))
    samples = [measure.of(*noisy_answers(random)) for _ in range(600)]
    claimed = np.mean([wrong_on([], rows=400).noise.standard_error(pulls) for _, pulls in samples])
    assert claimed == pytest.approx(np.std([value for value, _ in samples]), rel=0.1)


@pytest.mark.parametrize("errors", [0, 30, 500])
def test_the_band_of_an_error_rate_is_wilsons(errors):
    curve = wrong_on(range(errors)).curve()
    assert (curve.low[0], curve.high[0]) == pytest.approx(
        binomtest(errors, 500).proportion_ci(method="wilson")
    )


def test_the_comparison_is_paired():
    # Both rivals make 12 more errors, but only the first is never right where the best is wrong.
    curve = wrong_on(range(60), range(72), range(100, 172)).curve()
    assert (curve.best_k, curve.as_good) == (1, [1, 3])
    assert curve.sentences[1] == "Statistically as good: k = 1, 3."


def test_repeating_the_same_answers_makes_nothing_surer():
    once = wrong_on(range(30), range(10, 48))
    repeated = {name: np.tile(getattr(once, name), 10) for name in ("rows", "predicted", "guessed")}
    curve = replace(once, **repeated).curve()
    assert curve.as_good == [1, 2]
    assert curve.high == pytest.approx(once.curve().high)


def test_on_pure_noise_the_bands_hold_and_no_k_stands_out():
    random = np.random.default_rng(0)
    noise = (labelled(random.random((200, 3)), random.integers(0, 2, 200)) for _ in range(150))
    curves = [sweep(each, Plan(folds=5), Settings(), range(1, 21)).curve() for each in noise]
    assert np.mean([len(curve.as_good) for curve in curves]) >= 0.95 * 20
    assert sum(curve.beats_baseline for curve in curves) <= 7
    covered = np.mean([(curve.low < 0.5) & (curve.high > 0.5) for curve in curves])
    assert 0.93 <= covered <= 0.98


def test_the_best_f1_is_the_highest():
    assert wrong_on(range(50), range(5), range(90)).curve("macro-f1").best_k == 2


def test_the_curve_comes_with_training_error_baseline_and_overlays():
    study = run_study(dating(), Job([1, 4], Plan("first", share=0.5), compare=("scaling", "metric")))
    assert study.training[0] == 0 < study.training[1]
    test, training = np.split(dating().target, 2)
    assert study.curve.baseline == np.mean(test != np.bincount(training).argmax())
    at_4 = {overlay.name: overlay.errors[1] for overlay in study.overlays}
    assert (study.sweep.errors[1], at_4["no scaling"], at_4["Manhattan distance"]) == (32, 109, 33)


def test_balanced_voting_finds_more_of_a_rare_class():
    rare = np.arange(600) < 30
    dataset = labelled(np.random.default_rng(0).normal(size=(600, 2)) + rare[:, None], rare)
    plain, balanced = (
        run_study(dataset, Job([15], settings=Settings(balanced=on), score="balanced-error")).curve.at(15)
        for on in (False, True)
    )
    assert balanced < plain - 0.1
