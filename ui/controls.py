"""The model's settings. They are kept in the address, and follow the visitor from page to page."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from ui.ks import KS_PER_SEARCH, searched_ks

__all__ = ["KS_PER_SEARCH", "LINKED", "linked_choice", "searched_ks"]

# For any widget whose value belongs in a link.
LINKED: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}


def linked_choice(label: str, names: Mapping[Any, str], key: str, **options: Any) -> Any:
    """A row of buttons for the keys of `names`, the first being the default."""
    default = next(iter(names))
    return st.segmented_control(
        label,
        list(names),
        default=default,
        required=True,
        format_func=names.__getitem__,
        key=key,
        wrap=True,
        **LINKED,
        **options,
    )
