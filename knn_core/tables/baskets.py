"""Who chose what: from two columns of a table, or from a file with one basket to a line."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from knn_core.errors import InputError
from knn_core.tables.columns.categories import code_categories
from knn_core.tables.columns.cells import Cells
from knn_core.tables.columns.choices import find_column
from knn_core.tables.columns.parsed import Parsed
from knn_core.tables.formats.baskets import open_baskets
from knn_core.tables.options import GUESS_ALL, ReadOptions
from knn_core.wording import name_lines, quote


@dataclass(frozen=True, eq=False)
class Baskets:
    """Pairs of a chooser and an item. A pair may stand more than once."""

    name: str
    names: tuple[str, ...]  # of the items, in sort order
    items: np.ndarray  # (pairs,) codes into `names`
    choosers: np.ndarray  # (pairs,) codes from 0
    notes: tuple[str, ...] = ()


def holds_baskets(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> bool:
    """Whether the file plainly has one basket to a line. Baskets of one length look like a table."""
    with suppress(InputError):
        return open_baskets(data, name, options).is_plainly_baskets
    return False


def read_baskets(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Baskets:
    """Each line is one chooser."""
    lines = open_baskets(data, name, options).lines()
    cells = Cells(pa.chunked_array([list(chain.from_iterable(lines))], pa.string()), ".")
    choosers = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    return _baskets(name, *_coded(cells, options), choosers, ())


def baskets_in(parsed: Parsed, items: str, by: str, options: ReadOptions = GUESS_ALL) -> Baskets:
    """Each row says that the chooser in column `by` chose the item in column `items`."""
    item_column, chooser_column = (find_column(parsed, wanted, {}) for wanted in (items, by))
    if item_column == chooser_column:
        raise InputError(f"{quote(parsed.columns[item_column])} cannot be both the items and who chose them.")
    names, codes = _coded(parsed.cells[item_column], options)
    choosers = _coded(parsed.cells[chooser_column], options)[1]
    gaps = parsed.lines[(codes < 0) | (choosers < 0)]
    notes = (
        [f"Passed over {name_lines(gaps)}, where the item or its chooser is missing."] if len(gaps) else []
    )
    return _baskets(parsed.name, names, codes, choosers, (*parsed.notes, *notes))


def _coded(cells: Cells, options: ReadOptions) -> tuple[tuple[str, ...], np.ndarray]:
    """The names, and each cell's code; -1 for a gap."""
    if not len(cells):
        return (), np.zeros(0, np.int32)
    coded = code_categories(
        cells.blanked(cells.holds(options.missing)) if options.missing else cells, options.match_case
    )
    has_gaps = coded.names[0] == ""
    return coded.names[has_gaps:], coded.codes - has_gaps


def _baskets(
    name: str, names: tuple[str, ...], items: np.ndarray, choosers: np.ndarray, notes: tuple[str, ...]
) -> Baskets:
    known = (items >= 0) & (choosers >= 0)
    used, items = np.unique(items[known], return_inverse=True)
    if len(used) < 2:
        raise InputError(f"{name} needs at least two different items.")
    choosers = np.unique(choosers[known], return_inverse=True)[1]
    return Baskets(name, tuple(names[code] for code in used.tolist()), items, choosers, notes)
