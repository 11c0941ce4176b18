"""The ways in for digits: files, the camera, and a training set of one's own."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from knn_core import limits
from knn_core.digits.examples import example_zip
from knn_core.digits.files.loading import book_zip
from knn_core.digits.files.sources import CORRECTIONS
from knn_core.wording import count_of
from ui.digits.context import Context
from ui.digits.state import Digits, Upload
from ui.text import plain, shortened

EXAMPLE = "example_digits.zip"


def _uploads(files: Sequence[UploadedFile]) -> list[Upload]:
    return [Upload(file.name, file.getvalue()) for file in files]


def _uploader(digits: Digits, label: str, key: str, help: str, for_training: bool = False) -> None:
    def changed() -> None:
        files = st.session_state[key]
        seen, in_use = st.session_state.get(f"{key}.ids", (set(), set()))
        new = [file for file in files if file.file_id not in seen]
        kept = [file for file in files if file.file_id in in_use]
        # Bitmaps added one by one make one set. A picture, a zip or a table starts afresh.
        adds_up = for_training or not new or all(file.name.lower().endswith(".txt") for file in kept + new)
        batch = kept + new if adds_up else new
        st.session_state[f"{key}.ids"] = ({file.file_id for file in files}, {file.file_id for file in batch})
        digits.problem = None
        if new or (batch and len(kept) < len(in_use)):
            digits.offer(_uploads(batch), for_training)
        elif in_use and not batch:  # the visitor took out the last file that was in use
            (digits.use_built_in if for_training else digits.close_inputs)()

    most = limits.UPLOAD_MB.value
    st.file_uploader(
        label, accept_multiple_files=True, key=key, on_change=changed, max_upload_size=most, help=help
    )


def file_input(digits: Digits) -> None:
    kinds = (
        "PNG, JPEG, BMP or WebP pictures of one digit or many; the book's 32×32 text files; an MNIST-style "
        "CSV; or a zip of these. With a training and a test folder, it trains on one and tests on the other."
    )
    _uploader(digits, "Upload a photo, text bitmaps or a zip", "digit_files", kinds)


def show_camera(context: Context) -> None:
    def taken() -> None:
        if photo := st.session_state["camera"]:
            context.digits.offer([Upload("camera photo", photo.getvalue())])

    st.camera_input("Hold up some digits, written with a dark pen", key="camera", on_change=taken, width=640)


def example_buttons(digits: Digits) -> None:
    with st.container(horizontal=True):
        st.button("Try an example zip", on_click=lambda: digits.offer([Upload(EXAMPLE, example_zip())]))
        st.download_button("Download the example", example_zip, EXAMPLE, "application/zip", on_click="ignore")


def training_options(digits: Digits) -> None:
    with st.popover("Training set", icon=":material/school:"):
        naming = "Name each file like `3_7.png`, or put it in a folder like `3/`. Labels need not be digits."
        _uploader(digits, "Train on your own examples", "training_examples", naming, for_training=True)


def _correction_buttons(digits: Digits) -> None:
    corrections = digits.corrections
    st.download_button(
        "Download my corrections",
        lambda: book_zip({CORRECTIONS: corrections}),
        "my_digits.zip",
        "application/zip",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        help="In the book's format. Upload the zip on another day to carry on.",
    )
    st.button("Forget them", on_click=digits.forget_corrections, type="tertiary", icon=":material/delete:")


def show_status(digits: Digits) -> None:
    training, count = digits.training, len(digits.corrections)
    if digits.problem:
        st.error(plain(digits.problem))
    source = plain(shortened(training.title))
    sentence = f"Trained on {len(training.loaded.digits):,} examples from {source}"
    sentence += f" and {count_of(count, 'correction')} of yours." if count else "."
    if count or digits.inputs or not training.is_built_in:
        sentence += " A link to this page carries the settings, but not your digits."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(sentence, width="content")
        if count:
            _correction_buttons(digits)
        if not training.is_built_in:
            st.button(
                "Use the built-in set",
                on_click=digits.use_built_in,
                type="tertiary",
                icon=":material/undo:",
            )
    show_notes(training.loaded.notes, bool(training.loaded.problems))


def show_notes(notes: Sequence[str], are_problems: bool) -> None:
    if are_problems:
        st.warning("\n\n".join(map(plain, notes)))
    elif notes:
        st.caption(plain(" ".join(notes)))
