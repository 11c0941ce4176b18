"""`knn-workbench predict`: answer the rows of a table, from another table or from a saved model."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from math import isfinite

import numpy as np

from knn_core.cli.models import model_fields, model_lines, table_model
from knn_core.cli.report import Report, terminal_progress
from knn_core.cli.tables import load_queries, training_fields, training_lines, write_table
from knn_core.errors import InputError
from knn_core.evaluation.metrics import Results, results_of
from knn_core.model.frames import answer_text, decoded, frame_lines, number_text, row_names, side_by_side
from knn_core.model.pipeline import Model
from knn_core.model.predictions import Predictions
from knn_core.tables import Queries
from knn_core.wording import count_of


def run(args: Namespace) -> Report:
    model, name = table_model(args), str(args.train or args.model)
    queries = load_queries(args.test, model, args)
    why = [] if args.explain is None else _explanation(model, name, queries, args.explain)
    with terminal_progress("Searching") as progress:
        predictions = model.answer(queries.dataset, progress, queries.unanswerable)
    notes, results = [*model.notes, *queries.notes, *_notes(predictions)], results_of(predictions)
    if args.output:
        write_table(args.output, side_by_side(queries.cells, predictions.columns()))

    fields = training_fields(model.training, notes) | model_fields(model)
    if args.json:  # a million rows take a while to list
        fields |= _answer_fields(predictions) | (_score_fields(results) if results else {})
        fields |= {"explanation": why} if why else {}
    lines = chain(
        training_lines(name, model.training, notes),
        model_lines(model),
        [""],
        [f"Answers written to {args.output}."] if args.output else _row_lines(predictions),
        why,
        _score_lines(results, queries.is_training) if results else (),
    )
    return Report(fields, lines)


def _notes(predictions: Predictions) -> Iterator[str]:
    if count := np.count_nonzero(predictions.outside):
        yield f"Test rows with a value outside the training range, or an unseen category: {count:,}."
    if predictions.rows.classes and not predictions.probabilities.size:
        yield "There are too many rows and classes to list each class's probability."


def _explanation(model: Model, name: str, queries: Queries, line: int) -> list[str]:
    rows = np.flatnonzero(queries.lines == line)
    if not len(rows):
        raise InputError(f"{queries.name} has no row that starts on line {line}.")
    if queries.unanswerable[rows[0]]:
        raise InputError(
            f"{queries.name}, line {line}: the row cannot be answered, so there is nothing to explain."
        )
    why = model.why(queries.dataset.take(rows))
    answer = answer_text(why.predicted, model.training.classes)
    return [f"Line {line} is answered {answer}. Its voters in {name}:", *why.lines(), ""]


def _row_lines(predictions: Predictions) -> Iterator[str]:
    """The misclassified rows and those that are not scored; in regression, every row."""
    test, every = predictions.rows, np.arange(len(predictions.rows))
    sections = {"Predictions:": every}
    if test.classes:
        sections = {
            "Predictions:": np.delete(every, predictions.tested),
            "Misclassified rows:": predictions.wrong,
        }
    for title, rows in sections.items():
        if len(rows):
            true = {"true": decoded(test.target[rows], test.classes)} if test.answered[rows].any() else {}
            yield title
            yield from frame_lines(
                side_by_side(row_names(test.take(rows)), true, predictions.columns(rows, False))
            )
            yield ""


def _answer_fields(predictions: Predictions) -> dict[str, object]:
    def per_row(values: list[object]) -> list[object]:
        for row in np.flatnonzero(~predictions.has_answer).tolist():
            values[row] = None
        return values

    classes, margins = predictions.model.training.classes, predictions.model.margins
    predicted = predictions.predicted
    fields: dict[str, object] = {"predictions": per_row(decoded(predicted, classes).tolist())}
    if predictions.probabilities.size:
        fields |= {"classes": classes, "probabilities": per_row(predictions.probabilities.tolist())}
    if margins:
        fields["intervals"] = per_row(margins.around(predicted).tolist())
    return fields


def _score_fields(results: Results) -> dict[str, object]:
    fields: dict[str, object] = {"tested": results.tested}
    if not results.classes:
        r2 = results.r2 if isfinite(results.r2) else None
        return fields | {"rmse": results.value("rmse"), "mae": results.value("mae"), "r2": r2}
    fields |= {"errors": results.errors, "error_rate": results.error_rate}
    if results.decision:
        fields |= {"auc": results.auc} | ({"cost": results.value("cost")} if results.decision.costs else {})
    return fields


def _score_lines(results: Results, is_training: bool) -> Iterator[str]:
    if is_training:
        yield "These are the training rows themselves, so this score says nothing about new rows."
    if not results.classes:
        yield f"Always guessing the mean would give an RMSE of {number_text(results.value(blind=True))}."
        r2 = f"R² {results.r2:.3f}, " if isfinite(results.r2) else ""
        mae, rmse = (number_text(results.value(score)) for score in ("mae", "rmse"))
        yield f"On {count_of(results.tested, 'row')}: {r2}MAE {mae}, RMSE {rmse}"
        return
    if results.decision:
        yield results.caught + ("" if results.auc is None else f" AUC: {results.auc:.3f}")
    if results.decision and results.decision.costs:
        ours, blind = (results.text("cost", blind) for blind in (False, True))
        yield f"Cost per row: {ours}. Giving every row the same answer would cost {blind}."
    else:
        missed = np.count_nonzero(results.guessed != results.true)
        yield f"Always guessing the commonest class would miss {missed:,}."
    yield f"Errors: {results.errors:,} of {results.tested:,}. Error rate: {results.error_rate:.2%}"
