"""Opening a zip (of digits, a workbook or a model) without trusting it."""

import io
import lzma
import struct
import zipfile
import zlib

from knn_core.errors import InputError
from knn_core.limits import ARCHIVE_ENTRIES, MEGABYTE, UNPACKED_MB

# What `zipfile` raises for a damaged, encrypted or exotic archive, on opening it or on reading an entry.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_ENTRY_SIGNATURE = b"PK\x01\x02"
_CLOSING_BYTES = 22
_ENCRYPTED_FLAG = 1
# `zipfile` unpacks only these in bounded steps. One step of bzip2 or LZMA can yield gigabytes.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _directory_start(data: bytes) -> int:
    """Where the list of entries starts, by the size in the closing record; 0 for any unusual ending."""
    closing = data[-_CLOSING_BYTES:]
    is_usual = closing.startswith(b"PK\x05\x06") and closing.endswith(b"\0\0")
    if not is_usual or b"PK\x06\x07" in data[-2 * _CLOSING_BYTES :]:  # Zip64 keeps the size elsewhere
        return 0
    return max(len(data) - _CLOSING_BYTES - int.from_bytes(closing[12:16], "little"), 0)


def open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    """The archive, if it is within the limits. Read its entries with `read_entry`."""
    # Counted in the bytes, since `zipfile` builds an object for every entry before it can be asked.
    ARCHIVE_ENTRIES.check(data.count(_ENTRY_SIGNATURE, _directory_start(data)), name)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS as error:
        raise InputError(f"{name} is not a zip file, or is damaged or cut short.") from error
    entries = archive.infolist()
    UNPACKED_MB.check(sum(entry.file_size for entry in entries) / MEGABYTE, name)
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise InputError(f"{name} is protected by a password; save it without one.")
    if any(entry.compress_type not in _BOUNDED_METHODS for entry in entries):
        raise InputError(f"{name} is packed by an unusual method; zip it again with the default (Deflate).")
    return archive


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> bytes:
    """One entry of the archive called `name`. An entry that understates its size is refused as damaged."""
    try:
        with archive.open(entry) as stream:
            # A plain `read()` would unpack all there is, and only then cut it to the stated size.
            return stream.read(entry.file_size + 1)
    except ZIP_ERRORS as error:
        raise InputError(f"{name} is damaged: {entry.filename[:80]!r} cannot be unpacked.") from error
