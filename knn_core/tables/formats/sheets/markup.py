"""What a sheet's XML says that Calamine does not pass on."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from .number_formats import BUILT_IN, gives_meaning

Place = tuple[int, int]  # a row and a column, from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PLACE = rb'<c (?=[^>]*?\br="([A-Z]{1,3})([0-9]+)")'
_FORMULA = re.compile(_PLACE + rb"([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?")


@dataclass
class Markup:
    # By column, then by row.
    number_formats: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    displayed: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)  # formulas with no saved result


@cache
def _column_number(letters: bytes) -> int:
    return sum(26**power * (letter - ord("@")) for power, letter in enumerate(reversed(letters))) - 1


def read_xlsx(archive: ZipFile, sheet: str, all_formats: bool) -> Markup:
    """Without `all_formats`, only those that give a cell its meaning."""
    book = archive.read("xl/workbook.xml")
    entry = next(
        each for each in ElementTree.fromstring(book).iterfind(".//{*}sheet") if each.get("name") == sheet
    )
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    cells = archive.read(posixpath.join("xl", target).lstrip("/"))

    markup = Markup()
    codes = {style: code for style, code in _styles(archive).items() if all_formats or gives_meaning(code)}
    if codes:
        for column, row, style in re.findall(_PLACE + rb'[^>]*?\bs="(%b)"' % b"|".join(codes), cells):
            markup.number_formats[_column_number(column)][int(row) - 1] = codes[style]
    formulas = _FORMULA.findall(cells) if re.search(rb"<f[ >/]", cells) else []
    # Some programs save 0 as every result, and ask Excel to work them out on opening.
    are_dummies = b'fullCalcOnLoad="1"' in book and {result for *_, result in formulas} == {b"0"}
    markup.uncalculated = [
        (int(row) - 1, _column_number(column))
        for column, row, attributes, result in formulas
        if are_dummies or not (result or b't="str"' in attributes)
    ]
    return markup


def _styles(archive: ZipFile) -> dict[bytes, str]:
    """The number format of each style that has one."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in own}
    used = (codes.get(int(style.get("numFmtId", 0)), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {
        b"%d" % number: code for number, code in enumerate(used) if code.lower() not in ("", "general", "@")
    }


def read_ods(archive: ZipFile, sheet: str, end: Place, all_formats: bool) -> Markup:
    """`end` is the last cell with a value."""
    markup, row, is_wanted = Markup(), 0, False
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == _TABLE + "table":
                is_wanted = element.get(_TABLE + "name") == sheet
            elif event == "end" and element.tag == _TABLE + "table-row":
                if is_wanted:
                    height = int(element.get(_TABLE + "number-rows-repeated", 1))
                    _read_ods_row(
                        element, range(row, min(row + height, end[0] + 1)), end[1], markup, all_formats
                    )
                    row += height
                element.clear()
    return markup


def _read_ods_row(
    cells: ElementTree.Element, rows: range, last_column: int, markup: Markup, all_formats: bool
) -> None:
    start = 0
    for cell in cells:
        width = int(cell.get(_TABLE + "number-columns-repeated", 1))
        height, kind = int(cell.get(_TABLE + "number-rows-spanned", 1)), cell.get(_OFFICE + "value-type")
        text = "".join(part for line in cell.iterfind(_TEXT + "p") for part in line.itertext())
        is_padded = text.startswith("0") and text.isdecimal() and len(text) > 1
        if cell.get(_TABLE + "formula") and not kind and not len(cell):
            markup.uncalculated.append((rows.start, start))
        for column in range(start, min(start + width, last_column + 1)):
            if height > 1:
                markup.merged.append(((rows.start, column), (rows.start + height - 1, column)))
            if kind == "float" and is_padded:
                markup.number_formats[column] |= dict.fromkeys(rows, "0" * len(text))
            elif all_formats and text and kind not in (None, "string"):
                markup.displayed[column] |= dict.fromkeys(rows, text)
        start += width
