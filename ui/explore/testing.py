"""The two tabs that answer many rows: rows held out of the table, and a second file."""

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.dataset import Dataset
from knn_core.evaluation import Job, Plan, chosen_tuning
from knn_core.evaluation.diagnostics import sorted_file_warning, stricter_split_warnings
from knn_core.evaluation.splits import fit_split, splits
from knn_core.evaluation.verdict import fair_plan
from knn_core.evaluation.wording import describe
from knn_core.model.frames import decoded, feature_columns, row_names, side_by_side
from knn_core.model.pipeline import Model
from knn_core.model.predictions import Predictions
from ui import widgets
from ui.explore.context import Context
from ui.explore.results import Answered, show_results
from ui.ks import searched_ks
from ui.memo import remember, remember_study
from ui.progress import progress_bar
from ui.tables.controls import HOLD_OUTS, allowed_splits, score_names, seed_input, share_input
from ui.tables.in_use import InUse
from ui.tables.preview import split_controls
from ui.tables.second_file import second_file
from ui.text import plain, show_warnings

WIDTHS = (1, 1)  # of the scores and the picture
HOLD_OUTS_HELP = "Textbook: test on the file's first half and learn from the rest. Any scaling sees all rows."


def _answer(
    slot: str, fit: Model, model: Model, rows: Dataset, unanswerable: np.ndarray | None
) -> Predictions:
    """`model` is `fit` at the chosen k. Neither that nor the threshold costs a new search."""
    ks, positive = searched_ks(model.k), model.decision and model.decision.positive
    with progress_bar("Answering the rows…") as progress:
        votes = remember(
            f"{slot}.votes", (fit, rows, ks, positive), lambda: model.vote(rows, progress, ks=ks)[0]
        )
        return remember(
            f"{slot}.answers",
            (fit, rows, model.k, model.decision, model.margins),
            lambda: model.answer(rows, progress, unanswerable, votes.column(ks.index(model.k))),
        )


def _plan_controls(in_use: InUse) -> Plan:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        kinds = allowed_splits(HOLD_OUTS, in_use.contents.dataset)
        kind = "holdout"
        if len(kinds) > 1:
            kind = widgets.buttons("Rows to test on", kinds, "held_out", label_visibility="collapsed")
        with st.popover("Split", size="small"):
            st.caption(HOLD_OUTS_HELP)
            share, seed = (
                Plan.share if kind == "textbook" else share_input(),
                seed_input(in_use.defaults.seed),
            )
            if table := in_use.contents.table:
                split_controls(in_use.source, table)
    return Plan(kind, share=share, seed=seed)


def _fit_on_split(in_use: InUse, plan: Plan) -> tuple[Model, Dataset]:
    """The model of the split's training rows, and its test rows."""
    contents, settings = in_use.contents, in_use.plain
    if tuned := in_use.tuned:
        # The class to catch or the costs that the search went by may have been taken back since.
        score = tuned.score if tuned.score in score_names(contents.shown, in_use.decision) else None
        job = Job(plan=plan, settings=settings, score=score, tune=True, decision=in_use.shown_decision)
        with progress_bar("Tuning on this split's training rows…") as progress:
            settings = chosen_tuning(contents.shown, job, None, progress, remember_study).settings

    def fit() -> tuple[Model, Dataset]:
        with st.spinner("Learning from the other rows…", show_time=True):
            split = next(splits(contents.dataset, plan))
            model = fit_split(
                contents.dataset, split, plan, settings, schema=contents.schema, real_names=True
            )
            return model, contents.dataset.take(split.test)

    return remember("table.test.fit", (plan, settings), fit)


def _with_values(rows: Dataset) -> pd.DataFrame:
    true = {rows.target_name: decoded(rows.target, rows.classes)}
    return side_by_side(row_names(rows), feature_columns(rows), true)


def _stricter_warnings(in_use: InUse) -> tuple[str, ...]:
    table, decision = in_use.contents.table, in_use.decision
    decision = decision if decision and decision.costs else None  # moving a threshold should start no sweep
    if table is None:
        return ()
    with progress_bar("Looking for subjects and times among the columns…") as progress:
        return remember(
            "table.test.stricter",
            (in_use.plain, decision),
            lambda: stricter_split_warnings(table, in_use.plain, None, decision, progress),
        )


def show_hold_out(context: Context) -> None:
    in_use, dataset = context.in_use, context.dataset
    scores, picture = st.columns(WIDTHS, gap="medium")
    with scores:
        plan = _plan_controls(in_use)
        plan = fair_plan(plan)[0] if in_use.tuned else plan
        told, warnings = st.empty(), st.container()
    with warnings:
        show_warnings(remember("table.test.sorted", plan, lambda: [*sorted_file_warning(dataset, plan)]))
        fit, rows = _fit_on_split(in_use, plan)
        model = in_use.ready(fit, "test")
        predictions = _answer("table.test", fit, model, rows, None)
    again = " Tuning ran again, without the test rows." * bool(in_use.tuned)
    told.caption(plain(f"Tested by {plan.describe(dataset)}, with {describe(fit.settings, dataset)}.{again}"))

    def cells(chosen: np.ndarray) -> pd.DataFrame:
        return _with_values(predictions.rows.take(chosen))

    show_results(
        context, Answered("test", model, predictions, rows, cells, in_use.choices), (scores, picture)
    )
    with warnings:
        show_warnings(_stricter_warnings(in_use))


def show_second_file(context: Context) -> None:
    in_use = context.in_use
    second = second_file(in_use.contents, "Upload rows to predict or to test on")
    if second is None:
        st.caption("Each row gets an answer from the whole table, to read here or to download.")
        return
    source, queries = second
    predictions = _answer("table.second", in_use.fit, in_use.model, queries.dataset, queries.unanswerable)
    shown = predictions.rows

    def cells(chosen: np.ndarray) -> pd.DataFrame:
        own = queries.cells.iloc[chosen].reset_index(drop=True)
        is_renamed = shown.classes != queries.dataset.classes and shown.answered.any()
        return side_by_side(own, {"true": decoded(shown.target[chosen], shown.classes)} if is_renamed else {})

    answered = Answered(
        "second", in_use.model, predictions, queries.dataset, cells, source.choices, queries.is_training
    )
    show_results(context, answered, st.columns(WIDTHS, gap="medium") if len(predictions.tested) else None)
