"""The Draw and Camera tabs."""

import streamlit as st

from knn_core.dataset import Dataset
from knn_core.digits.drawing import drawn_bitmap, parse_strokes
from knn_core.digits.examples import example_strokes
from knn_core.digits.sets import digit_set
from ui.digits.components import drawing_pad
from ui.digits.context import Context
from ui.digits.map import show_map
from ui.digits.why import show_why
from ui.memo import remember
from ui.text import shortened
from ui.uploads import Upload


def show_draw(context: Context) -> None:
    digits = context.digits
    strokes = example_strokes() if digits.drawing is None else digits.drawing

    def as_digit() -> Dataset | None:
        bitmap = drawn_bitmap(strokes)
        return None if bitmap is None else digit_set(bitmap[None], [""], ["drawing"])

    def keep(message: object) -> None:
        digits.drawing = parse_strokes(message)

    drawn = remember("digits.drawing", strokes, as_digit)
    pad, why = st.columns([4, 7], gap="medium")
    # On a phone the explanation is below the fold, so the pad shows the answer too.
    remark = f"Read as {shortened(context.explain(drawn).answer, 16)}" if drawn else ""
    with pad:
        drawing_pad(strokes, digits.drawing is None, remark, keep)
    if drawn is None:
        why.info("Draw one digit on the pad. It is read as soon as you lift the pen.")
        return
    with why:
        show_why(context, drawn, "drawn")
    show_map(context, drawn, "drawn")


def show_camera(context: Context) -> None:
    def taken() -> None:
        if photo := st.session_state["camera"]:
            number = st.session_state["camera_photos"] = st.session_state.get("camera_photos", 0) + 1
            context.digits.offer([Upload(f"camera photo {number}", photo.getvalue())])

    st.camera_input("Hold up some digits, written with a dark pen", key="camera", on_change=taken, width=640)
