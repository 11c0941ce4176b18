"""Orange's headers, which state each column's type and role: in two more rows, or before each name."""

import re

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT
from knn_core.tables.columns.cells import Declared
from knn_core.tables.columns.numerals import is_plain
from knn_core.tables.formats.dialect import Row
from knn_core.tables.schema import LEFT_OUT, TARGET

_KINDS = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), NUMBER),
    **dict.fromkeys(("d", "discrete", "categorical"), CATEGORY),
    **dict.fromkeys(("s", "string", "text"), TEXT),
    **dict.fromkeys(("t", "time"), DATE),
}
_ROLES = {
    "c": TARGET,
    "class": TARGET,
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), LEFT_OUT),
}
_MISSING = ("~", ".")
_PREFIX = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(\S.*)")


def read_header_rows(rows: list[Row]) -> tuple[list[Declared], Row] | None:
    """What the rows of types and flags below the names declare, and the last of them, if there are any."""
    if len(rows) < 2 or rows[1].line != rows[0].end + 1 or len(rows[1].cells) > len(rows[0].cells):
        return None
    width = len(rows[0].cells)
    types = rows[1].cells + [""] * (width - len(rows[1].cells))
    if not all(not cell or cell in _KINDS or " " in cell for cell in types):
        return None
    # A row of flags that is empty is not among the rows.
    last, flags = rows[1], []
    if len(rows) > 2 and rows[2].line == rows[1].end + 1:
        last, flags = rows[2], [_words(cell) for cell in rows[2].cells]
    words = [flag for cell in flags for flag in cell]
    has_flags = all(flag in _ROLES or "=" in flag for flag in words)
    if not has_flags:
        last, flags, words = rows[1], [], []
    flags = (flags + [[]] * width)[:width]
    # Letters alone may be data, and so may phrases.
    only_kinds = len(rows) > 2 and set(types) <= set(_KINDS)
    below = next((row.cells for row in rows if row.line > last.end), [])
    if not (
        any(len(flag) > 1 and flag in _ROLES for flag in words)
        or (only_kinds and (any(len(kind) > 1 for kind in types) or (has_flags and not all(flags))))
        or (
            has_flags
            and any(_KINDS.get(k) == NUMBER and is_plain(c) for k, c in zip(types, below, strict=False))
        )
    ):
        return None
    return [_declared(kind, cell) for kind, cell in zip(types, flags, strict=True)], last


def read_prefixes(names: list[str]) -> tuple[list[str], list[Declared]]:
    """The names without a prefix such as `cD#`, whose capital is a type and whose small letter is a flag."""
    bare, declared = [], []
    for name in names:
        parts = _PREFIX.fullmatch(name)
        prefix = parts[1] if parts else ""
        bare.append(parts[2] if parts else name)
        declared.append(
            _declared("".join(filter(str.isupper, prefix)).lower(), list(filter(str.islower, prefix)))
        )
    return bare, declared


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell) if word]


def _declared(kind: str, flags: list[str]) -> Declared:
    role = next((_ROLES[flag] for flag in flags if flag in _ROLES), None)
    if " " in kind:
        return Declared(CATEGORY, role, frozenset(_words(kind)), missing=_MISSING)
    return Declared(_KINDS.get(kind), role, missing=_MISSING if kind else ())
