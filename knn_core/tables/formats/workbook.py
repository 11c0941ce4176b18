"""Excel and OpenDocument workbooks.

Calamine lays a sheet out in full before it can be asked for the size, and aborts the whole process when
memory runs out, so two cells far apart in a tiny file would take the server down. It therefore runs in
a process of its own, with memory in proportion to the file.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knn_core.errors import InputError
from knn_core.limits import COLUMNS, FULL_SIZE_HOST, HOST_SHARE, MEGABYTE, ROWS, UNPACKED_MB
from knn_core.runtime.archives import open_zip
from knn_core.tables.formats.delimited import check_size
from knn_core.wording import quote, quote_all

LINE_BREAK = "\v"  # within a cell
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# As a package of its own, since importing the product's would take ten times as long as a small sheet.
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from sheets.program import main; main()"
_MOST_UNCALCULATED = 3  # formulas to a column, such as its total
_BASE_MEMORY = 250 * MEGABYTE
_MEMORY_PER_BYTE = 20
_BASE_SECONDS = 20
_OUT_OF_ROOM = (b"memory allocation", b"MemoryError", b"limit exceeded")


@dataclass(frozen=True)
class Sheet:
    name: str
    all_names: tuple[str, ...]
    text: bytes  # CSV
    formatted: dict[int, list[str | None]]  # by column, each row as displayed, or None if that is its value
    notes: tuple[str, ...]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheet(data: bytes, name: str, wanted: str | None, formatted: bool) -> Sheet:
    """The wanted sheet, or else the first visible one that holds a table."""
    first_line, _, text = _convert(data, name, wanted, formatted).partition(b"\n")
    answer = json.loads(first_line)
    if answer.get("locked"):
        raise InputError(f"{name} is protected by a password; save it without one.")
    if not answer["sheets"]:
        raise InputError(f"{name} has no sheet of cells.")
    if "sheet" not in answer:
        raise InputError(f"{name} has no sheet {quote(wanted or '')}; it has {quote_all(answer['sheets'])}.")
    check_size(answer["rows"] - 1, answer["columns"], name)
    UNPACKED_MB.check(answer["size"] / MEGABYTE, name)
    notes = _check_formulas(answer, name)
    if not text:
        raise InputError(f"{name}: sheet {quote(answer['sheet'])} is empty.")
    if len(answer["sheets"]) > 1 and wanted is None:
        notes.insert(0, f"Read sheet {quote(answer['sheet'])}, of {quote_all(answer['sheets'])}.")
    shown = {int(column): texts for column, texts in answer["formatted"].items()}
    return Sheet(answer["sheet"], tuple(answer["sheets"]), text, shown, tuple(notes))


def _check_formulas(answer: dict[str, Any], name: str) -> list[str]:
    """A program may write formulas without their results. A row of totals can go without, but no column."""
    if not answer["uncalculated"]:
        return []
    row = answer["first uncalculated"] + 1
    if answer["uncalculated"] > min(_MOST_UNCALCULATED, answer["rows"] / 3):
        raise InputError(
            f"{name} has formulas with no saved result, from row {row} on; "
            "open it in a spreadsheet and save it again."
        )
    return [f"Formulas with no saved result count as missing, from row {row} on."]


def _unpacked_size(data: bytes, name: str) -> int:
    if data.startswith(_OLD_EXCEL):
        return len(data)
    with open_zip(data, name) as archive:
        if _WORKBOOK_PARTS.isdisjoint(entry.replace("\\", "/").lower() for entry in archive.namelist()):
            raise InputError(
                f"{name} is a zip file but not a workbook; unpack it and choose the table inside."
            )
        return sum(entry.file_size for entry in archive.infolist())


def _convert(data: bytes, name: str, wanted: str | None, formatted: bool) -> bytes:
    size = _unpacked_size(data, name)
    memory = int(min(_BASE_MEMORY + _MEMORY_PER_BYTE * size, FULL_SIZE_HOST * HOST_SHARE / 2))
    request = {
        "sheet": wanted,
        "formatted": formatted,
        "memory": memory,
        "rows": ROWS.value,
        "columns": COLUMNS.value,
        "size": UNPACKED_MB.value * MEGABYTE,
    }
    try:
        result = subprocess.run(
            [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parent)],
            input=json.dumps(request).encode() + b"\n" + data,
            capture_output=True,
            timeout=_BASE_SECONDS + size / MEGABYTE,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(f"{name} takes too long to open; save the sheet as CSV.") from error
    if any(sign in result.stderr for sign in _OUT_OF_ROOM):
        raise InputError(
            f"{name} is over the limit of {memory // MEGABYTE:,} MB of memory for a workbook of its size; "
            "delete any cells far from the table, or save the sheet as CSV."
        )
    if result.returncode:
        raise InputError(f"{name} is damaged, or is not an Excel or OpenDocument workbook.")
    return result.stdout
