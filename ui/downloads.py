"""Files to take away. Each is made only when it is asked for."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from knn_core.tables import to_csv, to_xlsx, too_large_for_xlsx

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def download(
    label: str,
    content: Callable[[], bytes | str],
    name: str,
    kind: str = "application/octet-stream",
    **options: Any,
) -> None:
    """`content` runs later and on another thread, where it cannot read the workspace."""
    options = {"on_click": "ignore", "icon": ":material/download:"} | options
    st.download_button(label, content, name, kind, **options)


def table_downloads(
    label: str, stem: str, frame: Callable[[], pd.DataFrame], rows: int, columns: int
) -> None:
    """One table in both forms, since Excel turns a CSV's `00123` and long ids into numbers."""
    download(f"{label} (CSV)", lambda: to_csv(frame()), f"{stem}.csv", "text/csv", key=f"{stem}_csv")
    refusal = too_large_for_xlsx(rows, columns)
    excel = {"key": f"{stem}_xlsx", "disabled": bool(refusal), "help": refusal}
    download(f"{label} (Excel)", lambda: to_xlsx(frame()), f"{stem}.xlsx", XLSX, **excel)
