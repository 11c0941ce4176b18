"""What the commands share about models: arguments in, a model out."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from knn_core.api import load
from knn_core.cli.report import terminal_progress
from knn_core.cli.tables import load_table
from knn_core.errors import InputError
from knn_core.evaluation.fitting import adjusted, fit_model
from knn_core.evaluation.wording import describe, describe_decision
from knn_core.model.decisions import checked_decision
from knn_core.model.pipeline import Model
from knn_core.settings import Decision, Settings, chosen_decision, chosen_settings

# A saved model has settled these.
TRAINING_FLAGS = (
    *("metric", "weights", "scaling", "clip", "balanced", "tune", "seed", "score"),
    *("target", "task", "match_case", "drop", "keep", "nominal", "numeric", "text", "id", "group", "time"),
)


def settings_of(args: Namespace) -> Settings:
    return chosen_settings(args.metric, args.weights, args.scaling, args.clip, args.balanced)


def decision_of(args: Namespace, positive: str | None = None) -> Decision | None:
    return chosen_decision(args.positive or positive, args.threshold, args.cost)


def fitting_choices(args: Namespace) -> dict[str, Any]:
    return {"tune": args.tune, "seed": args.seed, "score": args.score, "decision": decision_of(args)}


def refuse_training_flags(args: Namespace) -> None:
    for flag in TRAINING_FLAGS:
        if getattr(args, flag, None):
            raise InputError(
                f"--{flag.replace('_', '-')} goes with training rows: a saved model has its own."
            )


def table_model(args: Namespace) -> Model:
    """Fitted on `args.train`, or opened from `args.model`."""
    if args.train:
        table = load_table(args.train, args)
        training, schema, notes = table.dataset, table.schema, table.notes
        del table  # its cells would add to the fit's peak memory
        pa.default_memory_pool().release_unused()
        with terminal_progress("Tuning" if args.tune else "Fitting") as progress:
            choices, settings = fitting_choices(args), settings_of(args)
            return fit_model(
                training, settings, args.k, schema=schema, notes=notes, progress=progress, **choices
            )
    refuse_training_flags(args)
    model = load(args.model)
    if model.training.holds_bitmaps:
        raise InputError(f"{args.model} is a model of digits; use it with: knn-workbench digits -m.")
    saved = model.decision
    asked = checked_decision(
        decision_of(args, saved.positive if saved else None), model.training, model.schema
    )
    # Naming the saved class again is no reason to forget its threshold.
    if asked and not (saved and asked == Decision(saved.positive)):
        model = replace(model, decision=asked)
    elif args.k in (None, model.k):
        return model
    return adjusted(model, args.k or model.k)


def model_fields(model: Model) -> dict[str, object]:
    fields: dict[str, object] = {"k": model.k}
    if model.decision:
        fields |= {"positive": model.decision.positive, "threshold": model.threshold}
    return fields


def model_lines(model: Model) -> Iterator[str]:
    yield f"k = {model.k}, {describe(model.settings, model.training)}"
    if model.decision:
        yield describe_decision(model.decision)
