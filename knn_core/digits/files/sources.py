"""The files that were given, with zips opened, and what their names say about them."""

import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from knn_core.digits.photo.pictures import SUFFIXES, is_picture
from knn_core.errors import InputError
from knn_core.limits import ARCHIVE_ENTRIES, MEGABYTE, UPLOAD_MB
from knn_core.runtime.archives import open_zip, read_entry

# The last two cannot be read. They are reported, since passing over them would lose digits in silence.
_KINDS = (
    dict.fromkeys((*SUFFIXES, "avif", "pdf"), "picture")
    | dict.fromkeys(("csv", "tsv"), "table")
    | dict.fromkeys(("zip", "npz"), "zip")
    | {"txt": "bitmap"}
)
_ARRAY_NAME = re.compile(r"(ubyte|\.idx\d?|\.npy)( ?\(\d+\))?(\.gz)?$", re.IGNORECASE)
_ZIP, _ARRAY, _GZIP = rb"PK(\x03\x04|\x05\x06)", rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]|\x93NUMPY", b"\x1f\x8b"
_SIGNATURE_BYTES = 16

TRAINING, TEST, CORRECTIONS = "train", "test", "corrections"
CORRECTION_MARK = " (correction)"  # in a file's name, which outlives its folder
# `trainingDigits`, `mnist_test` and `TestSet`, but not `latest`. A second download is `corrections 2`.
_ROLE = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=T))(?i:(?P<train>train)|(?P<test>test|t10k))"
    r"|(?P<train_>[训訓][练練])|(?P<test_>[测測][试試])|(?P<corrections>^corrections( \(?\d+\)?)?$)"
)
_CHINESE_ROLE = re.compile("训练|訓練|测试|測試")
_UTF8_NAME_FLAG = 0x800
# macOS writes a zip's names in UTF-8 without saying so, and Windows in the code page of its language.
# Korean is not tried: most short Chinese names would pass for it.
_NAME_ENCODINGS = ("utf-8", "gb18030", "big5", "cp932", "cp850")


class File(NamedTuple):
    name: str  # with `/` between folders
    read: Callable[[], bytes]
    kind: str  # "bitmap", "picture", "table", "array" or "stray"
    is_chosen: bool = False  # named by the user, not just found in a folder or a zip
    archive: zipfile.ZipFile | None = None  # that holds it

    @property
    def holds_many(self) -> bool:
        """Whether it holds a whole set, labels and all."""
        return self.kind in ("table", "array")

    @property
    def role(self) -> str | None:
        """What the nearest telling folder, or a whole set's own name, says that the file is for."""
        *folders, own = self.name.split("/")
        if self.kind == "bitmap" and CORRECTION_MARK in own:
            return CORRECTIONS
        return next(
            filter(None, map(role_of, reversed([*folders, own] if self.holds_many else folders))), None
        )


def role_of(name: str) -> str | None:
    match = _ROLE.search(name)
    return match and str(match.lastgroup).rstrip("_")


class Roles(NamedTuple):
    corrections: list[File]
    training: list[File]  # only if there is both a training and a test folder
    others: list[File]


def split_roles(files: Sequence[File]) -> Roles:
    roles = [(file, file.role) for file in files]
    present = {(role, file.kind) for file, role in roles if file.kind != "stray"}
    training_kinds = {kind for role, kind in present if role == TRAINING}
    # `train.csv` and `test.csv` are a pair by themselves, but not when they merely lie among photos.
    is_among_photos = training_kinds == {"table"} and (None, "picture") in present
    is_pair = training_kinds and not is_among_photos and any(role == TEST for role, _ in present)
    found = Roles([], [], [])
    for file, role in roles:
        if role == CORRECTIONS and file.kind != "stray":
            found.corrections.append(file)
        else:
            (found.training if is_pair and role == TRAINING else found.others).append(file)
    if found.corrections and all(file.kind == "stray" for file in found.others):
        found.others.clear()  # what the system added on unpacking them
    return found


def found_file(name: str, read: Callable[[], bytes]) -> File:
    """A file in a folder or a zip, judged by its name so that strays are never read."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    parts = name.split("/")
    is_hidden = any(part == "__MACOSX" or (part.startswith(".") and part.strip(".")) for part in parts)
    if not is_hidden and _ARRAY_NAME.search(name):
        return File(name, lambda: _gunzipped(read(), name), "array")
    kind = _KINDS.get(_suffix(name), "stray")
    return File(name, read, "stray" if is_hidden or kind == "zip" else kind)


def chosen_files(name: str, data: bytes) -> list[File]:
    """A file that the user named, or the files in it if it is a zip. Its content overrules its suffix."""
    UPLOAD_MB.check(len(data) / MEGABYTE, name)
    start = _gunzip(data, name, _SIGNATURE_BYTES) if data.startswith(_GZIP) else data
    kind = _KINDS.get(_suffix(name.removesuffix(".gz")), "bitmap")
    kind = "array" if re.match(_ARRAY, start) else "picture" if is_picture(start) else kind
    if kind == "zip" or re.match(_ZIP, data):
        return in_natural_order(_entries(open_zip(data, name), name))
    return [File(name, partial(_gunzipped, data, name), kind, is_chosen=True)]


def gather(groups: Iterable[Sequence[File]]) -> list[File]:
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


def _gunzip(data: bytes, name: str, most: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is damaged or cut short: it cannot be unpacked.") from error


def _gunzipped(data: bytes, name: str) -> bytes:
    if data.startswith(_GZIP):
        data = _gunzip(data, name, UPLOAD_MB.value * MEGABYTE + 1)
        UPLOAD_MB.check(len(data) / MEGABYTE, f"{name}, unpacked,")
    return data


def _entries(archive: zipfile.ZipFile, name: str) -> Iterator[File]:
    # `zipfile` has taken every name that is not flagged as UTF-8 to be in code page 437.
    unflagged = [entry for entry in archive.infolist() if not entry.flag_bits & _UTF8_NAME_FLAG]
    paths = dict(
        zip(
            unflagged,
            decoded_paths([entry.orig_filename.encode("cp437") for entry in unflagged]),
            strict=True,
        )
    )
    for entry in archive.infolist():
        if not (path := paths.get(entry, entry.filename)).endswith(("/", "\\")):
            yield found_file(path, partial(_read_within_limit, archive, entry, name))._replace(
                archive=archive
            )


def decoded_paths(paths: Sequence[bytes]) -> list[str]:
    """Of one zip or folder, which does not say what encoding they share."""
    # The ASCII around them would drown the few telling letters.
    parts = {part for path in paths if not path.isascii() for part in re.split(rb"[/.]", path)}
    words, encoding = b" ".join(sorted(part for part in parts if not part.isascii())), "ascii"
    if words:
        import chardet  # slow to import

        # Rare characters can mislead it, and a training folder must never be missed.
        telling = [each for each in _NAME_ENCODINGS if _CHINESE_ROLE.search(words.decode(each, "replace"))]
        choices = telling or _NAME_ENCODINGS
        encoding = (
            chardet.detect(words, include_encodings=choices, no_match_encoding=choices[-1])["encoding"]
            or choices[-1]
        )
    return [path.decode(encoding, "replace") for path in paths]


def _read_within_limit(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> bytes:
    if entry.file_size > MEGABYTE:
        UPLOAD_MB.check(entry.file_size / MEGABYTE, f"{entry.filename[:80]} in {name}")
    return read_entry(archive, entry, name)
