from dataclasses import replace

import numpy as np
import pytest

from knn_core.dataset import PIXELS, TEXT, Dataset
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, run_study
from knn_core.evaluation.splits import splits
from knn_core.evaluation.tuning import tune
from knn_core.model.pipeline import Model
from knn_core.runtime import parallel
from knn_core.settings import Decision, Settings
from tests.evaluation.samples import labelled, mixed, shuffled, vote


@pytest.mark.parametrize("regression", [False, True])
def test_tuning_finds_the_features_that_matter_and_gains_on_unseen_rows(regression):
    shares = []
    study = run_study(
        mixed(400, regression), Job(plan=Plan("holdout", share=0.4), tune=True), progress=shares.append
    )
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
    noise = [labelled(random.normal(size=(100, 40)), random.permutation(100) % 2) for _ in range(3)]
    studies = [run_study(each, Job(plan=Plan(folds=3), tune=True)) for each in noise]
    assert np.mean([study.verdict.after for study in studies]) == pytest.approx(0.5, abs=0.07)
    assert [study.verdict.chosen.settings for study in studies] == [Settings()] * 3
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


def test_the_tuned_model_is_the_same_on_any_number_of_threads(monkeypatch):
    def answers():
        tuning = tune(mixed(regression=True), Settings())
        model = Model.fit(mixed(regression=True), tuning.settings)
        return tuning, vote(model, mixed(seed=5).values, [tuning.k]).predicted.tolist()

    # Inside the pool, all work stays on one thread.
    assert parallel.run_tasks(lambda wanted: wanted and answers(), [True, False])[0] == answers()


def subjects():
    """Thirty subjects, each with one label and measurements of their own that say nothing about it."""
    random, groups = np.random.default_rng(0), np.arange(300, dtype=np.int32) % 30
    values = random.normal(size=(30, 4))[groups] + random.normal(0, 0.3, (300, 4))
    return labelled(values, groups % 2), groups


def test_recognising_a_subject_is_no_gain_when_groups_stay_together():
    dataset, groups = subjects()
    assert tune(dataset, Settings()).settings != Settings()
    assert tune(replace(dataset, groups=groups), Settings()).settings == Settings()


def test_rows_of_one_group_keep_the_plain_settings():
    dataset, groups = subjects()
    assert tune(replace(dataset, groups=groups * 0), Settings()).settings == Settings()


@pytest.mark.parametrize(("score", "costs"), [("auc", None), (None, (9.0, 1.0))])
def test_a_rare_class_is_ranked_by_many_voters(score, costs):
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 2))
    dataset = labelled(values, values[:, 0] + random.normal(size=500) > 1.8)
    tuning = tune(dataset, Settings(), score=score, decision=Decision(dataset.classes[1], costs=costs))
    assert min(tuning.k, tuning.plain_k) >= 10


def test_tuned_probabilities_are_close_to_the_true_ones():
    random = np.random.default_rng(0)
    values = random.normal(size=(1200, 5))
    chance = 1 / (1 + np.exp(-2 * values[:, 0] + values[:, 1]))
    dataset = labelled(values, random.random(1200) < chance)
    training = dataset.take(slice(600))
    tuning = tune(training, Settings())
    shares = Model.fit(training, tuning.settings, tuning.k).vote(
        dataset.take(slice(600, None)), with_shares=True
    )[1]
    assert np.abs(shares[:, 1] - chance[600:]).mean() < 0.07


def test_a_text_is_tuned_by_its_terms():
    random, labels = np.random.default_rng(0), np.arange(120, dtype=np.int32) % 2
    filler = ["apple", "river", "stone", "window", "market", "garden", "pencil", "cloud", "tiger", "violin"]
    texts = [" ".join([*random.choice(filler, 6), ("no", "ok")[label]]) for label in labels]
    distinct, codes = np.unique(texts, return_inverse=True)
    dataset = Dataset(
        codes[:, None] * 1.0, labels, ("a", "b"), ("note",), (tuple(distinct.tolist()),), kinds=(TEXT,)
    )
    assert tune(dataset, Settings()).settings.recipe.learns == "terms"
