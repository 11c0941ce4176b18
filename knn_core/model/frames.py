"""Datasets and answers as tables for people to read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from knn_core.dataset import Dataset

MISSING_CATEGORY = "(missing)"


def decoded(codes: np.ndarray, names: tuple[str, ...] | None) -> Any:
    """Names in place of codes, with nothing for code -1. Numbers, which have no names, stay as they are."""
    if names is None:
        return codes
    return pd.array(names, dtype="str").take(codes.astype(np.int64), allow_fill=True)


def feature_columns(dataset: Dataset) -> dict[str, Any]:
    return {
        name: decoded(column, categories)
        for name, column, categories in zip(
            dataset.columns, dataset.values.T, dataset.categories, strict=True
        )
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


def number_text(number: float) -> str:
    """About five significant digits, with no exponent for everyday sizes."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:,.5g}"


def answer_text(answer: float, classes: tuple[str, ...] | None) -> str:
    return number_text(answer) if classes is None else classes[int(answer)]
