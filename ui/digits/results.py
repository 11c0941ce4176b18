"""The Files tab: how the uploaded digits were read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from knn_core.dataset import Dataset
from knn_core.digits.examples import example_zip
from knn_core.digits.files.loading import Loaded
from knn_core.digits.sets import bitmaps_of, labels_of, names_of, places_in
from knn_core.evaluation.metrics import Results, results_of
from knn_core.export.readings import readings_csv, readings_text
from knn_core.model.digits import DigitAnswers
from knn_core.model.predictions import Predictions
from knn_core.runtime.caching import lazy
from ui import widgets
from ui.confusion import confusion_matrix
from ui.digits.batches import EXAMPLE, title_of
from ui.digits.components import Card, card, gallery, page_of
from ui.digits.context import Context
from ui.digits.map import show_map
from ui.digits.proofreading import show_pictures
from ui.digits.reading import loaded_inputs, offer_to_learn, show_left_out
from ui.digits.state import Digits
from ui.digits.why import show_why, voter_cards
from ui.downloads import download
from ui.memo import remember
from ui.text import plain, shortened
from ui.uploads import Upload
from ui.workspace import Choices

EXAMPLE_NAME = "example_digits.zip"
MISTAKES_PER_PAGE = 8
DIGITS_PER_PAGE = 36
VOTERS_BESIDE = 3
FEWEST_FOR_A_MATRIX = 20


@dataclass(frozen=True)
class Read:
    context: Context
    loaded: Loaded

    @lazy
    def answers(self) -> DigitAnswers:
        return self.context.answers("files", self.loaded.digits)

    @lazy
    def predictions(self) -> Predictions:
        return self.answers.predictions(self.context.k, self.loaded.split_rows)

    @lazy
    def results(self) -> Results | None:
        return results_of(self.predictions)

    @property
    def learned(self) -> int:
        """How many of the tested digits are themselves training examples."""
        examples = self.context.digits.training.examples
        places = remember(
            "digits.learned",
            (self.loaded, examples),
            lambda: places_in(self.loaded.digits, examples.loaded.digits),
        )
        return int((places[self.predictions.tested] >= 0).sum())

    @property
    def choices(self) -> Choices:
        """The view and the matrix's cell, which a new upload leaves behind."""
        return remember("digits.view", self.context.digits.inputs, lambda: Choices(private=True))

    def key(self, name: str) -> str:
        """A key that a new upload leaves behind."""
        return f"{name}_{self.context.digits.inputs[-1].key}"

    def digit(self, row: int) -> Dataset:
        return self.loaded.digits.take(slice(row, row + 1))

    def gallery(self, rows: Sequence[int], key: str, with_voters: bool = False) -> int:
        """Returns the chosen row."""
        digits = self.context.digits

        def choose(row: object) -> None:
            if isinstance(row, int) and row in rows:
                digits.chosen = row

        chosen, cards = digits.chosen if digits.chosen in rows else rows[0], list(map(self._card, rows))
        if with_voters:
            for row, its in zip(rows, cards, strict=True):
                its["beside"] = voter_cards(self.context, self.digit(row), VOTERS_BESIDE)
        gallery(cards, key, chosen=chosen, on_click=choose)
        return chosen

    @lazy
    def _doubts(self) -> list[bool]:
        return self.answers.doubts(self.context.k).tolist()

    def _card(self, row: int) -> Card:
        digit, answer = (
            self.digit(row),
            (self.predictions.rows.classes or ())[self.predictions.predicted[row]],
        )
        (true,), (name,) = labels_of(digit), names_of(digit)
        note = (
            f"true: {shortened(true, 12)}"
            if true not in ("", answer)
            else shortened(name.rpartition("/")[2], 14)
        )
        colour = self.context.colour(answer)
        return card(bitmaps_of(digit)[0], answer, colour, note, id=row, hint=name, doubtful=self._doubts[row])

    def explain(self, row: int) -> None:
        with st.container(border=True):
            st.caption(plain(shortened(names_of(self.digit(row))[0], 80)))
            show_why(self.context, self.digit(row), "file")


def show_files(context: Context) -> None:
    digits = context.digits
    loaded, problem = loaded_inputs(digits)
    offer_to_learn(digits)
    if problem:
        st.error(plain(problem))
    elif loaded is None and not digits.training.is_built_in:
        title = plain(shortened(digits.training.title))
        st.info(f"Trained on {title}. Now upload pictures to have them read, or draw a character.")
    elif loaded is None:
        st.info(
            "Upload a photo of some digits, or labelled files such as the book's to measure the error rate."
        )
        _example_buttons(digits)
    else:
        show_left_out(loaded)
        _show_read(Read(context, loaded))


def _example_buttons(digits: Digits) -> None:
    with st.container(horizontal=True):
        st.button(
            "Try an example zip",
            on_click=lambda: digits.offer([Upload(EXAMPLE_NAME, example_zip())], EXAMPLE),
        )
        download("Download the example", example_zip, EXAMPLE_NAME, "application/zip")


def _show_read(read: Read) -> None:
    context, loaded, results = read.context, read.loaded, read.results
    views: dict[str, Callable[[], int | None]] = {}
    if results and (results.tested >= FEWEST_FOR_A_MATRIX or (results.errors and results.tested > 1)):
        views["Mistakes"] = partial(_show_mistakes, read, results)
    if loaded.pictures:
        views["Pictures"] = partial(show_pictures, context, loaded, read.answers)
    if sum(len(picture.rows) for picture in loaded.pictures) < len(loaded.digits) or "Mistakes" in views:
        views["All digits"] = partial(_show_all, read)

    def first_view() -> str:
        """An upload opens on what it brought."""
        row = context.digits.chosen
        is_page = (
            any(row == picture.rows[0] for picture in loaded.pictures) and not loaded.digits.answered[row]
        )
        return "Pictures" if is_page else next(iter(views))

    view = remember("digits.first_view", (read.choices, list(views)), first_view)
    if results or len(views) > 1:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            if results:
                _show_headline(read, results)
            if len(views) > 1:
                names = {name: name for name in views}
                view = widgets.buttons(
                    "Show", names, "digits_view", view, read.choices, label_visibility="collapsed"
                )
    if results and (learned := read.learned):
        st.caption(f"The score flatters: the training set holds {learned:,} of these {results.tested:,}.")
    row = views[view]()
    if left_out := int((read.answers.is_corrected & loaded.digits.answered).sum()):
        st.caption(f"Not counted: {left_out:,} that you corrected, which the training set now holds.")
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, write, name, kind in (
            ("Download text", readings_text, "digits.txt", "text/plain"),
            ("Download results", readings_csv, "digits.csv", "text/csv"),
        ):
            content = partial(write, loaded, read.answers, context.k)
            download(label, content, name, kind)
        st.caption(f"{len(loaded.digits):,} read from {plain(shortened(title_of(context.digits.inputs)))}")
    if row is not None:
        show_map(context, read.digit(row), "file")


def _show_headline(read: Read, results: Results) -> None:
    other = replace(read.context, pixels=not read.context.pixels, is_aside=True)
    other_results = Read(other, read.loaded).results or results
    st.metric("Error rate", f"{results.error_rate:.2%}", width="content")
    st.metric("Errors", f"{results.errors:,} of {results.tested:,}", width="content")
    rate = f"{other_results.error_rate:.2%} ({other_results.errors:,})"
    st.metric(f"Error rate with {'pixels' if other.pixels else 'shapes'}", rate, width="content")


def _show_mistakes(read: Read, results: Results) -> int | None:
    left, right = st.columns(2, gap="medium")
    with left:
        cell = confusion_matrix(results, "digit_confusion", read.choices)
    true, predicted = results.true, results.predicted
    rows = read.predictions.tested[
        (true == cell[0]) & (predicted == cell[1]) if cell else true != predicted
    ].tolist()
    with right:
        if not rows:
            st.info("No digit is in this cell." if cell else "Every digit was read correctly.")
            return None
        st.markdown(f"**{'In this cell' if cell else 'Mistakes'}**, each beside its nearest examples")
        row = read.gallery(
            page_of(rows, MISTAKES_PER_PAGE, read.key("mistakes_page")), "mistakes", with_voters=True
        )
    with left:
        read.explain(row)
    return row


def _show_all(read: Read) -> int:
    rows = page_of(range(len(read.loaded.digits)), DIGITS_PER_PAGE, read.key("digits_page"))
    read.explain(row := read.gallery(rows, "all_digits"))
    return row
