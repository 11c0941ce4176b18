"""Bytes -> `Parsed` (named columns of cells) -> `Table` (features and a target)."""

from knn_core.tables.built_in import BUILT_IN, built_in_table, dating_names
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.numerals import LARGEST
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.columns.summary import Column
from knn_core.tables.download import to_csv, to_xlsx, too_large_for_xlsx
from knn_core.tables.formats.decoding import decode
from knn_core.tables.formats.frames import parse_frame
from knn_core.tables.formats.parsing import parse
from knn_core.tables.options import NO_TARGET, SEPARATORS, ReadOptions
from knn_core.tables.queries import Queries, frame_queries, read_queries
from knn_core.tables.schema import Field, Schema, Training
from knn_core.tables.splitting import split_candidates
from knn_core.tables.table import Table, interpret, read_table
from knn_core.tables.values import read_value, show_dates, show_values

__all__ = [
    "BUILT_IN",
    "LARGEST",
    "NO_TARGET",
    "SEPARATORS",
    "Cells",
    "Column",
    "Field",
    "Parsed",
    "Queries",
    "ReadOptions",
    "Schema",
    "Table",
    "Training",
    "built_in_table",
    "dating_names",
    "decode",
    "frame_queries",
    "interpret",
    "parse",
    "parse_frame",
    "read_queries",
    "read_table",
    "read_value",
    "show_dates",
    "show_values",
    "split_candidates",
    "to_csv",
    "to_xlsx",
    "too_large_for_xlsx",
]
