"""What was understood about a file, with a control beside each guess."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from knn_core.dataset import DATE
from knn_core.tables import SEPARATORS, Column, Parsed, Table
from ui import widgets
from ui.tables.source import Source
from ui.text import plain

ENCODINGS = (
    "utf-8",
    "utf-16",
    "gb18030",
    "big5",
    "shift_jis",
    "euc-kr",
    "cp1252",
    "cp1250",
    "cp1251",
    "mac-roman",
)
FORMAT_CHOICES: dict[str, tuple[str, Mapping[Any, str]]] = {
    "header": ("First row", {True: "column names", False: "data"}),
    "separator": ("Separator", {mark: name for name, mark in SEPARATORS.items()}),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
    "encoding": ("Encoding", {name: name for name in ENCODINGS}),
}
# What a column can be used as, and the options that make it so.
ROLES = {
    "numeric": ("keep", "numeric"),
    "date": ("keep",),
    "nominal": ("keep", "nominal"),
    "text": ("keep", "text"),
    "id": ("id",),
    "group": ("group",),
    "time": ("time",),
    "left out": ("drop",),
}
SPLITTING = {
    "group": ("Group column", "Such as a patient or a customer. Tests keep each one's rows together."),
    "time": ("Time column", "Tests then answer later rows from earlier ones only."),
}
NO_COLUMN = ""


def option_select(
    source: Source,
    option: str,
    label: str,
    choices: Mapping[Any, str],
    current: object,
    prefix: str = "",
    **options: Any,
) -> None:
    """A select box that shows the value in force, guessed or chosen, and revises the source."""
    names = dict(choices) if current is None or current in choices else {current: str(current), **choices}

    def chosen(value: object) -> None:
        source.revise(**{option: value})

    widgets.pick(label, names, prefix + option, current, chosen, placeholder="automatic", **options)


def sheet_select(source: Source, parsed: Parsed | None, prefix: str = "") -> None:
    if parsed and len(parsed.sheets) > 1:
        option_select(source, "sheet", "Sheet", {name: name for name in parsed.sheets}, parsed.sheet, prefix)


def format_controls(source: Source, parsed: Parsed | None, prefix: str = "") -> None:
    """Without a parse there are no guesses to show, and every control is offered."""
    for option, (label, values) in FORMAT_CHOICES.items():
        current = getattr(parsed or source.options, option)
        if current is not None or parsed is None:
            option_select(source, option, label, values, current, prefix, width=170)


def split_controls(source: Source, table: Table) -> None:
    """The columns that every test must respect."""
    names = {c.name: c.field.shown_name or c.name for c in table.columns if c.role != "target"}
    for role, (label, hint) in SPLITTING.items():
        current = getattr(table.options, role)

        def chosen(name: str, role: str = role) -> None:
            if name:
                source.set_roles(name, role)
            else:
                source.revise(**{role: None})

        widgets.pick(label, {NO_COLUMN: "none", **names}, role, current or NO_COLUMN, chosen, help=hint)


def _used_as(column: Column) -> str:
    if column.field.role == "id":
        return "id"
    return "date" if column.role == "numeric" and column.field.kind == DATE else column.role


def _role_editor(source: Source, table: Table) -> None:
    features = [column for column in table.columns if column.role != "target"]

    def edited(edits: Mapping[str, Any]) -> None:
        for row, change in edits["edited_rows"].items():
            source.set_roles(features[int(row)].name, *ROLES[change["used as"]])

    _, sync = widgets.synced("roles", None, edited, (id(table), source.options))
    frame = pd.DataFrame(
        [
            (c.field.shown_name or c.name, _used_as(c), c.gaps, c.distinct, c.example, c.reason)
            for c in features
        ],
        columns=["column", "used as", "gaps", "different values", "example", "why"],
    )
    st.data_editor(
        frame,
        hide_index=True,
        disabled=[name for name in frame if name != "used as"],
        column_config={"used as": st.column_config.SelectboxColumn(options=list(ROLES), required=True)},
        alt="Each column of the file and how it is used",
        **sync,
    )
    st.caption(
        "Double-click a cell under *used as* to change it. Nominal values are either equal or different, "
        "text is compared by its words, and an id only names its row. Tests keep a group's rows together, "
        "and with a time they answer later rows from earlier ones."
    )


def _missing_controls(source: Source, table: Table | None) -> None:
    options = source.options
    start, sync = widgets.synced(
        "missing",
        list(options.missing),
        lambda spellings: source.revise(missing=tuple(spellings)),
    )
    hint = "Blanks, NA and the like always do."
    st.multiselect(
        "Values that mean “missing”",
        start,
        start,
        accept_new_options=True,
        placeholder="Type one",
        help=hint,
        **sync,
    )
    for column in table.columns if table else ():
        if codes := column.field.missing_codes:
            spelled = " and ".join(f"{code:g}" for code in codes)
            st.button(
                plain(f"In {column.name}, take {spelled} as a real value"),
                f"real.{column.name}",
                on_click=source.revise,
                kwargs={"keep": (*options.keep, column.name)},
            )


def reading_controls(source: Source) -> None:
    table = source.contents.table if source.contents else None
    with st.container(horizontal=True):
        sheet_select(source, source.parsed)
        format_controls(source, source.parsed)
    if source.parsed:
        task = source.options.task or (table and table.dataset.task)
        tasks = {"classification": "a class (classification)", "regression": "a number (regression)"}
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if task != "similarity":
                option_select(source, "task", "The answer is", tasks, task)
            cases = {False: "the same", True: "different"}
            option_select(source, "match_case", "“Yes” and “yes” are", cases, source.options.match_case)
            _missing_controls(source, table)
    if table:
        _role_editor(source, table)
