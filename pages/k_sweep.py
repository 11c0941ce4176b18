"""k sweep: the error at each k, which differences are real, and tuning."""

import streamlit as st

from ui import widgets
from ui.shell import K_SWEEP, page

with page(K_SWEEP) as frame:
    with st.spinner("Loading…"):
        from ui.sweep.controls import job_controls, with_extras
        from ui.sweep.curve import show_curve
        from ui.sweep.digits import digits_subject
        from ui.sweep.findings import show_findings, show_headline, show_method
        from ui.sweep.one_k import k_picker, looked_at, show_one_k
        from ui.sweep.running import current_study
        from ui.sweep.table import table_subject, with_test_file
        from ui.sweep.take_away import show_downloads, show_figures
        from ui.tables.deciding import decision_controls, threshold_slider

    with frame.side:
        kinds = {"table": "A table", "digits": "Digits"}
        kind = widgets.buttons("Sweep", kinds, "sweep", label_visibility="collapsed", width="stretch")
    subject = digits_subject(frame) if kind == "digits" else table_subject(frame)
    with frame.side:
        job = job_controls(subject)
        place = decision_controls(subject.in_use) if subject.in_use else None
    if job.plan.kind == "file":
        with st.container():
            subject = with_test_file(subject)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="headline"):
        headline = st.container()
        job = with_extras(subject, job)
    with headline:
        study = current_study(subject, job)
        show_headline(study)
    if place and subject.in_use and study.decision:
        threshold_slider(place, subject.in_use, study.decision.threshold)

    k = looked_at(study)
    show_curve(study, k)
    show_method(study)
    k_picker(subject, study)
    with st.container():
        show_findings(study)

    view, tab = widgets.tabs({"k": "This k", "figures": "All figures", "downloads": "Take away"}, "view")
    with tab:
        if view == "k":
            show_one_k(subject, study, k)
        elif view == "figures":
            show_figures(study)
        else:
            show_downloads(subject, study, k)
