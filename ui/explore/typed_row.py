"""The row being asked about: a typical one or a clicked one, and what the visitor has typed over it."""

from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from knn_core.dataset import CATEGORY, DATE, TEXT, Dataset
from knn_core.errors import InputError
from knn_core.model.frames import MISSING_CATEGORY
from knn_core.tables import read_value, show_values
from knn_core.wording import shorten
from ui import widgets
from ui.explore.context import Context, line_of, row_at
from ui.links import TYPED
from ui.memo import remember
from ui.text import distinctly_shortened, plain

INPUTS_IN_VIEW = 4
MOST_INPUTS = 12
LONGEST_LINE = 200  # letters; a longer text gets a box of several lines
MOST_CATEGORIES_OFFERED = 1_000
SIGNIFICANT_DIGITS = 4  # of a typical value, counted from the size of its column's range


@dataclass(frozen=True, eq=False)
class Question:
    row: Dataset  # coded like the training rows
    own_row: int | None  # if it is a training row, unchanged
    start: np.ndarray  # (columns,) the values before any was typed
    problems: dict[int, str]  # by column: why what was typed is not used


def _ordinary_text(dataset: Dataset, column: int) -> int:
    """A rare one of middling length, since the commonest has only its own copies for neighbours."""
    texts = dataset.categories[column] or ()
    codes, counts = np.unique(dataset.values[:, column].astype(int), return_counts=True)
    rare = sorted(codes[counts == counts.min()].tolist(), key=lambda code: (len(texts[code]), texts[code]))
    return rare[len(rare) // 2]


def _typical(context: Context) -> np.ndarray:
    dataset, space = context.dataset, context.space
    values = np.array(space.medians)
    if context.in_use.source.example == "four-points":  # its middle is a tie; the book asks about (0, 0)
        return np.zeros_like(values)
    for column, (kind, span) in enumerate(zip(dataset.kinds, space.high - space.low, strict=True)):
        if kind == TEXT:
            values[column] = _ordinary_text(dataset, column)
        elif dataset.categories[column] is not None:
            values[column] = np.bincount(dataset.values[:, column].astype(int)).argmax()
        elif kind == DATE and span > 1:
            values[column] = round(values[column])
        elif 0 < span < np.inf:
            values[column] = round(values[column], SIGNIFICANT_DIGITS - 1 - int(np.floor(np.log10(span))))
    return values


def _key(context: Context, column: int) -> str:
    return TYPED + context.dataset.columns[column]


def current_question(context: Context) -> Question:
    contents, choices = context.in_use.contents, context.choices
    training, clicked = contents.dataset, row_at(context.dataset, choices, "line")
    if clicked is None and not training.target_name:
        clicked = 0  # nobody looks for the rows that are like a made-up one
    start = remember("table.typical", None, lambda: _typical(context))
    start = start if clicked is None else training.values[clicked]
    values, categories, problems = start.copy(), list(training.categories), {}
    for column in range(len(values)):
        for typed in choices.texts(_key(context, column))[:1]:
            try:
                value = read_value(contents, column, typed)
            except InputError as error:
                problems[column] = str(error)
                continue
            if isinstance(value, str):
                known = categories[column] or ()
                categories[column] = known = known if value in known else (*known, value)
                value = known.index(value)
            values[column] = value
    row = replace(training.with_values(values[None]), categories=tuple(categories))
    return Question(row, clicked if np.array_equal(values, start, equal_nan=True) else None, start, problems)


def ask_about_row(context: Context, row: int | None) -> None:
    """For a callback. None goes back to the typical row."""
    context.choices.clear(*(key for key in context.choices.link if key.startswith(TYPED)))
    context.choices.set("line", None if row is None else line_of(context.dataset, row))


def _input(context: Context, question: Question, column: int, label: str) -> None:
    contents, choices, key = context.in_use.contents, context.choices, _key(context, column)
    (start,) = show_values(contents, column, [question.start[column]])
    kind, typed = context.dataset.kinds[column], choices.text(key, start)

    def write(text: str | None) -> None:
        choices.set(key, text, start)

    if kind == CATEGORY:
        (current,) = show_values(
            contents, column, question.row.values[:, column], question.row.categories[column]
        )
        known = (context.dataset.categories[column] or ())[:MOST_CATEGORIES_OFFERED]
        names = {name: name or MISSING_CATEGORY for name in (*known, current)}
        widgets.pick(label, names, f"typed{column}", current, write, accept_new_options=True)
    else:
        shown, sync = widgets.synced(f"typed{column}", typed, write)
        is_long = max(len(start), len(typed)) > LONGEST_LINE or "\n" in typed
        box = st.text_area if kind == TEXT and is_long else st.text_input
        box(label, shown, placeholder="missing", **sync)
    if column in question.problems:
        st.error(plain(f"{question.problems[column]} The answer is for {start or 'a gap'}."))


def text_inputs(context: Context, question: Question) -> None:
    """Texts need the page's whole width."""
    for column in context.dataset.columns_of(TEXT):
        _input(context, question, column, plain(shorten(context.dataset.columns[column])))


def row_inputs(context: Context, question: Question) -> None:
    """Of the other columns, the most telling are in view, and the rest are folded away."""
    names = context.dataset.columns
    labels = remember("table.labels", None, lambda: [plain(name) for name in distinctly_shortened(names)])
    others = [column for column in context.telling if context.dataset.kinds[column] != TEXT]
    in_view = others[:INPUTS_IN_VIEW]
    in_view += [column for column in question.problems if column not in in_view]
    rest = sorted(set(others) - set(in_view))
    for column in in_view:
        _input(context, question, column, labels[column])
    if not rest:
        return
    changed = sum(bool(context.choices.texts(_key(context, column))) for column in rest)
    if widgets.checkbox(f"{len(rest):,} more" + f" ({changed:,} changed)" * bool(changed), "more"):
        if len(rest) > MOST_INPUTS:
            rest = [context.column_select("Column to change", "change", rest, rest[0])]
        for column in rest:
            _input(context, question, column, labels[column])
