"""`knn-workbench sweep`: the error at each k."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain

import pandas as pd

from knn_core.cli.models import decision_of, settings_of
from knn_core.cli.report import Report, terminal_progress
from knn_core.cli.sweep_data import load_data
from knn_core.cli.tables import training_fields, training_lines, write_table
from knn_core.errors import InputError
from knn_core.evaluation import Job, Plan, Study, run_study
from knn_core.evaluation.wording import describe
from knn_core.export.script import python_script
from knn_core.runtime.files import write_file
from knn_core.wording import aligned, count_of

MOST_WEIGHTS_PRINTED = 20


def _plan(args: Namespace) -> Plan:
    chosen = {
        "holdout": args.holdout is not None,
        "first": args.first_rows is not None,
        "loo": args.loo,
        "textbook": args.textbook,
        "file": args.test or args.test_folder,
    }
    kind = next((kind for kind, given in chosen.items() if given), "folds")
    if kind != "folds" and args.repeats is not None:
        raise InputError("--repeats goes with --folds only.")
    share = args.first_rows if kind == "first" else args.holdout
    numbers = {"folds": args.folds, "repeats": args.repeats, "share": share, "seed": args.seed}
    return Plan(kind, **{name: value for name, value in numbers.items() if value is not None})


def run(args: Namespace) -> Report:
    settings = replace(settings_of(args), scaling="none") if args.digits else settings_of(args)
    job = Job(
        args.ks,
        _plan(args),
        settings,
        args.score,
        tuple(args.compare),
        args.tune,
        decision_of(args),
        args.baselines,
    )
    if args.show_k not in (None, *args.ks):
        raise InputError(f"--show-k {args.show_k} is not among the values of k that were swept.")
    data = load_data(args)
    with terminal_progress("Tuning" if job.tune else "Sweeping") as progress:
        study = run_study(data.training, job, data.test, progress, table=data.table)
    show_k = args.show_k and min(args.show_k, study.sweep.ks[-1])
    if args.output:
        write_table(args.output, pd.DataFrame(study.columns()))
    if args.script:
        write_file(args.script, python_script(data.origin, study.job).encode(errors="backslashreplace"))
    if args.report:
        from knn_core.export.report import html_report

        report = html_report(data.origin, study, show_k or study.k, data.notes)
        write_file(args.report, report.encode(errors="replace"))

    notes = [*data.notes, *study.warnings, *study.notes]
    lines = chain(training_lines(data.origin.name, data.training, notes), _lines(study, show_k))
    return Report(training_fields(data.training, notes) | _fields(study, show_k), lines)


def _fields(study: Study, show_k: int | None) -> dict[str, object]:
    sweep, curve, verdict = study.sweep, study.curve, study.verdict
    fields: dict[str, object] = {
        "k": sweep.ks,
        "tested": sweep.tested,
        **({"rmse": sweep.rmse} if sweep.errors is None else {"errors": sweep.errors}),
        "best_k": curve.best_k,
        "as_good": curve.as_good,
        "score": curve.scorer.name,
        "scores": curve.values.tolist(),
        "band": {"low": curve.low.tolist(), "high": curve.high.tolist()},
        "training": study.training.tolist(),
        "baseline": curve.baseline,
        "compared": {
            name: {"scores": scores.tolist(), "errors": errors} for name, scores, errors in study.overlays
        },
        "summary": list(study.sentences),
    }
    if study.baselines:
        fields["baselines"] = {name: rival.first for name, rival in study.baselines.items()}
    if study.decision:
        fields |= {
            "positive": study.decision.positive,
            "threshold": study.decision.threshold,
            "auc": study.results.auc,
        }
    if verdict:
        fields["tuning"] = {
            "k": verdict.chosen.k,
            "settings": asdict(verdict.chosen.settings),
            "feature_weights": verdict.feature_weights.tolist(),
            "before": verdict.before,
            "after": verdict.after,
            "clear": verdict.clear,
        }
    if show_k and sweep.errors is not None:
        names, counts = study.confusion(show_k)
        fields["confusion"] = {"k": show_k, "classes": names, "counts": counts}
    return fields


def _lines(study: Study, show_k: int | None) -> Iterator[str]:
    curve, columns = study.curve, study.text_columns()
    model = describe(study.job.settings, study.sweep.dataset)
    yield f"Model: tuned anew in each split, from {model}" if study.job.tune else f"Model: {model}"
    yield f"Tested by {study.tested_by}: {count_of(study.sweep.tested, 'answer')}"
    yield ""
    yield from aligned(list(columns), zip(*columns.values(), strict=True))
    yield ""
    if show_k and study.sweep.errors is not None:
        names, counts = study.confusion(show_k)
        rows = ([name, *row] for name, row in zip(names, counts, strict=True))
        yield from aligned([f"k = {show_k}: true \\ predicted", *names], rows)
        yield ""
    if weights := study.heaviest_features(MOST_WEIGHTS_PRINTED):
        yield from aligned(["feature", "weight"], ((name, f"{weight:.2f}") for name, weight in weights))
        yield ""
    yield f"Blind guessing: {curve.scorer.name} {curve.scorer.text(curve.baseline)}."
    for name, rival in study.baselines.items():
        yield f"{name.capitalize()}: {curve.scorer.name} {curve.scorer.text(rival.first)}."
    yield from study.sentences
