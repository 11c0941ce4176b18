"""The two tabs that answer many rows: rows held out of the table, and a second file."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from knn_core.evaluation.diagnostics import sorted_file_warning
from knn_core.evaluation.splits import Plan, fit_split, splits
from knn_core.evaluation.tuning import tune
from knn_core.evaluation.verdict import fair_plan
from knn_core.model.frames import decoded, feature_columns, side_by_side
from ui.controls import LINKED, linked_choice, tuned_from
from ui.explore.context import Context
from ui.explore.results import Pick, Results, show_results
from ui.memo import remember
from ui.progress import progress_bar
from ui.tables.second_file import second_file

HOLD_OUTS = {"holdout": "Shuffled", "first": "First rows", "textbook": "Textbook"}


def _plan_controls() -> Plan:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Textbook: scale on the whole file, test on its first half and learn from the rest."
        kind = linked_choice("Rows to test on", HOLD_OUTS, "held_out", help=hint)
        if kind == "textbook":
            return Plan(kind)
        percent = st.number_input("Share (%)", 1, 90, 20, 5, key="held_share", width=150, **LINKED)
        seed = (
            st.number_input("Seed", 0, 9999, 0, key="held_seed", width=150, **LINKED)
            if kind == "holdout"
            else 0
        )
    return Plan(kind, share=percent / 100, seed=seed)


def show_hold_out(context: Context) -> None:
    plan, table, plain = _plan_controls(), context.table, tuned_from(context.table.dataset)
    if plain:
        plan = fair_plan(plan)[0]
        st.caption("Tuning runs again on this split's training rows, so it has not seen the test rows.")
    pick = remember("table.test.pick", plan, Pick)
    for sentence in remember(
        "table.test.sorted", plan, lambda: [*sorted_file_warning(context.dataset, plan)]
    ):
        st.warning(sentence, icon=":material/warning:")

    def answer() -> Results:
        with progress_bar("Answering the held-out rows…") as progress:
            split = next(splits(context.dataset, plan))
            settings = context.settings
            if plain:
                settings = tune(context.dataset.take(split.train), plain, plan.seed, progress).settings
            model = fit_split(context.dataset, split, plan, settings, k=context.k)
            predictions = model.answer(context.dataset.take(split.test), progress)
        lines = table.lines

        def cells() -> pd.DataFrame:
            rows = table.dataset.take(split.test)
            true = {rows.target_name: decoded(rows.target, rows.classes)}
            return side_by_side({"line": lines[split.test]}, feature_columns(rows), true)

        return Results("test", predictions, lines[split.test], lines[split.train], cells, model, pick)

    show_results(context, remember("table.test", (plan, context.settings, context.k), answer))


def show_second_file(context: Context) -> None:
    queries = second_file(context.table, "Upload rows to predict or to test on")
    if queries is None:
        st.caption("Each row gets an answer from the whole table above, to read here or to download.")
        return
    pick = remember("table.file.pick", queries.dataset, Pick)

    def answer() -> Results:
        shown, rows = context.dataset, queries.dataset
        classes = shown.classes and rows.classes and shown.classes + rows.classes[len(shown.classes) :]
        rows = replace(rows, columns=shown.columns, classes=classes, target_name=shown.target_name)
        with progress_bar("Answering the rows…") as progress:
            predictions = context.model.answer(rows, progress)
        lines, training_lines = queries.lines, context.table.lines
        return Results("file", predictions, lines, training_lines, lambda: queries.cells, context.model, pick)

    show_results(context, remember("table.file", (queries.dataset, context.settings, context.k), answer))
