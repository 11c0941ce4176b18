"""Neighbours that are texts, with the words that they share with the question marked."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
import streamlit as st

from knn_core.dataset import TEXT, Dataset
from knn_core.features.text_terms import shared_words
from knn_core.model.frames import answer_text
from knn_core.model.similar import id_name, row_ids
from knn_core.wording import shorten
from ui.colours import GREY, class_colour

MOST_LISTED = 30
LETTERS_IN_VIEW, MOST_LETTERS = 240, 4_000
_STYLE = """<style>
.knn-texts { max-height: 560px; overflow: hidden auto; margin: 0; padding: 0 !important; }
.knn-texts div { overflow-wrap: anywhere; }
.knn-texts li { display: block; margin: 0 0 .45rem !important; padding: 0 .4rem 0 .6rem; }
.knn-texts small, .knn-texts summary { opacity: .7; font-size: .8rem; }
.knn-texts mark { padding: 0; border-radius: 3px; background: #F0C42055; color: inherit; }
</style>"""


def _marked(text: str, question: str) -> str:
    pieces = shared_words(text, question[:MOST_LETTERS])
    return "".join(f"<mark>{escape(piece)}</mark>" if shared else escape(piece) for piece, shared in pieces)


def _paragraph(text: str, question: str) -> str:
    """The rest of a long text is folded away."""
    if len(text) <= 1.2 * LETTERS_IN_VIEW:
        return f'<div dir="auto">{_marked(text, question) or "<small>no text</small>"}</div>'
    cut = text.rfind(" ", LETTERS_IN_VIEW // 2, LETTERS_IN_VIEW) + 1 or LETTERS_IN_VIEW
    rest = _marked(text[cut:MOST_LETTERS], question) + "…" * (len(text) > MOST_LETTERS)
    more = f"<details><summary>more</summary>{rest}</details>"
    return f'<div dir="auto">{_marked(text[:cut], question)}{more}</div>'


def _texts(rows: Dataset, row: int) -> Iterator[str]:
    for column in rows.columns_of(TEXT):
        yield (rows.categories[column] or ())[int(rows.values[row, column])]


def show_texts(
    question: Dataset, neighbours: Dataset, distances: np.ndarray, notes: Sequence[str] = ()
) -> None:
    """`notes` are one for each neighbour."""
    listed, items = neighbours.take(slice(MOST_LISTED)), []
    for row, name in enumerate(row_ids(listed).to_pylist()):
        facts = [
            f"distance {distances[row]:.3f}",
            f"{shorten(id_name(listed))} {shorten(name)}",
            *notes[row : row + 1],
        ]
        if listed.target_name:
            facts.insert(0, shorten(answer_text(listed.target[row], listed.classes)))
        colour = class_colour(int(listed.target[row])) if listed.classes else GREY
        texts = "".join(map(_paragraph, _texts(listed, row), _texts(question, 0)))
        below = f"<small>{escape(' · '.join(facts))}</small>"
        items.append(f'<li style="border-left:4px solid {colour}">{texts}{below}</li>')
    st.markdown("**The nearest texts**, with shared words marked")
    st.html(
        f'{_STYLE}<ol class="knn-texts" tabindex="0" aria-label="The nearest texts">{"".join(items)}</ol>'
    )
    if len(listed) < len(neighbours):
        st.caption(f"The first {len(listed)} are shown.")
