"""The first tab: the table as a picture, and one row's answer."""

from html import escape

import streamlit as st

from knn_core.dataset import TEXT, Dataset
from knn_core.model.frames import answer_text
from knn_core.model.pipeline import lowered_k
from ui.explore import scatter
from ui.explore.axes import close_up_control, view_controls
from ui.explore.context import Context, note_sample, row_title
from ui.explore.texts import show_texts
from ui.explore.typed_row import ask_about_row, current_question, row_inputs, text_inputs
from ui.explore.why import show_answer, show_doubts, show_reasons
from ui.plot import Click, plot
from ui.progress import progress_bar
from ui.text import plain, show_notes

PICTURE_HEIGHT, BESIDE_TEXTS_HEIGHT = 470, 340


def show_picture(context: Context, dataset: Dataset, around: scatter.Neighbourhood, height: int) -> None:
    """The table's rows in the classes of `dataset`. A click asks about a row."""

    def clicked(click: Click) -> None:
        if click.id is not None:
            ask_about_row(context, int(click.id))

    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        view, close = view_controls(context, around.row), close_up_control()
    traces = scatter.points(view, dataset, context.drawn, dataset.target, scatter.BEHIND_VOTERS)
    traces += scatter.neighbourhood(view, around, clickable=True)
    figure = scatter.figure(view, dataset, traces, around, close)
    with chart:
        plot(figure, "rows", "The table's rows, with lines to the nearest", height, clicked)
    note_sample(len(context.drawn), len(dataset))


def show_ask(context: Context) -> None:
    dataset, question, model = context.dataset, current_question(context), context.in_use.model
    with progress_bar("Finding the neighbours…"):
        why = model.why(question.row, context.most_k, question.own_row)

    text_inputs(context, question)
    has_text = TEXT in dataset.kinds
    result, side = st.container(key="ask").columns([1, 1] if has_text else [2, 1], gap="medium")
    with result:
        # On a phone the other column comes below the picture.
        answer = escape(answer_text(why.predicted, dataset.classes))
        st.html(f'<span class="knn-narrow">The answer is <b>{answer}</b>.</span>')
        if has_text:
            show_texts(why.row, dataset.take(why.listed), why.distances)
    with side:
        row = question.own_row
        show_answer(why, None if row is None else answer_text(dataset.target[row], dataset.classes))
        show_doubts(why)
        show_notes(lowered_k(context.in_use.k, len(dataset))[1])
        if row is None:
            st.caption(f"Type a new {'text above' if has_text else 'row here'}, or click a point.")
        else:
            title = plain(row_title(dataset, row))
            st.caption(f"{title} of the file, answered without its own vote. Edit it to try a new row.")
        row_inputs(context, question)
    with side if has_text else result:
        show_picture(context, dataset, why, BESIDE_TEXTS_HEIGHT if has_text else PICTURE_HEIGHT)
    show_reasons(why, context.in_use.contents)
