"""Lists of rows."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

MOST_CELLS_LISTED = 200_000
MOST_DECIMALS, MOST_DIGITS, CENTS = 6, 8, 2
SIGNIFICANT_DIGITS = 4
TOO_LARGE_TO_SPELL = 1e15


def number_format(numbers: np.ndarray) -> str:
    """One number of decimals for a whole column: as many as it was written with, or else enough to read."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    if not len(sizes):
        return "%.0f"
    if sizes.max() >= TOO_LARGE_TO_SPELL or sizes.max() < 10.0**-MOST_DECIMALS:
        return "%.3e"
    room = max(CENTS, MOST_DIGITS - len(str(int(sizes.max()))))
    for decimals in range(min(room, MOST_DECIMALS) + 1):
        if np.allclose(sizes.round(decimals), sizes, rtol=1e-13, atol=0):
            return f"%.{decimals}f"
    return f"%.{max(0, SIGNIFICANT_DIGITS - 1 - int(np.floor(np.log10(np.median(sizes)))))}f"


def row_list(frame: pd.DataFrame, alt: str, shares: Collection[str] = (), **options: Any) -> None:
    """`shares` are the columns to show as percentages. Other keywords go to `st.dataframe`."""
    floats = [name for name, dtype in frame.dtypes.items() if dtype.kind == "f"]
    formats = {name: "%.1f%%" if name in shares else number_format(frame[name].to_numpy()) for name in floats}
    config = {name: st.column_config.NumberColumn(format=form) for name, form in formats.items()}
    options.setdefault("placeholder", "")
    st.dataframe(
        frame.assign(**{name: 100 * frame[name] for name in shares}),
        hide_index=True,
        column_config=config | options.pop("column_config", {}),
        alt=alt,
        **options,
    )
