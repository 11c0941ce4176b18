"""Results that one visitor's reruns reuse. They live in the session, and go when it ends."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

Result = TypeVar("Result")
TUNINGS_KEPT = 4


def _slots() -> dict[str, tuple[object, Any]]:
    return st.session_state.setdefault("memo", {})


def remember(slot: str, key: object, compute: Callable[[], Result]) -> Result:
    """The slot's result, computed again only when `key` changes. A slot holds one result.

    Keys are compared, never hashed: a Dataset or Model in a key counts by identity.
    """
    slots = _slots()
    held = slots.get(slot)
    if held is None or held[0] != key:
        del held  # free the old result before making the new one
        slots.pop(slot, None)
        slots[slot] = held = (key, compute())
    return held[1]


def forget(prefix: str) -> None:
    """Free every slot whose name starts so. Those named `table.…` are freed when the table changes."""
    # A new dictionary, since an interrupted run may still be computing, and will store into the old one.
    slots = _slots().copy()
    st.session_state["memo"] = {slot: held for slot, held in slots.items() if not slot.startswith(prefix)}


def remember_study(slot: str, key: object, compute: Callable[[], Result]) -> Result:
    """For the steps of a study. A tuning is small and slow, so the last few stay, for every page to use."""
    if slot != "tuning":
        return remember(f"table.study.{slot}", key, compute)
    kept = remember("table.tunings", None, list[tuple[object, Result]])
    if not (found := [result for its_key, result in kept if its_key == key]):
        found = [compute()]
        kept[:] = [(key, found[0]), *kept][:TUNINGS_KEPT]
    return found[0]
