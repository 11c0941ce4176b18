import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.files.sources import chosen_files, gather
from knn_core.digits.sets import bitmaps_of, built_in_digits
from knn_core.errors import InputError
from tests.digits.reading import load
from tests.digits.writing import page, saved, zipped

BITMAP = format_bitmap(bitmaps_of(built_in_digits())[0])
# The cap is on what loading may add to the memory that the imports and one small picture took.
LOAD_UNDER_A_CAP = """
import resource, sys
from knn_core.errors import InputError
from tests.digits.reading import load
from tests.digits.writing import page, saved

load(saved(page(["42"])), "warm-up")
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 300_000_000, resource.RLIM_INFINITY))
seconds = int(resource.getrusage(resource.RUSAGE_SELF).ru_utime) + 20
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
for path in sys.argv[1:]:
    try:
        print(len(load(open(path, "rb").read(), "big").digits), "digits")
    except InputError as error:
        print(error)
"""


def bitmaps(count):
    return zipped({f"0_{number}.txt": BITMAP for number in range(count)})


@pytest.mark.parametrize(
    ("variable", "value", "within", "beyond", "message"),
    [
        ("CELLS", 3 * 1024, bitmaps(3), bitmaps(4), "a is over the limit of 3 digits"),
        ("CELLS", 3 * 1024, saved(page(["123"])), saved(page(["1234"])), "a is over the limit of 3 digits"),
        ("ARCHIVE_ENTRIES", 3, bitmaps(3), bitmaps(4), "a is over the limit of 3 entries"),
        ("UNPACKED_MB", 1, bitmaps(3), zipped({"a.txt": b"0" * 1_000_001}), "limit of 1 MB unpacked"),
        ("UPLOAD_MB", 1, BITMAP, b"0" * 1_000_001, "a is over the limit of 1 MB for one file"),
        ("UPLOAD_MB", 1, BITMAP, zipped({"b.png": b"0" * 1_000_001}), "b.png in a is over the limit of 1 MB"),
        ("MEGAPIXELS", 1, saved(page(["1"])), saved(Image.new("1", (1001, 1000))), "limit of 1 megapixels"),
    ],
    ids=["digits", "digits in a picture", "entries", "unpacked", "file", "file in a zip", "megapixels"],
)
def test_each_limit(monkeypatch, variable, value, within, beyond, message):
    monkeypatch.setenv(f"KNN_MAX_{variable}", str(value))
    assert len(load(within, "a").digits) > 0
    with pytest.raises(InputError, match=message):
        load(beyond, "a")


def test_several_zips_share_one_allowance(monkeypatch):
    monkeypatch.setenv("KNN_MAX_ARCHIVE_ENTRIES", "3")
    with pytest.raises(InputError, match="limit of 3 entries"):
        gather(chosen_files("a.zip", bitmaps(2)) for _ in range(2))


def zip_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("0_1.txt", BITMAP)
        archive.filelist[0].file_size = 600_000_000
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is set through Linux's accounting")
def test_bombs_under_a_cap_on_memory_and_time(tmp_path, pytestconfig):
    y, x = np.indices((1600, 1900))
    cases = {
        "big is over the limit of 50 megapixels.": saved(Image.new("1", (10_000, 10_000))),
        "b.png is over the limit of 50 megapixels.": zipped(
            {"b.png": saved(Image.new("1", (15_000, 15_000)))}
        ),
        "big is over the limit of 500 MB unpacked.": zip_bomb(),
        "big is over the limit of 10,000 separate marks in one picture.": saved(
            Image.fromarray((x % 14 > 3) | (y % 14 > 5))
        ),
        "big shows a pattern of long lines, not handwriting.": saved(Image.fromarray((x + y) % 24 > 5)),
        "1 digits": saved(page(["7"], height=100, margin=400).resize((7000, 7000)), "JPEG"),
    }
    paths = [tmp_path / str(number) for number in range(len(cases))]
    for path, data in zip(paths, cases.values(), strict=True):
        path.write_bytes(data)
    command = [sys.executable, "-c", LOAD_UNDER_A_CAP, *paths]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath, timeout=300)
    assert (done.stdout.splitlines(), done.stderr) == (list(cases), "")
