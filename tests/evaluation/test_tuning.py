from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import PIXELS, Dataset
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, run_study
from knn_core.evaluation.splits import splits
from knn_core.evaluation.tuning import tune
from knn_core.model.pipeline import Model
from knn_core.settings import Settings
from tests.evaluation.samples import labelled, mixed, shuffled, vote


@pytest.mark.parametrize("regression", [False, True])
def test_tuning_finds_the_features_that_matter_and_gains_on_unseen_rows(regression):
    shares = []
    study = run_study(mixed(400, regression), Job(plan=Plan(folds=3), tune=True), progress=shares.append)
    verdict = study.verdict
    assert verdict.clear
    assert verdict.after < 0.7 * verdict.before
    assert {name for name, _ in study.heaviest_features(2)} == {"number", "colour"}
    assert verdict.feature_weights[-1] == 0
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_the_tuned_model_is_the_same_for_any_row_order():
    dataset, queries = mixed(), mixed(seed=5).values
    one, other = (tune(each, Settings(), seed=3) for each in (dataset, shuffled(dataset)))
    assert one == other
    reaches = [
        vote(Model.fit(each, one.settings), queries, [one.k]).reach for each in (dataset, shuffled(dataset))
    ]
    assert np.array_equal(*reaches)


def test_with_shuffled_labels_the_reported_error_stays_at_chance():
    # Wide and short, so that anything learned from test rows would fit them well.
    random = np.random.default_rng(0)
    noise = [labelled(random.normal(size=(100, 40)), random.permutation(100) % 2) for _ in range(4)]
    studies = [run_study(each, Job(plan=Plan(folds=3), tune=True)) for each in noise]
    assert np.mean([study.verdict.after for study in studies]) == pytest.approx(0.5, abs=0.07)
    assert [study.verdict.chosen.settings for study in studies] == [Settings()] * 4
    assert np.mean([study.curve.values.mean() for study in studies]) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("kind", ["holdout", "textbook"])
def test_the_answers_of_test_rows_change_no_choice_and_no_prediction(kind):
    dataset, changed, plan = mixed(regression=True), mixed(regression=True), Plan(kind)
    changed.target[next(splits(dataset, plan)).test] *= -50
    one, other = (run_study(each, Job(plan=plan, tune=True)) for each in (dataset, changed))
    assert one.verdict.chosen == other.verdict.chosen
    assert np.array_equal(one.sweep.predicted, other.sweep.predicted)


def test_the_plain_settings_stay_when_nothing_is_better():
    labels, plain = np.arange(80) % 2, Settings("manhattan", clip=True)
    tuning = tune(labelled(np.random.default_rng(0).random((80, 2)) + 5 * labels[:, None], labels), plain)
    assert tuning.settings == plain
    assert "kept the plain settings" in tuning.sentences[0]


def test_a_balanced_vote_stays_balanced_and_is_tuned_for_the_rare_class():
    dataset = mixed(400, regression=True)
    dataset = replace(dataset, target=(dataset.target > 1.8).astype(np.int32), classes=("common", "rare"))
    job = Job(plan=Plan(folds=3), settings=Settings(balanced=True), score="balanced-error", tune=True)
    verdict = run_study(dataset, job).verdict
    assert verdict.chosen.settings.balanced
    assert verdict.after < verdict.before


def test_settings_tuned_on_all_rows_cannot_be_swept_as_they_are():
    with pytest.raises(InputError, match="tune=True"):
        Job(settings=tune(mixed(), Settings()).settings)


def test_leave_one_out_is_tuned_in_folds():
    study = run_study(mixed(12), Job(plan=Plan("loo"), tune=True))
    assert study.plan.kind == "folds"
    assert "10 folds" in study.notes[0]


def test_pixels_stay_unscaled():
    random = np.random.default_rng(0)
    pixels = random.integers(0, 2, (100, 1024)).astype(np.uint8)
    target = pixels[:, 0].astype(np.int32)
    dataset = Dataset(np.packbits(pixels, axis=1), target, ("0", "1"), ("bitmap",), (None,), kinds=(PIXELS,))
    settings = tune(dataset, Settings(scaling="none")).settings
    assert (settings.scaling, settings.learns) == ("none", False)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("flat", ["values", "target"])
def test_a_table_with_nothing_to_learn_keeps_the_plain_settings(flat, regression):
    dataset = mixed(30, regression)
    dataset = replace(dataset, **{flat: np.ones_like(getattr(dataset, flat))})
    assert tune(dataset, Settings()).settings == Settings()
