"""Bytes -> `Parsed` (named columns of cells) -> `Table` (features and a target)."""

from knn_core.tables.built_in import BUILT_IN, built_in_table, dating_names
from knn_core.tables.cells import Cells
from knn_core.tables.decoding import decode
from knn_core.tables.download import to_csv
from knn_core.tables.frames import parse_frame
from knn_core.tables.options import NO_TARGET, SEPARATORS, ReadOptions
from knn_core.tables.parsing import Parsed, parse
from knn_core.tables.queries import Queries, frame_queries, read_queries
from knn_core.tables.schema import Field, Schema, Training
from knn_core.tables.table import Column, Table, interpret, read_table

__all__ = [
    "BUILT_IN",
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
    "to_csv",
]
