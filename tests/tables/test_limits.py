import io
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from knn_core.errors import InputError
from knn_core.tables.formats import records
from tests.tables.samples import (
    FRUIT,
    FRUIT_ARFF,
    FRUIT_CSV,
    FRUIT_NAMES,
    FRUIT_XLS,
    ods,
    queries,
    rows_of,
    table,
    unzipped,
    xlsx,
    zipped,
)

SHEET = [FRUIT_NAMES, *FRUIT]
FORMATS = {
    "csv": FRUIT_CSV,
    "arff": FRUIT_ARFF.replace("% a remark\n", ""),
    "xlsx": xlsx(s=SHEET),
    "xls": FRUIT_XLS,
    "ods": ods(SHEET),
}
# The cap is on what reading may add to the memory that the imports took.
READ_UNDER_A_CAP = """
import resource, sys
from knn_core.errors import InputError
from knn_core.tables import read_table

data = sys.stdin.buffer.read()
read_table(b"1,A\\n2,B\\n", "warm-up")
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 400_000_000, resource.RLIM_INFINITY))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    read_table(data, "big")
except InputError as error:
    print(error)
"""


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(("unit", "size"), [("rows", 4), ("columns", 3), ("cells", 12)])
def test_a_table_at_a_limit_is_read_and_one_past_it_refused(monkeypatch, form, unit, size):
    monkeypatch.setenv(f"KNN_MAX_{unit.upper()}", str(size))
    training = table(FORMATS[form])
    monkeypatch.setenv(f"KNN_MAX_{unit.upper()}", str(size - 1))
    for read in (table, lambda content: queries(content, training)):
        with pytest.raises(InputError, match=f"over the limit of {size - 1} {unit}"):
            read(FORMATS[form])


def test_a_workbook_with_too_many_entries(monkeypatch):
    monkeypatch.setenv("KNN_MAX_ARCHIVE_ENTRIES", "3")
    with pytest.raises(InputError, match="limit of 3 entries"):
        table(FORMATS["xlsx"])


def test_one_long_text_repeated_through_a_sheet(monkeypatch):
    monkeypatch.setenv("KNN_MAX_UNPACKED_MB", "1")
    row = (
        '<table:table-row table:number-rows-repeated="200"><table:table-cell office:value-type="string">'
        f"<text:p>{'x' * 10_000}</text:p></table:table-cell></table:table-row>"
    )
    with pytest.raises(InputError, match="limit of 1 MB unpacked"):
        table(ods(SHEET, row))


def unpacks_large():
    data = io.BytesIO()
    with (
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as entry,
    ):
        for _ in range(501):
            entry.write(b" " * 1_000_000)
    return data.getvalue()


def repeated_cells():
    return ods(
        SHEET,
        '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
        'table:number-columns-repeated="90" office:value-type="float" office:value="1"/></table:table-row>',
    )


def sparse_arff():
    attributes = "".join(f"@attribute a{number} real\n" for number in range(2000))
    return f"@relation r\n{attributes}@data\n".encode() + b"{}\n" * 1_000_000


TOO_LARGE = {
    "file": (lambda: b"1,A\n" * 50_000_001, "MB for one file"),
    "rows": (lambda: b"1,A\n2,B\n" * 10_000_000, "rows"),
    "spaced rows": (lambda: b"1 A\n2 B\n" * 10_000_000, "rows"),
    "columns": (lambda: b"1," * 20_000_000, "columns"),
    "cells": (lambda: (b"1," * 1999 + b"A\n") * 3 + b"\n" * 1_000_000 + b"1", "cells"),
    "sparse ARFF": (sparse_arff, "cells"),
    "unpacked": (unpacks_large, "MB unpacked"),
    "two cells far apart": (lambda: xlsx(s={"A1": 1, "XFD1048576": 2}), "MB of memory"),
    "two cells far apart, within the cells": (lambda: xlsx(s={"A1": 1, "CA1048576": 2}), "MB of memory"),
    "repeated cells": (repeated_cells, "MB of memory"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce a cap on memory")
@pytest.mark.parametrize("case", TOO_LARGE)
def test_the_refusal_comes_before_the_memory_is_spent(case):
    make, limit = TOO_LARGE[case]
    result = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP],
        input=make(),
        capture_output=True,
        cwd=Path(__file__).parents[2],
        check=False,
    )
    assert result.returncode == 0, result.stderr.decode()[-500:]
    assert result.stdout.startswith(b"big is over the limit")
    assert limit in result.stdout.decode()


def test_a_workbook_that_only_claims_a_huge_range_is_read():
    entries = unzipped(FORMATS["xlsx"])
    sheet = entries["xl/worksheets/sheet1.xml"]
    assert b'"A1:C5"' in sheet
    entries["xl/worksheets/sheet1.xml"] = sheet.replace(b'"A1:C5"', b'"A1:XFD1048576"')
    assert len(table(zipped(entries)).dataset) == 4


@pytest.mark.parametrize(
    "odd", ["1,2,A", "300,2.5,A", "70000,,A", "oops,2,A", "1,2", '1,2,"A\n"', f"{10**17 + 1},2,A\n0.5,2,A"]
)
def test_a_large_file_reads_the_same_slab_by_slab(monkeypatch, odd):
    lines = [f"{row % 9},{row % 7},{'AB'[row % 2]}" for row in range(400)]
    text = "\n".join([*lines[:300], odd, *lines[300:]])
    whole = table(text)
    monkeypatch.setattr(records, "_CELLS_AT_ONCE", 100)
    in_slabs = table(text)
    assert (rows_of(in_slabs), in_slabs.notes) == (rows_of(whole), whole.notes)
    assert in_slabs.lines.tolist() == whole.lines.tolist()
