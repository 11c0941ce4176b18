"""From training rows to a model that is ready to use: tune, fit, and set its threshold or its margins."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.metrics import scorer_for
from knn_core.evaluation.sweep import Sweep, checked_ks, held_out, thresholds_from_costs
from knn_core.evaluation.tuning import tune as search_settings
from knn_core.model.decisions import checked_decision
from knn_core.model.intervals import Margins
from knn_core.model.pipeline import Model, lowered_k
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import DEFAULT_K, Decision, Settings
from knn_core.tables import Schema


def fit_model(
    training: Dataset,
    settings: Settings,
    k: int | None = None,
    *,
    tune: bool = False,
    seed: int = 0,
    score: str | None = None,
    decision: Decision | None = None,
    schema: Schema | None = None,
    notes: tuple[str, ...] = (),
    progress: Progress = no_progress,
    **state: Any,
) -> Model:
    """A given k overrules the tuned one. `state` sets the model's other fields."""
    decision = checked_decision(decision, training, schema, score)
    k = None if k is None else checked_ks([k])[0]
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    if tune or score:
        scorer_for(training, score, decision)  # refuses a score that does not apply, before the work
    if tune:
        tuning = search_settings(training, settings, seed, part_of(progress, 0, 2), score, decision)
        state["tuned_from"] = settings if tuning.settings != settings else None
        settings, k = tuning.settings, k or tuning.k
        notes, progress = (*notes, *tuning.sentences), part_of(progress, 1, 2)
    model = Model.fit(
        training,
        settings,
        decision=decision,
        schema=schema,
        seed=seed,
        notes=notes,
        progress=progress,
        **state,
    )
    model.knn.prepare()
    return adjusted(model, k or DEFAULT_K, progress=progress)


def needs_held_out(model: Model) -> bool:
    return model.training.task == "regression" or bool(model.decision and model.decision.costs)


def adjusted(model: Model, k: int, held: Sweep | None = None, progress: Progress = no_progress) -> Model:
    """The same fit at this k, with the threshold from its costs or the margins of its intervals.

    `held` is `held_out` of the model at this k and others, if the caller keeps that.
    """
    k, notes = lowered_k(k, len(model.training))
    model = replace(model, k=k, notes=(*model.notes, *notes))
    if needs_held_out(model):
        held = held or held_out(model, [k], progress)
        if model.decision:
            threshold = thresholds_from_costs(model, [k], held).item()
            model = replace(model, decision=replace(model.decision, threshold=threshold))
        elif held:
            times = None if held.dataset.times is None else held.dataset.times[held.rows]
            margins = Margins.fit(held.true, held.at(min(k, held.ks[-1])), held.noise.clusters, times)
            model = replace(model, margins=margins)
    return model
