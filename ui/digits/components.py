"""The page's browser components. They set users' text as text, so nothing needs escaping here."""

import base64
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from ui.text import shortened

Card = dict[str, Any]
Item = TypeVar("Item")


@cache
def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _mount(name: str, key: str, data: dict[str, Any], **callbacks: Any) -> Any:
    component = st.components.v2.component(
        f"knn_{name}", html=f'<div class="{name}"></div>', css=_source("digits.css"), js=_source(f"{name}.js")
    )
    return component(key=key, data=data, **callbacks)


def _on_trigger(key: str, name: str, act: Callable[[Any], object] | None) -> Callable[[], None]:
    def triggered() -> None:
        value = st.session_state[key].get(name)
        if act and value is not None:
            act(value)

    return triggered


def drawing_pad(strokes: list, is_example: bool, remark: str, on_stroke: Callable[[Any], object]) -> None:
    """`strokes` is what a new pad starts with. An example goes at the first touch."""
    data = {
        "strokes": strokes,
        "isExample": is_example,
        "remark": "Draw over the example" if is_example else remark,
    }
    _mount("pad", "pad", data, on_strokes_change=_on_trigger("pad", "strokes", on_stroke))


def card(bitmap: np.ndarray, title: str, colour: str, note: str = "", **more: Any) -> Card:
    """`more` may hold `id` (makes it clickable), `hint`, `doubtful` and `beside` (smaller cards)."""
    bits = base64.b64encode(np.packbits(bitmap).tobytes()).decode()
    return {"bits": bits, "title": shortened(title, 24), "colour": colour, "note": note, **more}


def gallery(
    cards: Sequence[Card],
    key: str,
    size: int = 56,
    chosen: int | None = None,
    on_click: Callable[[Any], object] | None = None,
) -> None:
    data = {"cards": cards, "size": size, "chosen": chosen}
    _mount("gallery", key, data, on_click_change=_on_trigger(key, "click", on_click))


def proof_sheet(data: dict[str, Any], on_actions: Callable[[Any], object]) -> None:
    """A picture beside its text. proof.js says what `data` holds, and what the actions are."""
    _mount("proof", "proof", data, on_actions_change=_on_trigger("proof", "actions", on_actions))


def page_of(items: Sequence[Item], size: int, key: str) -> Sequence[Item]:
    pages = -(-len(items) // size)
    page = st.pagination(pages, key=f"{key}_{pages}") if pages > 1 else 1
    return items[(page - 1) * size : page * size]
