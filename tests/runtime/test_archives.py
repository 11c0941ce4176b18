import contextlib
import io
import random
import struct
import tracemalloc
import zipfile

import pytest

from knn_core.errors import InputError
from knn_core.runtime.archives import open_zip, read_entry

FLAGS_OFFSET, SIZE_OFFSET = 8, 24  # within an entry's record in the central directory


def zip_of(contents, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(zipfile.ZipInfo(f"{number}.txt"), content, method)
    return data.getvalue()


def with_field(data, offset, layout, value):
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def read_all(data):
    archive = open_zip(data, "a.zip")
    return [read_entry(archive, entry, "a.zip") for entry in archive.infolist()]


def test_entries_up_to_the_limit_are_read(monkeypatch):
    monkeypatch.setenv("KNN_MAX_ARCHIVE_ENTRIES", "2")
    assert read_all(zip_of([b"one", b""])) == [b"one", b""]
    with pytest.raises(InputError, match=r"a\.zip is over the limit of 2 entries"):
        open_zip(zip_of([b""] * 3), "a.zip")


def test_the_unpacked_size_is_that_of_all_entries(monkeypatch):
    monkeypatch.setenv("KNN_MAX_UNPACKED_MB", "1")
    with pytest.raises(InputError, match="limit of 1 MB unpacked"):
        open_zip(zip_of([bytes(600_000)] * 2), "a.zip")


def test_an_entry_that_understates_its_size_is_not_unpacked():
    data = with_field(zip_of([bytes(30_000_000)]), SIZE_OFFSET, "<I", 10)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"):
            read_all(data)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"hello", "not a zip file"),
        (zip_of([b"one"])[:-10], "cut short"),
        (with_field(zip_of([b"one"]), FLAGS_OFFSET, "<H", 1), "password"),
        (zip_of([b"one"], zipfile.ZIP_BZIP2), "unusual method"),
    ],
    ids=["text", "cut", "locked", "bzip2"],
)
def test_a_zip_that_cannot_be_read_gets_a_sentence(data, cause):
    with pytest.raises(InputError, match=cause):
        open_zip(data, "a.zip")


def test_a_damaged_zip_gives_its_true_contents_or_a_sentence():
    contents = [b"one" * 20, b"two"]
    original, chance, refused = zip_of(contents), random.Random(0), 3000
    for _ in range(refused):
        data = bytearray(original)
        for _ in range(chance.choice([1, 3])):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        with contextlib.suppress(InputError):
            assert set(read_all(bytes(data))) <= {*contents, b""}
            refused -= 1
    assert 0 < refused < 3000
