"""With nothing to predict: the rows most like one row, and the neighbours of many."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import streamlit as st

from knn_core.dataset import TEXT, Dataset
from knn_core.errors import InputError
from knn_core.model import similar
from knn_core.model.similar import Matches
from knn_core.wording import count_of, shorten
from ui import widgets
from ui.downloads import table_downloads
from ui.explore.ask import show_picture
from ui.explore.context import Context, row_title
from ui.explore.texts import show_texts
from ui.explore.typed_row import Question, ask_about_row, current_question, row_inputs, text_inputs
from ui.memo import remember
from ui.progress import progress_bar
from ui.rows import row_list
from ui.tables.second_file import second_file
from ui.text import plain

MOST_ROWS_IN_VIEW = 10
MOST_LINES_LISTED = 1_000
PICTURE_HEIGHT = 400


class Around(NamedTuple):
    """A row and its neighbours as the picture takes them: all of one class."""

    training: Dataset
    row: Dataset
    listed: np.ndarray
    predicted: int = 0


def _look_up(context: Context, question: Question) -> None:
    training, problems = context.dataset, remember("table.look_up", None, list[str])
    own = [] if question.own_row is None else [question.own_row]
    (current,) = similar.row_ids(training.take(np.array(own))).to_pylist() if own else ("",)

    def write(wanted: str) -> None:
        try:
            rows = similar.find_rows(training, wanted).tolist() if wanted.strip() else [None]
        except InputError as error:
            problems.append(str(error))
            return
        ask_about_row(context, rows[0])
        if len(rows) > 1:
            problems.append(f"{len(rows):,} rows have that id. This is the first of them.")

    start, sync = widgets.synced("look_up", current, write)
    example = similar.row_ids(training.take(slice(1)))[0].as_py()
    label = plain(f"Look up by {shorten(similar.id_name(training))}")
    st.text_input(label, start, placeholder=f"such as {shorten(example)}", **sync)
    if problems:
        st.warning(plain(problems.pop()))


def show_similar(context: Context) -> None:
    dataset, question = context.dataset, current_question(context)
    own = None if question.own_row is None else np.array([question.own_row])
    asked = question.row if own is None else context.fit.training.take(own)
    matches = similar.similar_to(context.fit, asked, context.in_use.k, own)
    rows, frame = matches.rows[matches.rows != similar.NO_ROW], matches.frame()
    if own is None:
        frame = frame.drop(columns="id")

    text_inputs(context, question)
    result, side = st.container(key="ask").columns([2, 1], gap="medium")
    with side:
        _look_up(context, question)
        if question.own_row is None:
            st.caption("A typed row. Look another up, or click a point.")
        else:
            st.caption(
                f"{plain(row_title(dataset, question.own_row))} of the file. Edit it, or click a point."
            )
        row_inputs(context, question)
    with result:
        if TEXT in dataset.kinds:
            notes = matches.differences(0) if matches.has_differences else ()
            show_texts(question.row, dataset.take(rows), matches.distances[0], notes)
        else:
            title = "the typed row" if question.own_row is None else row_title(dataset, question.own_row)
            st.markdown(f"**The nearest rows** to {plain(title[0].lower() + title[1:])}")
            listed = frame.drop(columns=["id", "rank"], errors="ignore")
            height = 35 * (MOST_ROWS_IN_VIEW + 1) + 3 if len(rows) > MOST_ROWS_IN_VIEW else "auto"
            row_list(listed, "The nearest rows", height=height)
        with st.container(horizontal=True):
            table_downloads("Download", "neighbours", lambda: frame, *frame.shape)
        alike = replace(dataset, classes=("rows",), target=np.zeros(len(dataset), np.int32))
        show_picture(context, alike, Around(alike, question.row, rows), PICTURE_HEIGHT)


def _show_matches(matches: Matches, stem: str) -> None:
    lines = int(np.count_nonzero(matches.rows != similar.NO_ROW))
    first = matches.head(max(MOST_LINES_LISTED // matches.rows.shape[1], similar.MOST_DESCRIBED + 1)).frame()
    with st.container(horizontal=True, vertical_alignment="center"):
        some = f" The first {len(first):,} are listed." * (len(first) < lines)
        st.caption(f"{count_of(lines, 'neighbour')} of {count_of(len(matches.queries), 'row')}.{some}")
        table_downloads("Download", stem, matches.frame, lines, first.shape[1])
    row_list(first, "Each row's neighbours")


def show_every_row(context: Context) -> None:
    model, k = context.fit, context.in_use.k
    with progress_bar("Finding every row's neighbours…") as progress:
        matches = remember(
            "table.similar", (model, k), lambda: similar.similar_rows(model, k, progress=progress)
        )
    _show_matches(matches, "all_neighbours")


def show_file(context: Context) -> None:
    second = second_file(context.in_use.contents, "Upload rows to find neighbours for")
    if second is None:
        st.caption("Each of its rows gets its nearest rows of the table, to read here or to download.")
        return
    model, k, queries = context.fit, context.in_use.k, second[1]
    with progress_bar("Finding the neighbours…") as progress:
        key = (model, k, queries)
        matches = remember(
            "table.second.similar", key, lambda: similar.similar_rows(model, k, queries, progress=progress)
        )
    _show_matches(matches, "file_neighbours")
