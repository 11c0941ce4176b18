"""One visitor's data and choices. Every page shows them, and the address mirrors them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from ui.links import LEFT_OUT, TABLE, Link, read_link

Value = TypeVar("Value")
Number = TypeVar("Number", int, float)


def spelled(value: object) -> list[str]:
    """A choice as a link writes it. A list or a tuple repeats its key."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]


@dataclass(eq=False)
class Choices:
    """Kept as a link's text and checked at each use, so a page is a function of its link.

    A choice that is wrong, or does not apply just now, reads as the default and stays as it is.
    """

    link: Link = field(default_factory=dict)
    private: bool = False  # they name an upload's columns or classes, so no address may hold them

    def set(self, key: str, value: object, default: object = None) -> None:
        """None, or the default, takes the choice back."""
        others = {other: texts for other, texts in self.link.items() if other != key}
        is_default = value is None or value == default or not spelled(value)
        # A new dictionary, since an interrupted run may still be reading the old one.
        self.link = others if is_default else self.link | {key: spelled(value)}

    def clear(self, *keys: str) -> None:
        self.link = {key: texts for key, texts in self.link.items() if key not in keys}

    def texts(self, key: str) -> list[str]:
        return self.link.get(key, [])

    def text(self, key: str, default: Any = "") -> Any:
        return (self.texts(key) or [default])[-1]

    def one_of(self, key: str, options: Iterable[Value], default: Value) -> Value:
        return next(iter(self.some_of(key, options)), default)

    def some_of(self, key: str, options: Iterable[Value]) -> list[Value]:
        texts = self.texts(key)
        return [option for option in options if spelled(option)[0] in texts] if texts else []

    def flag(self, key: str, default: bool = False) -> bool:
        return self.one_of(key, (False, True), default)

    def number(self, key: str, low: Number, high: Number, default: Any) -> Any:
        """Of the type of `low`."""
        try:
            number = type(low)(self.text(key))
        except ValueError:
            return default
        return number if low <= number <= high else default


class Private(NamedTuple):
    """Something of the visitor's that no link carries."""

    what: str  # such as "your pictures"
    unsaved: bool = True  # so that leaving the dashboard asks first


@dataclass(eq=False)
class Workspace:
    choices: Choices
    table_choices: Choices  # of the table in use
    private: dict[str, Private] = field(default_factory=dict)
    _parts: dict[str, Any] = field(default_factory=dict)

    @property
    def link(self) -> Link:
        left_out = sorted({*self.choices.texts(LEFT_OUT), *self.private} - {TABLE})
        of_table = {} if self.table_choices.private else self.table_choices.link
        return self.choices.link | of_table | ({LEFT_OUT: left_out} if left_out else {})

    def lacks(self, name: str) -> bool:
        """Whether the visitor came by a link whose maker held something under this name."""
        return name in self.choices.texts(LEFT_OUT)

    def part(self, kind: Callable[[], Value]) -> Value:
        """The visitor's one instance of this class, such as their tables."""
        if kind.__name__ not in self._parts:
            self._parts[kind.__name__] = kind()
        return self._parts[kind.__name__]

    def hold(self, name: str, private: Private | None) -> None:
        """Say what is kept under this name, or that nothing is any more."""
        others = {other: held for other, held in self.private.items() if other != name}
        self.private = self.private | {name: private} if private else others
        if private:
            self.choices.set(LEFT_OUT, [other for other in self.choices.texts(LEFT_OUT) if other != name])


def address() -> Link:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def workspace() -> Workspace:
    """The address is read once, on arrival. So Back changes the page and never undoes any work."""
    if "workspace" not in st.session_state:
        general, of_table = read_link(address())
        st.session_state["workspace"] = Workspace(Choices(general), Choices(of_table))
    return st.session_state["workspace"]
