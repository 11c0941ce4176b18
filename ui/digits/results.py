"""The Files tab: how the uploaded digits were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import streamlit as st

from knn_core.digits.classifier import Answers
from knn_core.digits.files.loading import Loaded
from knn_core.digits.readings import picture_text, results_csv
from knn_core.evaluation.metrics import Results as Scored
from ui.confusion import confusion_matrix
from ui.digits.components import Card, boxed_picture, card, gallery
from ui.digits.context import DISTANCE_NAMES, Context
from ui.digits.map import show_map
from ui.digits.sources import example_buttons, show_notes
from ui.digits.state import title_of
from ui.digits.why import show_why, voter_cards
from ui.memo import remember
from ui.text import plain, shortened

MISTAKES_PER_PAGE = 8
DIGITS_PER_PAGE = 40
VOTERS_BESIDE = 3
FEWEST_FOR_A_MATRIX = 20
LONG_TEXT_HEIGHT = 340  # it cuts a line in half, which shows that there is more


@dataclass(frozen=True)
class Results:
    context: Context
    loaded: Loaded
    answers: Answers

    def key(self, name: str) -> str:
        """A key that a new upload leaves behind."""
        return f"{name}_{self.context.digits.inputs_version}"

    def choose(self, row: object) -> None:
        st.session_state["chosen_digit"] = (self.key("digit"), row)

    def chosen(self, among: Sequence[int]) -> int:
        key, row = st.session_state.get("chosen_digit", (None, None))
        return int(row) if key == self.key("digit") and row in among else among[0]

    def card(self, row: int) -> Card:
        digits, k = self.loaded.digits, self.context.k
        answer, true = self.answers.label(row, k), digits.labels[row]
        note = (
            f"true: {shortened(true, 12)}"
            if true not in ("", answer)
            else shortened(digits.names[row].rpartition("/")[2], 14)
        )
        doubtful = bool(self.answers.doubts(k)[row])
        colour = self.context.colour(answer)
        return card(
            digits.bitmap(row), answer, colour, note, id=row, hint=digits.names[row], doubtful=doubtful
        )

    def explain(self, row: int) -> None:
        st.caption(plain(shortened(self.loaded.digits.names[row], 80)))
        show_why(self.context, self.loaded.digits, self.answers, row, "file")


def show_files(context: Context) -> None:
    inputs = context.digits.inputs
    if inputs is None:
        st.info(
            "Upload a photo of some digits, or labelled files such as the book's to measure the error rate."
        )
        example_buttons(context.digits)
        return
    loaded, k = inputs.loaded, context.k
    show_notes(loaded.notes, bool(loaded.problems))
    answers = context.answers("files", loaded.digits)
    results, scores = Results(context, loaded, answers), answers.scores(loaded.digits, k)
    views = {}
    if scores:
        _show_headline(results, scores)
        if scores.tested >= FEWEST_FOR_A_MATRIX or (scores.errors and scores.tested > 1):
            views["Mistakes"] = lambda: _show_mistakes(results, scores)
    if loaded.pictures:
        views["Pictures"] = lambda: _show_picture(results)
    if len(loaded.pictures) != 1 or len(loaded.pictures[0].rows) < len(loaded.digits):
        views["All digits"] = lambda: _show_all(results)

    with st.container(horizontal=True, vertical_alignment="center"):
        view = next(iter(views))
        if len(views) > 1:
            view = st.segmented_control(
                "Show",
                list(views),
                default=view,
                required=True,
                key=results.key("view"),
                label_visibility="collapsed",
            )
        st.caption(f"{len(loaded.digits):,} read from {plain(shortened(title_of(inputs.uploads)))}")
        st.download_button(
            "Download results",
            lambda: results_csv(loaded, answers, k),
            "digits.csv",
            "text/csv",
            on_click="ignore",
        )
        st.button("Close", on_click=context.digits.close_inputs, help="Put these files away.")
    if (row := views[view]()) is not None:
        show_map(context, loaded.digits.bitmap(row), "file")


def _show_headline(results: Results, scores: Scored) -> None:
    context, digits = results.context, results.loaded.digits
    other = replace(context, pixels=not context.pixels)
    other_scores = other.answers("files", digits).scores(digits, context.k) or scores
    with st.container(horizontal=True):
        st.metric("Error rate", f"{scores.error_rate:.2%}")
        st.metric("Errors", f"{scores.errors:,} of {scores.tested:,}")
        rate = f"{other_scores.error_rate:.2%} ({other_scores.errors:,})"
        st.metric(f"Error rate with {DISTANCE_NAMES[other.pixels].lower()}", rate)
    if left_out := len(digits.labelled()) - scores.tested if results.answers.corrected.any() else 0:
        st.caption(f"Not counted: {left_out:,} that you corrected, which the training set now holds.")


def _page_of(rows: Sequence[int], size: int, key: str) -> Sequence[int]:
    pages = -(-len(rows) // size)
    page = st.pagination(pages, key=f"{key}_{pages}") if pages > 1 else 1
    return rows[(page - 1) * size : page * size]


def _show_mistakes(results: Results, scores: Scored) -> int | None:
    context = results.context
    left, right = st.columns([2, 3], gap="medium")
    with left:
        cell = confusion_matrix(scores, "digit_confusion")
    is_shown = (
        (scores.true == cell[0]) & (scores.predicted == cell[1]) if cell else scores.true != scores.predicted
    )
    with right:
        rows = results.answers.tested(results.loaded.digits)[is_shown].tolist()
        if not rows:
            st.info("No digit is in this cell." if cell else "Every digit was read correctly.")
            return None
        st.markdown(f"**{'In this cell' if cell else 'Mistakes'}**, each beside its nearest examples")
        rows = _page_of(rows, MISTAKES_PER_PAGE, results.key("mistakes_page"))
        digits, row = results.loaded.digits, results.chosen(rows)
        cards = [
            results.card(row)
            | {"beside": voter_cards(context, context.explain(digits.bitmap(row)), VOTERS_BESIDE)}
            for row in rows
        ]
        gallery(cards, "mistakes", chosen=row, on_click=results.choose)
        with st.container(border=True):
            results.explain(row)
    return row


def _show_all(results: Results) -> int:
    left, right = st.columns(2, gap="medium")
    with left:
        rows = _page_of(range(len(results.loaded.digits)), DIGITS_PER_PAGE, results.key("digits_page"))
        row = results.chosen(rows)
        gallery(list(map(results.card, rows)), "all_digits", chosen=row, on_click=results.choose)
    with right:
        results.explain(row)
    return row


def _show_picture(results: Results) -> int:
    from knn_core.digits.photo.handwriting import preview  # scipy comes with it, and is slow to import

    pictures, k = results.loaded.pictures, results.context.k
    left, right = st.columns(2, gap="medium")
    with left:
        number = 0
        if len(pictures) > 1:
            names = [picture.file.name for picture in pictures]
            number = st.selectbox(
                "Picture", range(len(names)), format_func=names.__getitem__, key=results.key("picture")
            )
        picture, labels, doubts = pictures[number], results.answers.labels(k), results.answers.doubts(k)
        jpeg = remember(
            "digit_preview",
            (results.key("picture"), number),
            lambda: preview(picture.file.read(), picture.file.name),
        )
        boxes = [
            {"id": row, "place": place, "title": shortened(labels[row], 12), "doubtful": bool(doubts[row])}
            for row, place in zip(picture.rows, np.round(picture.boxes, 4).tolist(), strict=True)
        ]
        row = results.chosen(picture.rows)
        boxed_picture(jpeg, boxes, row, results.choose)
        st.caption("Click a box to see why. A dashed box with a ? is doubtful.")
    with right:
        height: int | Literal["content"] = LONG_TEXT_HEIGHT if len(picture.line_lengths) > 8 else "content"
        with st.container(key="reading"):
            st.code(picture_text(picture, labels), language=None, wrap_lines=True, height=height)
        st.html("<style>.st-key-reading code { font-size: 1.6rem; letter-spacing: 0.1em }</style>")
        results.explain(row)
    return row
