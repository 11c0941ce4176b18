"""The files that were given, with zips opened, and what their names say about them."""

import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from knn_core.limits import ARCHIVE_ENTRIES, MEGABYTE, UPLOAD_MB
from knn_core.runtime.archives import open_zip, read_entry

PICTURE_SUFFIXES = ("png", "jpg", "jpeg", "jfif", "bmp", "webp")
TABLE_SUFFIXES = ("csv", "tsv")
# Pictures that cannot be read. They are reported, since passing over them would lose digits in silence.
_FOREIGN_SUFFIXES = ("heic", "heif", "avif", "gif", "tif", "tiff")
_SIGNATURES = {"zip": rb"PK(\x03\x04|\x05\x06)", "picture": rb"\x89PNG|\xff\xd8\xff|BM.{4}\0\0|RIFF"}
_KINDS = (
    dict.fromkeys(PICTURE_SUFFIXES + _FOREIGN_SUFFIXES, "picture")
    | dict.fromkeys(TABLE_SUFFIXES, "table")
    | {"txt": "bitmap", "zip": "zip"}
)

TRAINING, TEST, CORRECTIONS = "train", "test", "corrections"
# `trainingDigits`, `mnist_test` and `TestSet`, but not `latest`.
_ROLE = re.compile(r"(?:(?<![A-Za-z])|(?<=[a-z])(?=T))(?i:(train|test))|^(corrections)$|(训练)|(测试)")
_UTF8_NAME_FLAG = 0x800


class File(NamedTuple):
    name: str  # with `/` between folders
    read: Callable[[], bytes]
    kind: str  # "bitmap", "picture", "table" or "stray"
    is_chosen: bool = False  # named by the user, not just found in a folder or a zip

    @property
    def role(self) -> str | None:
        """What the nearest telling folder, or a table's own name, says that the file is for."""
        parts = self.name.split("/")
        return next(filter(None, map(role_of, reversed(parts if self.kind == "table" else parts[:-1]))), None)


def role_of(name: str) -> str | None:
    match = _ROLE.search(name)
    if match is None:
        return None
    return TRAINING if match[3] else TEST if match[4] else match[0].lower()


def found_file(name: str, read: Callable[[], bytes]) -> File:
    """A file in a folder or a zip, judged by its name so that strays are never read."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    parts = name.split("/")
    is_hidden = any(part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in parts)
    kind = _KINDS.get(_suffix(name), "stray")
    return File(name, read, "stray" if is_hidden or kind == "zip" else kind)


def chosen_files(name: str, data: bytes) -> list[File]:
    """A file that the user named, or the files in it if it is a zip. Its content overrules its suffix."""
    UPLOAD_MB.check(len(data) / MEGABYTE, name)
    by_content = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL))
    kind = next(by_content, _KINDS.get(_suffix(name), "bitmap"))
    if kind == "zip":
        return in_natural_order(_entries(open_zip(data, name), name))
    return [File(name, lambda: data, kind, is_chosen=True)]


def gather(groups: Iterable[list[File]]) -> list[File]:
    """Many zips together get the allowance of one."""
    files: list[File] = []
    for group in groups:
        files += group
        ARCHIVE_ENTRIES.check(len(files), "The number of files")
    return files


def in_natural_order(files: Iterable[File]) -> list[File]:
    """`3_2.txt` before `3_10.txt`."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), file.name[:300]))


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _entries(archive: zipfile.ZipFile, name: str) -> Iterator[File]:
    for entry in archive.infolist():
        path = entry.filename
        if not entry.flag_bits & _UTF8_NAME_FLAG and not path.isascii():
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
                path = path.encode("cp437").decode()
        if not path.endswith(("/", "\\")):
            yield found_file(path, partial(_read_within_limit, archive, entry, name))


def _read_within_limit(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> bytes:
    if entry.file_size > MEGABYTE:
        UPLOAD_MB.check(entry.file_size / MEGABYTE, f"{entry.filename[:80]} in {name}")
    return read_entry(archive, entry, name)
