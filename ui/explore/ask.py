"""The first tab: the table as a picture, and one row's answer."""

import streamlit as st

from knn_core.model.explanations import Explanation
from knn_core.model.frames import answer_text
from ui.explore import scatter
from ui.explore.axes import view_controls
from ui.explore.context import Context, note_sample
from ui.explore.typed_row import Question, ask_about_row, current_question, row_inputs
from ui.explore.why import show_answer, show_reasons
from ui.plot import Click, plot
from ui.progress import progress_bar


def _explain(context: Context, question: Question) -> Explanation:
    with progress_bar("Finding the neighbours…"):
        return context.model.why(
            context.dataset.with_values(question.values[None]), context.most_k, question.own_row
        )


def show_ask(context: Context) -> None:
    dataset, question, lines = context.dataset, current_question(context), context.table.lines
    why = _explain(context, question)

    def clicked(click: Click) -> None:
        if click.id is not None:
            ask_about_row(context, int(click.id))

    picture, side = st.columns([2, 1], gap="medium")
    with picture:
        chart = st.container()
        view = view_controls(context)
        traces = scatter.points(view, dataset, context.drawn, dataset.target) + scatter.neighbourhood(
            view, dataset, why
        )
        with chart:
            plot(
                scatter.figure(view, dataset, traces, why),
                "rows",
                "The table's rows, with lines to the voters",
                500,
                clicked,
            )
        note_sample(len(context.drawn), len(dataset))
    with side:
        row = question.own_row
        show_answer(why, dataset, None if row is None else answer_text(dataset.target[row], dataset.classes))
        if row is None:
            st.caption("Type a new row here, or click a point in the picture.")
        else:
            st.caption(
                f"Line {lines[row]:,} of the file, answered without its own vote. Edit it to try a new row."
            )
        row_inputs(context)
    show_reasons(why, dataset, lines)
