"""Bytes of text in any encoding -> UTF-8."""

import codecs
import re

import chardet
import numpy as np

from knn_core.errors import InputError
from knn_core.wording import quote

_BLOCK = 1 << 18
_BYTES_DETECTED = 100_000
# A table's numbers would drown its few words. They go two bytes at a time, which keeps UTF-16 in step.
_NUMBERS = re.compile(rb"(?:[0-9.]{2})+")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF",
    rb"\s*<(\?xml|!doctype|html|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON",
    rb"\s*\[[^]\n,]*,[^]\n]*\],?\s*\[": "a list of rows in brackets",
    rb"\s*\[?\([^)\n]*,[^)\n]*\),?\s*\n\s*\(": "a list of rows in parentheses",
    rb"\{\\rtf": "rich text",
    rb"[-+.0-9]+( +[0-9]+:[-+.0-9eE]*\.[-+0-9eE]+){2}": "in LIBSVM's format",
    rb"version https://git-lfs": "a Git LFS pointer",
}


def decode(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text, and the encoding that was used."""
    encoding = encoding or _detect(data)
    try:
        text = _as_utf8(data, encoding).removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        _refuse_binary(data, name)
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: the text is not {encoding}; choose its encoding, or save it as UTF-8."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{name} cannot be read as {quote(encoding)}, which is not a known encoding."
        ) from error
    _refuse_binary(text, name)
    return unify_line_ends(text), encoding


def _telling_part(data: bytes) -> bytes:
    """The words from the first letter beyond ASCII on, however far down that is."""
    first = 0 if data.isascii() else int((np.frombuffer(data, np.uint8) > 127).argmax())
    start = max(first - _BYTES_DETECTED // 10, 0) // 2 * 2
    return _NUMBERS.sub(b"", data[start : start + _BYTES_DETECTED])


def _detect(data: bytes) -> str:
    found = chardet.detect(_telling_part(data), encoding_era=chardet.EncodingEra.MODERN_WEB)
    return (found["encoding"] or "ascii").upper().replace("ASCII", "UTF-8")


def _as_utf8(data: bytes, encoding: str) -> bytes:
    # Copying a large file twice would take half as long as parsing it.
    return data if encoding == "UTF-8" and data.isascii() else data.decode(encoding).encode()


def unify_line_ends(text: bytes) -> bytes:
    """Every line ends in LF or CR LF; none in a lone CR."""
    if b"\r" not in text:
        return text
    letters = np.frombuffer(text, np.uint8)
    blocks = (letters[start : start + _BLOCK + 1] for start in range(0, len(letters), _BLOCK))
    if any(((block[:-1] == ord("\r")) & (block[1:] != ord("\n"))).any() for block in blocks):
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text


def _refuse_binary(data: bytes, name: str) -> None:
    start = data[:4096]
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start, re.IGNORECASE):
            raise InputError(f"{name} is {kind}, not a table; save the table as CSV or as a workbook.")
    if len(_CONTROL.findall(start)) > 1 + len(start) / 50:
        raise InputError(f"{name} is a binary file, not a table; save the table as CSV or as a workbook.")
