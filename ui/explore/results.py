"""The answers for many rows: scores, picture, list, and the reasons for any one of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from knn_core.dataset import TEXT, Dataset
from knn_core.evaluation.metrics import Results, results_of
from knn_core.model.explanations import Explanation
from knn_core.model.frames import answer_text, decoded, feature_columns, row_names, side_by_side
from knn_core.model.pipeline import Model, lowered_k
from knn_core.model.predictions import Predictions
from knn_core.model.views import MOST_DRAWN
from knn_core.wording import count_of
from ui import widgets
from ui.confusion import confusion_matrix
from ui.downloads import table_downloads
from ui.explore import scatter
from ui.explore.axes import close_up_control, view_controls
from ui.explore.context import Context, line_of, note_sample, row_at, row_title
from ui.explore.texts import show_texts
from ui.explore.why import show_answer, show_doubts, show_reasons
from ui.memo import remember
from ui.plot import Click, plot
from ui.risk import priced, show_catch, show_risk
from ui.rows import MOST_CELLS_LISTED, row_list
from ui.scores import predicted_against_true, show_headline, show_per_class
from ui.text import plain, show_notes
from ui.workspace import Choices

MOST_LISTED = 2_000
MOST_PROBABILITIES_LISTED = 12  # a download has them all
PICTURE_HEIGHT = 440


@dataclass(frozen=True, eq=False)
class Answered:
    name: str  # keeps the hold-out's charts and results apart from the second file's
    model: Model
    predictions: Predictions
    rows: Dataset  # as the model takes them; `predictions.rows` has the names to display
    cells: Callable[[np.ndarray], pd.DataFrame]  # these rows, as a download should have them
    choices: Choices  # holds the picked row and the chosen cell
    is_training: bool = False

    @property
    def picked(self) -> int | None:
        row = row_at(self.rows, self.choices, "picked")
        return row if row is not None and self.predictions.has_answer[row] else None

    def pick(self, row: int | None) -> None:
        self.choices.set("picked", None if row is None else line_of(self.rows, row))

    def clicked(self, click: Click) -> None:
        if click.id is not None:
            self.pick(int(click.id))


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // MOST_DRAWN) or 1]


def _point_to_reasons(answered: Answered) -> None:
    """The reasons are far down the page, so say beside the click that they are there."""
    row, predictions = answered.picked, answered.predictions
    if row is None:
        st.caption("Click a point to see why it got its answer.")
        return
    answer = plain(answer_text(predictions.predicted[row], predictions.rows.classes))
    st.markdown(f"{plain(row_title(answered.rows, row))} gets the answer **{answer}**. [See why ↓](#picked)")


def _show_scores(answered: Answered, results: Results) -> np.ndarray | None:
    """Returns the rows of the confusion matrix's chosen cell."""
    show_headline(results, answered.is_training)
    if results.decision:
        show_catch(results)
    tested = answered.predictions.tested
    if not results.classes:
        drawn = _thinned(np.arange(len(tested)))
        figure = predicted_against_true(results.true[drawn], results.predicted[drawn], tested[drawn])
        plot(figure, f"{answered.name}_fit", "Predicted against true values", 300, answered.clicked)
        return None
    cell = confusion_matrix(results, f"{answered.name}_confusion", answered.choices)
    return cell and tested[(results.true == cell[0]) & (results.predicted == cell[1])]


def _show_picture(
    context: Context, answered: Answered, lit: np.ndarray | None, why: Explanation | None
) -> None:
    predictions, test, chart = answered.predictions, answered.predictions.rows, st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        view, close = view_controls(context, test), why is not None and close_up_control()
    placed = np.flatnonzero(predictions.has_answer)
    drawn, colours = _thinned(placed), np.where(test.answered, test.target, predictions.predicted)
    fading = scatter.BEHIND_CHOSEN if lit is not None else scatter.BEHIND_VOTERS if why else 1
    traces = scatter.points(view, test, drawn, colours, fading)
    if lit is not None and len(lit):
        traces += [
            trace | {"showlegend": False} for trace in scatter.points(view, test, _thinned(lit), colours)
        ]
        traces.append(scatter.rings(view, test, _thinned(lit), colours, "in the chosen cell"))
    elif lit is None and test.classes is not None:
        traces.append(scatter.rings(view, test, np.intersect1d(drawn, predictions.wrong), colours, "mistake"))
    if why:
        traces += scatter.neighbourhood(view, why)
    with chart:
        figure = scatter.figure(view, context.dataset, traces, why, close)
        plot(figure, f"{answered.name}_rows", "The answered rows", PICTURE_HEIGHT, answered.clicked)
    _point_to_reasons(answered)
    note_sample(len(drawn), len(placed))


def _show_list(answered: Answered, lit: np.ndarray | None) -> None:
    predictions, test = answered.predictions, answered.predictions.rows
    chosen = np.arange(len(test)) if lit is None else lit
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        can_be_wrong = lit is None and test.classes is not None and len(predictions.tested)
        if can_be_wrong and widgets.checkbox("Only mistakes", "mistakes"):
            chosen = predictions.wrong

    rows = chosen[: min(MOST_LISTED, MOST_CELLS_LISTED // len(test.columns))]
    listed = test.take(rows)
    true = {"true": decoded(listed.target, test.classes)} if test.answered.any() else {}
    answers = remember(  # the probabilities cost a search
        f"table.{answered.name}.listed",
        (predictions, rows.tobytes()),
        lambda: predictions.columns(rows, len(test.classes or ()) <= MOST_PROBABILITIES_LISTED),
    )
    leading = side_by_side(row_names(listed), true, answers)
    frame = side_by_side(leading, feature_columns(listed))

    def file() -> pd.DataFrame:
        return side_by_side(answered.cells(chosen), predictions.columns(chosen))

    with toolbar:
        first = f"The first {len(rows):,} of " * (len(rows) < len(chosen))
        st.caption(f"{first}{count_of(len(chosen), 'row')}. Tick one to see why it got its answer.")
        width = frame.shape[1] + len(test.classes or ())
        table_downloads("Download", "predictions", file, len(chosen), width)

    def ticked(places: list[int]) -> None:
        answered.pick(int(rows[places[0]]) if places else None)

    place = np.flatnonzero(rows == answered.picked).tolist()
    start, sync = widgets.synced(
        f"{answered.name}_list", place, ticked, rows.tobytes(), lambda state: state.selection.rows
    )
    row_list(
        frame,
        "Each row with its answer",
        [name for name, dtype in leading.dtypes.items() if dtype.kind == "f"] if test.classes else (),
        column_config={"flag": {"width": "medium"}} if predictions.flags[rows].any() else {},
        height=280 if len(rows) > 7 else "auto",
        key=sync["key"],
        on_select=sync["on_change"],
        selection_mode="single-row",
        selection_default={"selection": {"rows": start}},
    )


def show_results(context: Context, answered: Answered, columns: Sequence[DeltaGenerator] | None) -> None:
    """`columns` are for the scores and the picture. Without true answers the list comes first."""
    predictions, model, row = answered.predictions, answered.model, answered.picked
    why = None if row is None else model.why(answered.rows.take(np.array([row])), context.most_k)
    results = results_of(predictions)
    if results and columns:
        results = priced(results, context.in_use.costs)
        with columns[0]:
            lit = _show_scores(answered, results)
        with columns[1]:
            _show_picture(context, answered, lit, why)
        if model.decision and not answered.is_training:  # their curves would only flatter
            show_risk(results, answered.name, bool(model.decision.costs))
        if results.classes:
            show_per_class(results)
        _show_list(answered, lit)
    else:
        _show_list(answered, None)
        _show_picture(context, answered, None, why)
    show_notes(lowered_k(context.in_use.k, len(model.training))[1])

    if why and row is not None:
        test = predictions.rows
        with st.container(border=True):
            st.subheader(plain(row_title(test, row)), anchor="picked")
            with st.container(width=480):
                show_answer(why, answer_text(test.target[row], test.classes) if test.answered[row] else None)
                show_doubts(why)
            if TEXT in test.kinds:
                show_texts(why.row, why.training.take(why.listed), why.distances)
            show_reasons(why, context.in_use.contents)
