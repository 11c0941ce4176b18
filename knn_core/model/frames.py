"""Datasets and answers as tables for people to read."""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knn_core.dataset import DATE, Dataset
from knn_core.errors import InputError
from knn_core.tables import show_dates
from knn_core.wording import aligned

MISSING_CATEGORY = "(missing)"


def as_frame(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A table is a path or a DataFrame; this {type(data).__name__} is neither."
        ) from error


def decoded(codes: np.ndarray, names: tuple[str, ...] | None) -> Any:
    """Names in place of codes, with nothing for code -1. Numbers, which have no names, stay as they are."""
    if names is None:
        return codes
    if len(codes) < len(names):  # a few rows of a column of texts
        return pd.array(
            [names[code] if code >= 0 else None for code in codes.astype(int).tolist()], dtype="str"
        )
    return pd.array(names, dtype="str").take(codes.astype(np.int64), allow_fill=True)


def id_texts(rows: Dataset, name: str) -> pa.Array:
    """An id column as one new Arrow array; blank if the rows lack it."""
    texts = rows.ids.get(name, pa.repeat("", len(rows)))
    return pa.concat_arrays(
        pa.chunked_array(getattr(texts, "chunks", [texts])).cast(pa.string()).fill_null("").chunks
    )


def row_names(rows: Dataset) -> dict[str, Any]:
    """The columns that tell a reader which rows these are: their lines and their ids."""
    lines = {} if rows.lines is None else {"line": rows.lines}
    return lines | {name: pd.array(texts, dtype="str") for name, texts in rows.ids.items()}


def feature_columns(rows: Dataset) -> dict[str, Any]:
    """None for bitmaps, which are shown as pictures."""
    if rows.holds_bitmaps:
        return {}
    columns = zip(rows.columns, rows.kinds, rows.values.T, rows.categories, strict=True)
    return {
        name: show_dates(column) if kind == DATE else decoded(column, names)
        for name, kind, column, names in columns
    }


def side_by_side(*parts: Mapping[str, Any]) -> pd.DataFrame:
    """One frame of all the columns. A name that is taken gets a number, so no column replaces another."""
    columns: dict[str, Any] = {}
    for part in parts:
        for name, column in part.items():
            free, count = name, 1
            while free in columns:
                count += 1
                free = f"{name} ({count})"
            columns[free] = column
    return pd.DataFrame(columns)


def without_noise(numbers: np.ndarray) -> np.ndarray:
    """To 14 digits, so that a mean is written as 51.2 and not as 51.20000000000001."""
    with np.errstate(all="ignore"):
        decimals = 13 - np.floor(np.log10(np.abs(numbers)))
        scale, is_exact = 10.0**decimals, (decimals >= 0) & (decimals <= 22)
        return np.where(is_exact, np.rint(numbers * scale) / scale, numbers)


def number_text(number: float) -> str:
    """About five significant digits, with no exponent for everyday sizes."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:,.5g}"


def answer_text(answer: float, classes: tuple[str, ...] | None) -> str:
    return number_text(answer) if classes is None else classes[int(answer)]


def frame_lines(frame: pd.DataFrame) -> Iterator[str]:
    def text(cell: object) -> object:
        return cell if not isinstance(cell, float) else number_text(cell) if isfinite(cell) else ""

    return aligned(list(frame), zip(*(map(text, frame[name].tolist()) for name in frame), strict=True))
