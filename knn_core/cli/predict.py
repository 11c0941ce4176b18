"""`knn-workbench predict`: answer the rows of one table from another."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from math import isfinite

import numpy as np
import pandas as pd

from knn_core.cli.files import write_file
from knn_core.cli.report import Report, aligned, terminal_progress
from knn_core.cli.tables import load_queries, load_table, model_settings, table_fields, table_lines
from knn_core.errors import InputError
from knn_core.evaluation.scores import ClassScores, NumberScores, score
from knn_core.evaluation.tuning import tune
from knn_core.evaluation.wording import describe
from knn_core.model.explanations import Explanation, Inquiry
from knn_core.model.frames import answer_text, decoded, number_text, side_by_side
from knn_core.model.pipeline import Model, lowered_k
from knn_core.model.predictions import Predictions
from knn_core.settings import DEFAULT_K
from knn_core.tables import Queries, Table, to_csv
from knn_core.waiting import answering_warning

EXPLAINED_KS = 20


def run(args: Namespace) -> Report:
    table = load_table(args.train, args)
    queries = load_queries(args.test, table, args)
    settings, k = model_settings(args), args.k or DEFAULT_K
    notes = list(queries.notes)
    if args.tune:
        with terminal_progress("Tuning") as progress:
            tuning = tune(table.dataset, settings, args.seed, progress)
        settings, k = tuning.settings, args.k or tuning.k
        notes += tuning.sentences
    k, lowered = lowered_k(k, len(table.dataset))
    with terminal_progress(
        "Searching", answering_warning(table.dataset, len(queries.dataset), settings)
    ) as progress:
        predictions = Predictions(Model(table.dataset, settings), queries.dataset, [k], progress)
    notes += [*lowered, *_outside_note(predictions)]
    predicted, classes = predictions.at(k).predicted, queries.dataset.classes
    scores = score(table.dataset, queries.dataset, predicted)
    explanation = None if args.explain is None else _explain(predictions, queries, args.explain, k)
    if args.output:
        write_file(
            args.output,
            to_csv(side_by_side(queries.cells, predictions.columns(k, classes))),
            [args.train, args.test],
        )

    fields = table_fields(table, notes) | {"k": k, "predictions": decoded(predicted, classes).tolist()}
    fields |= _score_fields(scores)
    why = list(_explanation_lines(explanation, table, args.explain)) if explanation else []
    if why:
        fields["explanation"] = why
    lines = chain(
        table_lines(table, notes),
        [f"k = {k}, {describe(settings)}", ""],
        [f"Answers written to {args.output}."]
        if args.output
        else _row_lines(predictions, queries, k, scores),
        why,
        _score_lines(scores),
    )
    return Report(fields, lines)


def _outside_note(predictions: Predictions) -> list[str]:
    count = np.count_nonzero(predictions.outside)
    return (
        [f"Test rows with a value outside the training range, or an unseen category: {count:,}."]
        if count
        else []
    )


def _explain(predictions: Predictions, queries: Queries, line: int, k: int) -> Explanation:
    rows = np.flatnonzero(queries.lines == line)
    if not len(rows):
        raise InputError(f"{queries.name} has no row that starts on line {line}.")
    inquiry = Inquiry(predictions.model, queries.dataset.values[rows[0]], max(k, EXPLAINED_KS))
    return inquiry.explain(k, predictions.usual_reach[0])


def _frame_lines(frame: pd.DataFrame) -> Iterator[str]:
    def text(cell: object) -> object:
        return cell if not isinstance(cell, float) else number_text(cell) if isfinite(cell) else ""

    return aligned(list(frame), zip(*(map(text, frame[name].tolist()) for name in frame), strict=True))


def _row_lines(
    predictions: Predictions, queries: Queries, k: int, scores: ClassScores | NumberScores | None
) -> Iterator[str]:
    """The misclassified rows and those without a known answer; in regression, every row."""
    test = queries.dataset
    sections = {"Predictions:": np.arange(len(test))}
    if isinstance(scores, ClassScores):
        sections = {
            "Predictions:": np.flatnonzero(~test.answered),
            "Misclassified rows:": predictions.wrong(k),
        }
    for title, rows in sections.items():
        if len(rows):
            true = {"true": decoded(test.target[rows], test.classes)} if test.answered[rows].any() else {}
            yield title
            line = {"line": queries.lines[rows]}
            yield from _frame_lines(side_by_side(line, true, predictions.columns(k, test.classes, rows)))
            yield ""


def _explanation_lines(why: Explanation, table: Table, line: int) -> Iterator[str]:
    training, classes = table.dataset, table.dataset.classes
    yield f"Line {line} is answered {answer_text(why.answer, classes)}. Its voters in {table.name}:"
    yield from _frame_lines(why.voter_table(training, table.lines))
    if why.votes:
        yield "Vote: " + ", ".join(
            f"{answer_text(vote.code, classes)} {vote.share:.0%}" for vote in why.votes
        )
    shares = sorted(zip(why.column_shares, training.columns, strict=True), reverse=True)
    yield "Share of the distances: " + ", ".join(f"{name} {share:.0%}" for share, name in shares[:10])
    yield "By k: " + ", ".join(f"{answer_text(answer, classes)} at {ks}" for ks, answer in why.stretches())
    yield from (*why.doubts, *why.remarks, "")


def _score_fields(scores: ClassScores | NumberScores | None) -> dict[str, object]:
    if isinstance(scores, ClassScores):
        return {"tested": scores.tested, "errors": scores.errors, "error_rate": scores.error_rate}
    if isinstance(scores, NumberScores):
        measures = {"rmse": scores.rmse, "mae": scores.mae, "r2": scores.r2}
        return {"tested": scores.tested} | {
            name: value if isfinite(value) else None for name, value in measures.items()
        }
    return {}


def _score_lines(scores: ClassScores | NumberScores | None) -> Iterator[str]:
    if isinstance(scores, ClassScores):
        yield f"Always guessing the commonest class would miss {scores.baseline_errors:,}."
        yield f"Errors: {scores.errors:,} of {scores.tested:,}. Error rate: {scores.error_rate:.2%}"
    elif isinstance(scores, NumberScores):
        yield f"Always guessing the mean would give an RMSE of {number_text(scores.baseline_rmse)}."
        r2 = f"R² {scores.r2:.3f}, " if isfinite(scores.r2) else ""
        yield f"On {scores.tested:,} rows: {r2}MAE {number_text(scores.mae)}, RMSE {number_text(scores.rmse)}"
