"""A file as named columns of cells: what `formats` gives and `columns` takes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from knn_core.errors import InputError
from knn_core.tables.columns.cells import Cells, tidy
from knn_core.wording import quote_all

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
    skipped: int = 0  # lines with the wrong number of fields
    # A second file keeps even the rows that are no data. These are their numbers, by what is wrong there.
    odd_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    decimal_is_known: bool = True  # False if nothing says whether `1,234` is above a thousand


def named_columns(name: str, header: list[str] | None, columns: Sequence[Cells], lines: np.ndarray) -> Parsed:
    names = tidy(pa.array(header, pa.string())).to_pylist() if header else [""] * len(columns)
    written = tuple(" ".join(name.split()) for name in names)
    distinct = _distinct_names(written)
    renamed = [new for old, new in zip(written, distinct, strict=True) if old and old != new]
    notes = (f"Columns that share a name were numbered: {quote_all(renamed)}.",) if renamed else ()
    return Parsed(name, distinct, written, tuple(columns), lines, notes)


def without_margins(parsed: Parsed) -> Parsed:
    """Without the nameless, empty columns to the left and right of the table."""
    used = [i for i, cells in enumerate(parsed.cells) if parsed.written_names[i] or not cells.is_blank]
    if not used:
        raise InputError(f"{parsed.name} has no rows of data.")
    table = slice(used[0], used[-1] + 1)
    written = parsed.written_names[table]
    return replace(parsed, columns=_distinct_names(written), written_names=written, cells=parsed.cells[table])


def _distinct_names(written: Iterable[str]) -> tuple[str, ...]:
    wanted = [name or f"column {number}" for number, name in enumerate(written, 1)]
    taken = set(wanted)
    copies: Counter[str] = Counter()
    names = []
    for name in wanted:
        copies[name] += 1
        while copies[name] > 1 and f"{name} ({copies[name]})" in taken:
            copies[name] += 1
        names.append(name if copies[name] == 1 else f"{name} ({copies[name]})")
    return tuple(names)
