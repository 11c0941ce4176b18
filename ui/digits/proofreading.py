"""Pictures beside their text, to be checked and put right."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
import streamlit as st

from knn_core.digits.files.loading import Loaded, Picture
from knn_core.model.digits import DigitAnswers, spaced
from knn_core.wording import count_of
from ui import widgets
from ui.digits.components import proof_sheet
from ui.digits.context import Context
from ui.digits.state import Digits
from ui.digits.why import correct, show_why
from ui.memo import remember
from ui.text import shortened

PICTURES_PER_PAGE = 30
PREVIEW_SIDE = 2_000  # enough to zoom into


@dataclass
class _Shown:
    """What the browser has. While that stays the same it is not sent again, picture and all."""

    data: dict[str, Any]
    chosen: int


class _Action(msgspec.Struct):
    """It picks a character, and may correct or remove it."""

    number: int  # rising, so that one that is sent again is done once
    place: tuple[int, int]  # the picture and its mark, which unlike a row outlast a removal
    label: str = ""
    remove: bool = False


def show_pictures(context: Context, loaded: Loaded, answers: DigitAnswers) -> int:
    """Returns the row that is explained."""
    digits, pictures = context.digits, loaded.pictures
    number = next((n for n, each in enumerate(pictures) if digits.chosen < each.rows.stop), len(pictures) - 1)
    picture = pictures[number]
    row = min(max(digits.chosen, picture.rows[0]), picture.rows[-1])
    _sheet(context, loaded, answers, number, row)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        _tools(digits, loaded, picture, row, answers.doubts(context.k))
    show_why(context, loaded.digits.take(slice(row, row + 1)), "file")
    st.caption(
        "Click a character in the picture or the text. Then a key corrects it, Delete removes it, ← and → "
        "move, and Enter goes to the next doubtful one."
    )
    if len(pictures) > 1:
        _all_pictures(digits, pictures, number)
    return row


def _remove(digits: Digits, picture: Picture, row: int) -> None:
    if len(picture.rows) > 1:
        digits.remove_marks(
            picture.file, digits.removed(picture.file) | {int(picture.marks[row - picture.rows[0]])}
        )
        digits.chosen = row - (row == picture.rows[-1])


def _sheet(context: Context, loaded: Loaded, answers: DigitAnswers, number: int, row: int) -> None:
    from knn_core.digits.photo.reading import preview  # scipy comes with it, and is slow to import

    digits, picture = context.digits, loaded.pictures[number]
    file, turns = picture.file, digits.edit_of(picture.file).quarter_turns
    jpeg = remember(
        "digits.preview", (file, turns), lambda: preview(file.read(), file.name, turns, PREVIEW_SIDE)
    )

    def content() -> _Shown:
        first = number - number % PICTURES_PER_PAGE
        labels, doubts = answers.labels(context.k), answers.doubts(context.k).tolist()
        listed = [
            _reading(its_number, each, labels, doubts, each is picture)
            for its_number, each in enumerate(loaded.pictures[first:][:PICTURES_PER_PAGE], first)
        ]
        keys = [label for label in digits.training.classes if len(label) == 1]
        return _Shown({"picture": base64.b64encode(jpeg).decode(), "readings": listed, "labels": keys}, -1)

    shown = remember("digits.proof", (loaded, answers, context.k, file, turns), content)
    if shown.chosen != row or "proof" not in st.session_state:
        shown.chosen = row
        shown.data = shown.data | {"chosen": row, "done": digits.last_action, "version": uuid4().hex}

    def act(actions: Any) -> None:
        with suppress(msgspec.ValidationError):  # a browser can send anything
            for action in msgspec.convert(actions, list[_Action]):
                if action.number > digits.last_action:
                    digits.last_action = action.number
                    _act(digits, loaded, action)
                    shown.chosen = digits.chosen

    proof_sheet(shown.data, act)


def _act(digits: Digits, loaded: Loaded, action: _Action) -> None:
    number, mark = action.place
    if not 0 <= number < len(loaded.pictures) or mark not in (
        marks := loaded.pictures[number].marks.tolist()
    ):
        return
    digits.chosen = row = loaded.pictures[number].rows[marks.index(mark)]
    if action.remove:
        _remove(digits, loaded.pictures[number], row)
    else:
        correct(digits, loaded.digits.take(slice(row, row + 1)), action.label)


def _reading(
    number: int, picture: Picture, labels: Sequence[str], doubts: Sequence[bool], is_shown: bool
) -> dict[str, Any]:
    boxes, marks = picture.boxes.round(4).tolist(), picture.marks.tolist()
    characters = [
        {
            "row": row,
            "place": [number, mark],
            "label": shortened(label),
            "doubtful": doubts[row],
            "before": before,
            "box": is_shown and box,
        }
        for row, mark, (before, label), box in zip(
            picture.rows, marks, spaced(picture, labels), boxes, strict=True
        )
    ]
    return {"name": shortened(picture.file.name, 80), "characters": characters}


def _tools(digits: Digits, loaded: Loaded, picture: Picture, row: int, doubts: np.ndarray) -> None:
    doubtful = [each for other in loaded.pictures for each in other.rows if doubts[each]]
    following = next((each for each in doubtful if each > row), doubtful[0] if doubtful else row)
    edit, removed = digits.edit_of(picture.file), digits.removed(picture.file)
    st.button(
        f"Next doubtful ({len(doubtful):,})",
        "next_doubtful",
        on_click=partial(setattr, digits, "chosen", following),
        disabled=not doubtful,
        icon=":material/skip_next:",
    )
    turned = edit._replace(quarter_turns=(edit.quarter_turns + 1) % 4)
    st.button("Rotate", on_click=digits.edit, args=(picture, turned), icon=":material/rotate_right:")
    st.button(
        "Remove this mark",
        on_click=_remove,
        args=(digits, picture, row),
        disabled=len(picture.rows) == 1,
        icon=":material/ink_eraser:",
    )
    if removed:
        label = f"Bring back {count_of(len(removed), 'mark')}"
        st.button(label, on_click=digits.remove_marks, args=(picture.file, frozenset()), type="tertiary")
    start, sync = widgets.synced(
        "single", edit.single, lambda on: digits.edit(picture, edit._replace(single=on)), id(picture.file)
    )
    st.checkbox("This is one character", start, disabled=digits.all_single, **sync)


def _all_pictures(digits: Digits, pictures: Sequence[Picture], number: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        start, sync = widgets.synced("all_single", digits.all_single, partial(setattr, digits, "all_single"))
        st.checkbox("Every picture shows one character", start, **sync)
        if len(pictures) > PICTURES_PER_PAGE:

            def turn(page: int) -> None:
                digits.chosen = pictures[(page - 1) * PICTURES_PER_PAGE].rows[0]

            page, sync = widgets.synced("pictures_page", number // PICTURES_PER_PAGE + 1, turn, len(pictures))
            st.pagination(-(-len(pictures) // PICTURES_PER_PAGE), default=page, **sync)
