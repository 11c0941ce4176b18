"""Small labelled bars. They are plain HTML, which redraws far faster than a chart."""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

import streamlit as st

from ui.text import distinctly_shortened

LONGEST_NAME = 60


class Bar(NamedTuple):
    name: str
    share: float
    figure: str
    colour: str
    note: str = ""


def show_bars(bars: Iterable[Bar]) -> None:
    bars = list(bars)
    rows = (
        '<div style="margin-bottom:.45rem"><div style="display:flex;justify-content:space-between;gap:1rem">'
        f'<span style="overflow-wrap:anywhere">{escape(name)}</span>'
        f'<span style="white-space:nowrap">{escape(bar.figure)}</span></div>'
        '<div style="background:#80808026;border-radius:4px">'
        f'<div style="width:{bar.share:.1%};height:7px;border-radius:4px;background:{bar.colour}"></div>'
        f'</div><div style="opacity:.7;overflow-wrap:anywhere">{escape(bar.note)}</div></div>'
        for bar, name in zip(
            bars, distinctly_shortened([bar.name for bar in bars], LONGEST_NAME), strict=True
        )
    )
    st.html(f'<div style="font-size:.875rem">{"".join(rows)}</div>')
