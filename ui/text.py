"""Users' text, made inert for each place that would otherwise interpret it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import streamlit as st

_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>#|~$&]|^[-+=]|(?<=\d)[.)](?= )")
# Links, emoji, icons and arrows are recognised after escapes are undone, so these are split invisibly.
_RECOGNISED_LATER = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_TAG_START = re.compile(r"<(?=[A-Za-z/])")
_PLOTLY_CODE = re.compile(r"(?<=%)(?=\{)|(?<=&)(?=#?\w+;)")
_WORD_JOINER = "\u2060"
_TRIES_TO_PART = 2


def plain(text: str) -> str:
    """For Markdown: captions, alerts, metrics, and the labels and options of most widgets."""
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", _RECOGNISED_LATER.sub(_WORD_JOINER, " ".join(text.split())))


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def chart_text(text: str, most: int = 40) -> str:
    """For plotly: names, titles, ticks and hover templates."""
    # Entities would not do: 3D axes print them as they are written.
    return _PLOTLY_CODE.sub(_WORD_JOINER, _TAG_START.sub("‹", shortened(" ".join(text.split()), most)))


def distinctly_shortened(names: Sequence[str], most: int = 40) -> list[str]:
    """Names that share a long beginning lose some of that, and keep what tells them apart."""
    short = [shortened(name, most) for name in names]
    for _ in range(_TRIES_TO_PART):
        alike: dict[str, set[str]] = {}
        for name, cut in zip(names, short, strict=True):
            alike.setdefault(cut, set()).add(name)
        shared = {cut: _shared_letters(group) for cut, group in alike.items() if len(group) > 1}
        short = [
            _from_where_they_part(name, shared[cut], most) if cut in shared else cut
            for name, cut in zip(names, short, strict=True)
        ]
    counts = Counter(dict(zip(names, short, strict=True)).values())
    return [f"{cut} ({place + 1})" if counts[cut] > 1 else cut for place, cut in enumerate(short)]


def _shared_letters(names: set[str]) -> int:
    pairs = enumerate(zip(min(names), max(names), strict=False))
    return next((place for place, (first, last) in pairs if first != last), len(min(names)))


def _from_where_they_part(name: str, shared: int, most: int) -> str:
    head = most // 4
    room = most - head - 1
    word_start = name.rfind(" ", 0, shared) + 1
    start = word_start if shared - word_start < room // 2 else shared - room // 3
    return f"{name[:head]}…{shortened(name[max(head, min(start, len(name) - room)) :], room)}"


def chart_texts(names: Sequence[str], most: int = 40) -> list[str]:
    """For names that stand side by side."""
    spaced = [" ".join(name.split()) for name in names]
    return [chart_text(name, len(name)) for name in distinctly_shortened(spaced, most)]


def show_notes(notes: Iterable[str]) -> None:
    if lines := [f":material/info: {plain(note)}" for note in notes]:
        st.caption("  \n".join(lines))


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        st.warning(plain(warning), icon=":material/warning:")
