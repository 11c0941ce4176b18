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
from knn_core.tables.formats.workbook import is_workbook
from knn_core.tables.options import GUESS_ALL, ReadOptions
from knn_core.wording import name_lines, quote

ITEMS, BY = "item", "basket"
_LARGEST_WORKBOOK_JUDGED = 500_000  # bytes: a workbook is unpacked whole, and a table would be so twice
_ITEM_WORDS = ("product", "item", "title", "movie", "film", "song", "book", "sku", "商品", "电影")
_CHOOSER_WORDS = (
    "customer",
    "user",
    "member",
    "basket",
    "order",
    "invoice",
    "transaction",
    "用户",
    "顾客",
    "订单",
)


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
    if len(data) > _LARGEST_WORKBOOK_JUDGED and is_workbook(data):
        return False
    with suppress(InputError):
        return open_baskets(data, name, options, head_only=True).is_plainly_baskets
    return False


def parse_baskets(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Parsed:
    """As a table of who chose what, in which each line of the file is one chooser."""
    lines = open_baskets(data, name, options).lines()
    numbers = np.array([number for number, items in lines.items() for _ in items], np.int64)
    items = pa.chunked_array([list(chain.from_iterable(lines.values()))], pa.string())
    return Parsed(
        name, (BY, ITEMS), (BY, ITEMS), (Cells(pa.chunked_array([numbers])), Cells(items)), numbers, (), 0
    )


def read_baskets(data: bytes, name: str, options: ReadOptions = GUESS_ALL) -> Baskets:
    return baskets_in(parse_baskets(data, name, options), ITEMS, BY, options)


def guess_columns(parsed: Parsed) -> tuple[str, str]:
    """Of the items and of their choosers: by name, or else the second and the first."""

    def named(words: tuple[str, ...], columns: list[str]) -> list[str]:
        return [name for word in words for name in columns if word in name.casefold()]

    columns = list(parsed.columns)
    by = [*named(_CHOOSER_WORDS, columns), *columns][0]
    others = [name for name in columns if name != by] or columns
    return [*named(_ITEM_WORDS, others), *others][0], by


def baskets_in(parsed: Parsed, items: str, by: str, options: ReadOptions = GUESS_ALL) -> Baskets:
    """Each row says that the chooser in column `by` chose the item in column `items`."""
    item_column, chooser_column = (find_column(parsed, wanted, {}) for wanted in (items, by))
    if item_column == chooser_column:
        raise InputError(f"{quote(parsed.columns[item_column])} cannot be both the items and who chose them.")
    names, codes = _coded(parsed.cells[item_column], options)
    choosers = _coded(parsed.cells[chooser_column], options)[1]
    known = (codes >= 0) & (choosers >= 0)
    gaps = np.unique(parsed.lines[~known])
    notes = [f"Passed over a missing item or chooser on {name_lines(gaps)}."] if len(gaps) else []
    used, codes = np.unique(codes[known], return_inverse=True)
    if len(used) < 2:
        raise InputError(f"{parsed.name} needs at least two different items.")
    names, choosers = (
        tuple(names[code] for code in used.tolist()),
        np.unique(choosers[known], return_inverse=True)[1],
    )
    return Baskets(parsed.name, names, codes, choosers, (*parsed.notes, *notes))


def _coded(cells: Cells, options: ReadOptions) -> tuple[tuple[str, ...], np.ndarray]:
    """The names, and each cell's code; -1 for a gap."""
    if not len(cells):
        return (), np.zeros(0, np.int32)
    coded = code_categories(
        cells.blanked(cells.holds(options.missing)) if options.missing else cells, options.match_case
    )
    has_gaps = coded.names[0] == ""
    return coded.names[has_gaps:], coded.codes - has_gaps
