"""A DataFrame as columns of cells, like those of the same table saved as CSV."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from knn_core.dataset import CATEGORY
from knn_core.errors import InputError
from knn_core.tables.columns.cells import Cells, Declared
from knn_core.tables.columns.parsed import Parsed, named_columns
from knn_core.tables.formats.delimited import check_size
from knn_core.tables.formats.leftovers import without_leftovers

if TYPE_CHECKING:
    import pandas as pd

FRAME_NAME = "The DataFrame"
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that are exact


def parse_frame(frame: "pd.DataFrame", name: str = FRAME_NAME, every_row: bool = False) -> Parsed:
    """The index is ignored, and a row's line is its position from 1."""
    check_size(len(frame), len(frame.columns), name)
    if not len(frame.columns):
        raise InputError(f"{name} has no columns.")
    header = [
        " ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns
    ]
    columns = [_cells(column) for _, column in frame.items()]
    parsed = named_columns(name, header, columns, np.arange(1, len(frame) + 1))
    return replace(parsed if every_row else without_leftovers(parsed, header), header=True)


def _cells(column: "pd.Series") -> Cells:
    if column.dtype.name == "category":
        texts = _texts(column.cat.categories.to_series())
        codes = column.cat.codes.to_numpy()
        raw = texts.take(pa.array(codes, mask=codes < 0)).fill_null("")
        return Cells(raw, declared=Declared(CATEGORY, categories=frozenset(texts.to_pylist())))
    if column.dtype.kind in "fm":
        numbers = column if column.dtype.kind == "f" else column.dt.total_seconds() / 3_600
        return Cells(
            pa.chunked_array([pa.array(_as_written(numbers.to_numpy(na_value=np.nan)), from_pandas=True)])
        )
    if column.dtype.kind in "iu" and not (column.dtype.kind == "u" and (column >= 2**63).any()):
        gaps = column.isna().to_numpy() if column.hasnans else None
        return Cells(pa.chunked_array([pa.array(column.to_numpy(np.int64, na_value=0), mask=gaps)]))
    return Cells(_texts(column))


def _as_written(numbers: np.ndarray) -> np.ndarray:
    """As float64 with the fewest digits that give the same number: a float32's 0.1, not 0.10000000149."""
    wide = numbers.astype(np.float64, copy=False)
    if numbers.dtype.itemsize >= wide.dtype.itemsize:
        return wide
    with np.errstate(all="ignore"):
        whole_digits = np.nan_to_num(np.log10(np.abs(wide)) + 100, posinf=0, neginf=0).astype(np.intp) - 99
        written, fewest = wide.copy(), np.finfo(numbers.dtype).precision
        for digits in range(fewest + 3, fewest - 1, -1):
            scale = _POWERS_OF_TEN.take(digits - whole_digits, mode="clip")
            rounded = np.rint(wide * scale) / scale
            np.copyto(written, rounded, where=rounded.astype(numbers.dtype) == numbers)
    return written


def _texts(column: "pd.Series") -> pa.ChunkedArray:
    try:
        texts = pa.array(column if column.dtype == "str" else column.astype("str"), from_pandas=True)
    except UnicodeError as error:
        raise InputError(
            f"Column {column.name!a} of the DataFrame holds text that is not Unicode."
        ) from error
    return (
        pa.chunked_array(texts if isinstance(texts, pa.ChunkedArray) else [texts])
        .cast(pa.string())
        .fill_null("")
    )
