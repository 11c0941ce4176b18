"""The answers for many rows: scores, picture, list, and the reasons for any one of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.evaluation.metrics import Results as Scored
from knn_core.evaluation.metrics import results_of
from knn_core.model.explanations import Explanation
from knn_core.model.frames import answer_text, decoded, feature_columns, side_by_side
from knn_core.model.pipeline import Model, lowered_k
from knn_core.model.predictions import Predictions
from knn_core.model.views import MOST_DRAWN
from knn_core.tables import to_csv
from ui.confusion import confusion_matrix
from ui.explore import scatter
from ui.explore.axes import view_controls
from ui.explore.context import Context, note_sample
from ui.explore.scores import predicted_against_true, show_headline, show_per_class
from ui.explore.why import show_answer, show_reasons
from ui.plot import Click, plot
from ui.tables.current import show_notes
from ui.text import plain

MOST_LISTED = 2_000


@dataclass(eq=False)
class Pick:
    """The row to explain. It outlives the answers, which change with the settings."""

    row: int | None = None

    def clicked(self, click: Click) -> None:
        if click.id is not None:
            self.row = int(click.id)


@dataclass(eq=False)
class Results:
    name: str  # keeps the hold-out's widgets apart from the second file's
    predictions: Predictions
    lines: np.ndarray  # of the answered rows, in their file
    training_lines: np.ndarray
    cells: Callable[[], pd.DataFrame]  # the answered rows as their file has them
    model: Model
    pick: Pick


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // MOST_DRAWN) or 1]


def _explain(context: Context, results: Results, row: int) -> Explanation:
    return results.model.why(results.predictions.rows.take(slice(row, row + 1)), context.most_k)


def _point_to_reasons(context: Context, results: Results) -> None:
    """The reasons are far down the page, so say beside the click that they are there."""
    row, predictions = results.pick.row, results.predictions
    if row is None:
        st.caption("Click a point to see why it got its answer.")
        return
    answer = answer_text(predictions.predicted[row], predictions.rows.classes)
    st.markdown(f"Line {results.lines[row]:,} gets the answer **{plain(answer)}**. [See why ↓](#picked)")


def _show_scores(results: Results, predicted: np.ndarray, scores: Scored) -> np.ndarray | None:
    """Returns the rows of the confusion matrix's chosen cell."""
    test = results.predictions.rows
    if not scores.classes:
        rows = _thinned(np.flatnonzero(test.answered))
        figure = predicted_against_true(test.target[rows], predicted[rows], rows)
        plot(figure, f"{results.name}_fit", "Predicted against true values", 440, results.pick.clicked)
        return None
    cell = confusion_matrix(scores, f"{results.name}_confusion")
    show_per_class(scores)
    return cell and np.flatnonzero((test.target == cell[0]) & (predicted == cell[1]))


def _show_picture(
    context: Context, results: Results, lit: np.ndarray | None, why: Explanation | None
) -> None:
    predictions, test = results.predictions, results.predictions.rows
    chart = st.container()
    view = view_controls(context)
    drawn = _thinned(np.arange(len(test)))
    colours = np.where(test.answered, test.target, predictions.predicted)
    traces = scatter.points(view, test, drawn, colours, faint=lit is not None)
    if lit is not None and len(lit):
        traces += [
            trace | {"showlegend": False} for trace in scatter.points(view, test, _thinned(lit), colours)
        ]
        traces.append(scatter.rings(view, test, _thinned(lit), colours, "in the chosen cell"))
    elif lit is None and test.classes is not None:
        traces.append(scatter.rings(view, test, np.intersect1d(drawn, predictions.wrong), colours, "mistake"))
    if why:
        traces += scatter.neighbourhood(view, predictions.model.training, why)
    with chart:
        _point_to_reasons(context, results)
        figure = scatter.figure(view, context.dataset, traces, why)
        plot(figure, f"{results.name}_rows", "The answered rows", 440, results.pick.clicked)
    note_sample(len(drawn), len(test))


def _show_list(context: Context, results: Results, lit: np.ndarray | None) -> None:
    predictions, test = results.predictions, results.predictions.rows
    rows = np.arange(len(test)) if lit is None else lit
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download predictions",
            lambda: to_csv(side_by_side(results.cells(), predictions.columns())),
            "predictions.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
        can_be_wrong = lit is None and test.classes is not None and test.answered.any()
        if can_be_wrong and st.toggle("Only mistakes", key=f"{results.name}_mistakes"):
            rows = predictions.wrong
        count = f"The first {MOST_LISTED:,} of {len(rows):,}" if len(rows) > MOST_LISTED else f"{len(rows):,}"
        st.caption(f"{count} rows. Tick one to see why it got its answer.")

    rows = rows[:MOST_LISTED]
    true = {"true": decoded(test.target[rows], test.classes)} if test.answered.any() else {}
    answers = predictions.columns(rows, False)
    key = f"{results.name}_list.{hash(rows.tobytes())}"

    def ticked() -> None:
        chosen = st.session_state[key].selection.rows
        results.pick.row = int(rows[chosen[0]]) if chosen else None

    st.dataframe(
        side_by_side({"line": results.lines[rows]}, true, answers, feature_columns(test.take(rows))),
        hide_index=True,
        height=280 if len(rows) > 7 else "auto",
        key=key,
        on_select=ticked,
        selection_mode="single-row",
        column_config={"vote share": st.column_config.NumberColumn(format="percent")}
        if test.classes
        else None,
        placeholder="",
        alt="Each row with its answer",
    )


def show_results(context: Context, results: Results) -> None:
    predictions, test, training = (
        results.predictions,
        results.predictions.rows,
        results.predictions.model.training,
    )
    predicted, row = predictions.predicted, results.pick.row
    why = None if row is None else _explain(context, results, row)
    show_notes(lowered_k(context.k, len(training))[1])

    lit = None
    if scores := results_of(predictions):
        show_headline(scores)
        left, right = st.columns([3, 2] if len(test.classes or ()) > 12 else [2, 3], gap="medium")
        with left:
            lit = _show_scores(results, predicted, scores)
        with right:
            _show_picture(context, results, lit, why)
        _show_list(context, results, lit)
    else:
        _show_list(context, results, None)
        _show_picture(context, results, None, why)

    if why and row is not None:
        with st.container(border=True):
            st.subheader(f"Line {results.lines[row]:,}", anchor="picked")
            with st.container(width=480):
                true = answer_text(test.target[row], test.classes) if test.answered[row] else None
                show_answer(why, training, true)
            show_reasons(why, training, results.training_lines)
