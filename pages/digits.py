"""Digits: draw, photograph or upload handwriting, and see the examples behind each answer."""

import streamlit as st

from ui import widgets
from ui.shell import DIGITS, page
from ui.workspace import workspace

with page(DIGITS) as frame:
    with st.spinner("Loading…"):
        from ui.digits.context import TAB, current_context
        from ui.digits.draw import show_camera, show_draw
        from ui.digits.reading import catch_up, show_problems
        from ui.digits.results import show_files
        from ui.digits.side import hold_private, show_side, show_uploader
        from ui.digits.state import Digits

    digits = workspace().part(Digits)
    with frame.side:
        show_uploader(digits)
    catch_up(digits)
    hold_private(digits)
    show_problems(digits)

    context = current_context()
    with frame.side:
        show_side(context)
    tab, container = widgets.tabs({"draw": "Draw", "files": "Files", "camera": "Camera"}, TAB)
    with container:
        {"draw": show_draw, "files": show_files, "camera": show_camera}[tab](context)
