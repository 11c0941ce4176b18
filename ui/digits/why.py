"""One digit's answer: what was seen, who voted, and a way to put it right."""

import streamlit as st

from knn_core.dataset import Dataset
from knn_core.digits.sets import bitmaps_of, labels_of, names_of, packed_set
from knn_core.wording import count_of
from ui.bars import Bar, show_bars
from ui.colours import GREY
from ui.digits.components import Card, card, gallery
from ui.digits.context import Context
from ui.digits.state import Digits
from ui.text import plain, shortened

MOST_BARS = 5
MOST_VOTERS = 40
LONGEST_LABEL = 40


def voter_cards(context: Context, digit: Dataset, most: int = MOST_VOTERS) -> list[Card]:
    why, places = context.explain(digit), 1 if context.pixels else 2
    voters = why.training.take(why.listed[:most])
    return [
        card(bitmap, label, context.colour(label), f"{distance:.{places}f}", hint=name)
        for bitmap, label, name, distance in zip(
            bitmaps_of(voters), labels_of(voters), names_of(voters), why.distances[:most], strict=True
        )
    ]


def show_why(context: Context, digit: Dataset, key: str) -> None:
    """`digit` has one row."""
    why = context.explain(digit)
    classes = why.training.classes or ()
    with st.container(horizontal=True):
        with st.container(width=100):
            gallery([card(bitmaps_of(digit)[0], "", GREY, "What it saw")], f"{key}_seen", size=80)
        st.metric("Read as", plain(shortened(why.answer)), width="content")
        with st.container(width=160):
            show_bars(
                Bar(classes[code], share, count_of(voters, "vote"), context.colour(classes[code]))
                for code, voters, share in why.votes[:MOST_BARS]
            )
        with st.container(width=250):
            _correction_form(context.digits, digit, key)
    said = [*(f":orange-badge[Doubtful] {doubt}" for doubt in why.doubts), *map(plain, why.remarks)]
    if said:
        st.caption(" ".join(said))
    st.markdown("**Nearest examples**, with their distances")
    gallery(voter_cards(context, digit), f"{key}_voters")


def correct(digits: Digits, digit: Dataset, typed: str) -> None:
    if label := " ".join(typed[:LONGEST_LABEL].split()):
        digits.correct(packed_set(digit.values, [label], ["your correction"]))


def _correction_form(digits: Digits, digit: Dataset, key: str) -> None:
    form = st.form(f"{key}_correction", clear_on_submit=True, border=False)
    with form, st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.text_input("Wrong? It is a", key=f"{key}_label", max_chars=LONGEST_LABEL, width=130)
        st.form_submit_button(
            "Correct it", on_click=lambda: correct(digits, digit, st.session_state[f"{key}_label"])
        )
