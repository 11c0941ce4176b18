"""Weka's ARFF, rewritten as CSV with every row on its own line."""

import re
from dataclasses import dataclass

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT
from knn_core.errors import InputError
from knn_core.limits import COLUMNS, MEGABYTE, UNPACKED_MB
from knn_core.tables.columns.cells import Declared
from knn_core.tables.formats.delimited import check_size
from knn_core.wording import quote

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_TOKEN = rf"{_QUOTED}|[^\s,{{}}%]+"
_START = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*+@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUES = re.compile(rf"{_TOKEN}|[{{}}%]")
_NEEDS_REWRITING = re.compile(r"""^.*['"%{ \t].*$""", re.MULTILINE)
_NUMERIC_TYPES = ("numeric", "real", "integer")
# Java's date patterns, as `strptime` spells them.
_DATE_PARTS = {
    **{
        "y": "%Y",
        "yy": "%y",
        "M": "%m",
        "MMM": "%b",
        "MMMM": "%B",
        "d": "%d",
        "D": "%j",
        "E": "%a",
        "EEEE": "%A",
    },
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z"},
}


@dataclass(frozen=True)
class Arff:
    names: list[str]
    declared: list[Declared]
    text: bytes  # CSV
    first_line: int


def is_arff(text: bytes) -> bool:
    return bool(_START.match(text))


def read_arff(text: bytes, name: str) -> Arff:
    source = text.decode().replace("\r", "")
    data = _DATA.search(source)
    if not data:
        raise InputError(f"{name} starts like an ARFF file but has no @data line.")
    names, types = _attributes(source[: data.start()], name)
    rows = source[data.end() :]
    check_size(rows.count("\n"), len(names), name)
    # What a sparse row leaves out is 0, or a nominal column's first value.
    defaults = [_as_csv((re.findall(_TOKEN, kind) or ["?"])[0]) if kind[0] == "{" else "0" for kind in types]
    UNPACKED_MB.check(rows.count("{") * len(",".join(defaults)) / MEGABYTE, name)
    rows = _NEEDS_REWRITING.sub(lambda line: _rewrite(line[0], defaults), rows)
    lines_above = source.count("\n", 0, data.end())
    return Arff(names, list(map(_declared, types)), b"\n" * lines_above + rows.encode(), lines_above + 1)


def _attributes(header: str, name: str) -> tuple[list[str], list[str]]:
    names, types = [], []
    for line in re.finditer(r"(?im)^[ \t]*+(@attribute.*)", header):
        parts = _ATTRIBUTE.match(line[1])
        if not parts or not parts[2].lower().startswith(("{", "string", "date", *_NUMERIC_TYPES)):
            number = header.count("\n", 0, line.start()) + 1
            raise InputError(
                f"{name}, line {number}: {quote(line[1])} is not a numeric, nominal or text attribute."
            )
        names.append(_unquote(parts[1]))
        types.append(parts[2])
        COLUMNS.check(len(names), name)
    if not names:
        raise InputError(f"{name} starts like an ARFF file but has no @attribute line.")
    return names, types


def _declared(kind: str) -> Declared:
    tokens = list(map(_unquote, re.findall(_TOKEN, kind)))
    if kind[0] == "{":
        return Declared(CATEGORY, categories=frozenset(tokens))
    if kind.lower().startswith("date"):
        return Declared(
            DATE, date_format=re.sub(r"'([^']*)'|([a-zA-Z])\2*", _date_part, " ".join(tokens[1:])) or None
        )
    return Declared(TEXT if kind.lower().startswith("string") else NUMBER)


def _date_part(part: re.Match[str]) -> str:
    return part[1] if part[2] is None else _DATE_PARTS.get(part[0], _DATE_PARTS.get(part[2], part[0]))


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return (
        re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], token[1:-1])
        if "\\" in token
        else token[1:-1]
    )


def _as_csv(token: str) -> str:
    value = _unquote(token)
    return '"' + value.replace('"', '""') + '"' if "," in value or '"' in value else value


def _rewrite(line: str, defaults: list[str]) -> str:
    tokens = _VALUES.findall(line)
    if "%" in tokens:
        tokens = tokens[: tokens.index("%")]
    if tokens[:1] == ["{"]:
        return _expand(tokens, defaults)
    if "{" in tokens:  # the row's weight
        tokens = tokens[: tokens.index("{")]
    if len(tokens) > len(defaults) == line.count(",") + 1:  # words with spaces, left unquoted
        tokens = [cell.strip() for cell in line.split(",")]
    return ",".join(map(_as_csv, tokens))


def _expand(tokens: list[str], defaults: list[str]) -> str:
    """A sparse row in full. A malformed one gets a field too many, and so is reported by its line."""
    malformed = ",".join(["?"] * (len(defaults) + 1))
    if "}" not in tokens or tokens.index("}") % 2 == 0:
        return malformed
    cells, end = defaults.copy(), tokens.index("}")
    for index, value in zip(tokens[1:end:2], tokens[2:end:2], strict=True):
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(cells)):
            return malformed
        cells[int(index)] = _as_csv(value)
    return ",".join(cells)
