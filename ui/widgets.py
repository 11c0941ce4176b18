"""Controls that show a choice of the workspace and change it. They keep no state of their own.

Each takes `within`, the `Choices` to use in place of the workspace's general ones, and passes any other
keyword on to Streamlit. `names` maps each value, as a link holds it, to its label.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ui.workspace import Choices, Number, workspace

Value = TypeVar("Value")
FIRST: Any = object()  # as a default: the first of `names`


@dataclass
class _Mounted:
    key: str
    shape: object
    started_at: Any
    shows: Any


@dataclass
class Screen:
    """What the browser's widgets show."""

    page: str = ""
    mounted: dict[str, _Mounted] = field(default_factory=dict)
    count: int = 0


def synced(
    key: str,
    value: Value,
    write: Callable[[Any], object],
    shape: object = None,
    read: Callable[[Any], Any] = lambda state: state,
) -> tuple[Value, dict[str, Any]]:
    """The starting value and the keywords for a widget that shows `value`, and hands edits to `write`.

    When anything else changes the value, or the options (`shape`), the widget is replaced. Setting its state
    would not do: if that run is interrupted, the browser's old value comes back as if it were an edit.
    `read` takes the value from the widget's state, where the two differ.
    """
    screen = workspace().part(Screen)
    held, shape = screen.mounted.get(key), (screen.page, shape)
    if held is None or held.key not in st.session_state or (held.shape, held.shows) != (shape, value):
        screen.count += 1
        held = screen.mounted[key] = _Mounted(f"{key}-{screen.count}", shape, value, value)
    mounted = held

    def edited() -> None:
        mounted.shows = read(st.session_state[mounted.key])
        write(mounted.shows)

    return mounted.started_at, {"key": mounted.key, "on_change": edited}


def _choices(within: Choices | None) -> Choices:
    return within or workspace().choices


def _linked(
    choices: Choices, key: str, value: Value, default: object, shape: object = None
) -> tuple[Value, dict[str, Any]]:
    return synced(key, value, lambda new: choices.set(key, new, default), shape)


def buttons(
    label: str,
    names: Mapping[Value, str],
    key: str,
    default: Value = FIRST,
    within: Choices | None = None,
    **options: Any,
) -> Value:
    choices, default = _choices(within), next(iter(names)) if default is FIRST else default
    value = choices.one_of(key, names, default)
    start, sync = _linked(choices, key, value, default, dict(names))
    options |= {"default": start, "format_func": names.__getitem__, "required": True, "wrap": True}
    st.segmented_control(label, list(names), **sync, **options)
    return value


def pick(
    label: str,
    names: Mapping[Value, str],
    key: str,
    value: Value | None,
    write: Callable[[Any], object],
    **options: Any,
) -> None:
    """A select box for a value that is more than one choice, or that other choices depend on."""
    start, sync = synced(key, value, write, dict(names))
    index = None if start is None or start not in names else list(names).index(start)
    st.selectbox(label, list(names), index, lambda option: names.get(option, str(option)), **sync, **options)


def select(
    label: str,
    names: Mapping[Value, str],
    key: str,
    default: Value = FIRST,
    within: Choices | None = None,
    **options: Any,
) -> Value:
    choices, default = _choices(within), next(iter(names)) if default is FIRST else default
    value = choices.one_of(key, names, default)
    pick(label, names, key, value, lambda new: choices.set(key, new, default), **options)
    return value


def pills(
    label: str, names: Mapping[Value, str], key: str, within: Choices | None = None, **options: Any
) -> list[Value]:
    """Any number of the values, and by default none."""
    choices = _choices(within)
    start, sync = _linked(choices, key, list(choices.texts(key)), [], dict(names))
    options |= {"selection_mode": "multi", "format_func": names.__getitem__, "wrap": True}
    st.pills(label, list(names), default=[name for name in names if name in start], **sync, **options)
    return choices.some_of(key, names)


def number(
    label: str,
    key: str,
    low: Number,
    high: Number,
    default: Number,
    within: Choices | None = None,
    box: Callable[..., object] = st.number_input,
    **options: Any,
) -> Number:
    choices = _choices(within)
    value = choices.number(key, low, high, default)
    start, sync = _linked(choices, key, value, default, (low, high))
    box(label, low, high, start, **sync, **options)
    return value


slider = partial(number, box=st.slider)


def text(label: str, key: str, default: str = "", within: Choices | None = None, **options: Any) -> str:
    choices = _choices(within)
    value = choices.text(key, default)
    start, sync = _linked(choices, key, value, default)
    st.text_input(label, start, **sync, **options)
    return value


def checkbox(
    label: str, key: str, default: bool = False, within: Choices | None = None, **options: Any
) -> bool:
    choices = _choices(within)
    value = choices.flag(key, default)
    start, sync = _linked(choices, key, value, default)
    st.checkbox(label, start, **sync, **options)
    return value


def tabs(names: Mapping[str, str], key: str) -> tuple[str, DeltaGenerator]:
    """The open tab's value, and the container to draw it in. The first is the default."""
    choices, values = workspace().choices, list(names)
    value, labels = choices.one_of(key, names, values[0]), list(names.values())
    start, sync = synced(
        key, names[value], lambda label: choices.set(key, values[labels.index(label)], values[0]), labels
    )
    return value, st.tabs(labels, default=start, **sync)[values.index(value)]
