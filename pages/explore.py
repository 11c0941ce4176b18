"""Explore: see a table, ask about a row, test the model and predict a second file."""

import streamlit as st

from ui import widgets
from ui.shell import EXPLORE, page

with page(EXPLORE) as frame:
    with st.spinner("Loading…"):
        from knn_core.dataset import TEXT
        from ui.explore import similar
        from ui.explore.ask import show_ask
        from ui.explore.context import Context
        from ui.explore.regions import show_regions
        from ui.explore.testing import show_hold_out, show_second_file
        from ui.explore.together import has_items, show_together
        from ui.explore.values import show_values
        from ui.tables import controls
        from ui.tables.current import open_model_input, table_picker
        from ui.tables.deciding import decision_controls, threshold_slider

    in_use = table_picker(frame)
    with frame.side:
        controls.k_slider(in_use)
        of_rows = st.container()

    tabs = {
        "ask": ("Ask", show_ask),
        "test": ("Test", show_hold_out),
        "file": ("Predict a file", show_second_file),
        "regions": ("Regions", show_regions),
        "values": ("Values", show_values),
    }
    if in_use.contents.dataset.kinds == (TEXT,):
        del tabs["regions"]
    if not in_use.contents.dataset.target_name:
        tabs = {
            "ask": ("Similar rows", similar.show_similar),
            "every": ("Every row", similar.show_every_row),
            "file": ("A second file", similar.show_file),
            "values": tabs["values"],
        }
    titles = {} if in_use.source.holds_baskets else {name: title for name, (title, _) in tabs.items()}
    name, tab = widgets.tabs(titles | ({"together": "Chosen together"} if has_items(in_use) else {}), "tab")
    if name == "together":  # items need no model of the rows, and none of its settings
        with tab:
            show_together(in_use)
    else:
        with of_rows:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
                with st.popover("Settings", size="small"):
                    controls.settings_controls(in_use)
                    controls.slider_end_input()
                controls.show_settings(in_use)
            with st.container(horizontal=True, gap="xsmall", wrap=False):
                saving = st.container()
                open_model_input()
            if place := decision_controls(in_use):
                threshold_slider(place, in_use, in_use.model.threshold)
        with tab:
            context = Context(in_use, in_use.fit)
            with saving:
                controls.save_button(in_use)
            tabs[name][1](context)
