"""A file as named columns of cells: what `formats` gives and `columns` takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from knn_core.tables.columns.cells import Cells

OVERLONG = "there are more fields than columns"


@dataclass(frozen=True, eq=False)
class Parsed:
    """A file's columns, and the format that they were read in: None where a choice does not apply."""

    name: str
    columns: tuple[str, ...]  # distinct, and never blank
    written_names: tuple[str, ...]  # as the header has them; blank without one
    cells: tuple[Cells, ...]
    lines: np.ndarray  # each row's line in the file, or row in the sheet, from 1
    notes: tuple[str, ...]
    skipped: int  # lines with the wrong number of fields
    # A second file keeps even the rows that are no data. These are their numbers, by what is wrong there.
    odd_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    decimal_is_known: bool = True  # False if nothing says whether `1,234` is above a thousand
