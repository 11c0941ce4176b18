"""The figures as a table, and the sweep as files to keep."""

import pandas as pd
import streamlit as st

from knn_core.evaluation import Study
from knn_core.export.command import command_line
from knn_core.export.origin import TableOrigin
from knn_core.export.report import html_report
from knn_core.export.script import HOW_TO_INSTALL, python_script
from ui.downloads import download, table_downloads
from ui.sweep.subject import Subject
from ui.text import plain


def show_figures(study: Study) -> None:
    st.table(pd.DataFrame(study.text_columns()), hide_index=True)


def show_downloads(subject: Subject, study: Study, k: int) -> None:
    origin, notes = subject.origin, subject.table.notes if subject.table else ()
    can_repeat = not (isinstance(origin, TableOrigin) and origin.is_model)
    with st.container(horizontal=True):
        download("Report (HTML)", lambda: html_report(origin, study, k, notes), "k_sweep.html", "text/html")
        figures = pd.DataFrame(study.columns())
        table_downloads("Figures", "k_sweep", lambda: figures, *figures.shape)
        if can_repeat:
            download(
                "Script (Python)", lambda: python_script(origin, study.job), "k_sweep.py", "text/x-python"
            )
            for file in subject.files:
                download(f"Data ({plain(file.name)})", file.content, file.name)
    if not can_repeat:
        st.caption("A script or a command repeats a sweep from the table's own file. Upload that to get one.")
        return
    st.caption(f"{HOW_TO_INSTALL} The same sweep on the command line, run in the folder that holds the data:")
    st.code(command_line(origin, study.job), "bash", wrap_lines=True)
