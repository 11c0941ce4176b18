"""A model as one file: a zip of JSON and NumPy arrays. docs/models.md gives the format.

Opening one builds only the dataclasses named here, and checks every shape and code before it is used.
"""

import io
import zipfile
from dataclasses import dataclass, replace
from math import prod
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import KINDS, Features
from knn_core.features.base import require
from knn_core.model.frames import id_texts
from knn_core.model.state import State
from knn_core.runtime.archives import open_zip, read_entry
from knn_core.tables import LARGEST, Schema

FORMAT = 1
MANIFEST, CHECKSUMS = "model.json", "checksums.json"
ALWAYS_PACKED_BYTES = 4 * limits.MEGABYTE  # a larger file opens sooner unpacked, as long as it fits the limit
_NARROWER_TYPES = (np.uint8, np.int16, np.int32, np.float32)
_FIRST_NAME_OFFSET = 30
_LARGEST_ARRAY_HEADER = 1 << 12


@dataclass
class _Version:
    format: int


@dataclass
class _Manifest(_Version):
    model: State
    ids: dict[str, tuple[np.ndarray, np.ndarray]]  # each id column's offsets and UTF-8 bytes
    usual_reach: float
    features_kind: str
    features: msgspec.Raw


def is_model_file(data: bytes) -> bool:
    """By its first entry, so that a file that was cut short is still known for what it is."""
    return data.startswith(b"PK\x03\x04") and data.startswith(MANIFEST.encode(), _FIRST_NAME_OFFSET)


def pack(state: State, features: Features, usual_reach: float) -> bytes:
    entries: dict[str, bytes] = {}
    references: dict[int, tuple[np.ndarray, list[str]]] = {}  # an array that is held twice is stored once

    def store(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if id(array) not in references:
            name, stream = f"arrays/{len(entries)}.npy", io.BytesIO()
            np.save(stream, _narrowed(np.ascontiguousarray(array)), allow_pickle=False)
            entries[name], references[id(array)] = stream.getvalue(), (array, [name, array.dtype.name])
        return references[id(array)][1]

    kind = next((kind for kind, its_type in KINDS.items() if type(features) is its_type), None)
    if kind is None:
        raise InputError("Only a model of a table or of digits can be saved; pickle an estimator of arrays.")
    ids = {name: _text_buffers(id_texts(state.training, name)) for name in state.training.ids}
    schema = state.schema and _to_share(state.schema)
    state = replace(state, training=replace(state.training, ids={}), schema=schema, real_names=False)
    encode = msgspec.json.Encoder(enc_hook=store).encode
    manifest = encode(_Manifest(FORMAT, state, ids, usual_reach, kind, msgspec.Raw(encode(features))))
    return _zipped({MANIFEST: manifest} | entries)


def _to_share(schema: Schema) -> Schema:
    """Without the file's folders, or the lowest and highest value of a column that the model does not use."""
    fields = (
        each if each.is_feature or each == schema.target else replace(each, span=None)
        for each in schema.fields
    )
    return replace(schema, name=PurePath(schema.name).name, fields=tuple(fields))


def _narrowed(array: np.ndarray) -> np.ndarray:
    """In the smallest type that loses nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (dtype for dtype in _NARROWER_TYPES if np.dtype(dtype).itemsize < array.itemsize):
            if all(np.array_equal(part.astype(dtype), part, equal_nan=True) for part in (array[:99], array)):
                return array.astype(dtype)
    return array


def _text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, letters = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1)
    return bounds, np.frombuffer(letters or b"", np.uint8, bounds[-1])


def _zipped(entries: dict[str, bytes]) -> bytes:
    size = sum(map(len, entries.values()))
    subject = "The model, which holds every training row,"
    limits.UNPACKED_MB.check(size / limits.MEGABYTE, subject)
    is_quicker_unpacked = ALWAYS_PACKED_BYTES < size < 0.99 * limits.UPLOAD_MB.value * limits.MEGABYTE
    method, file = zipfile.ZIP_STORED if is_quicker_unpacked else zipfile.ZIP_DEFLATED, io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        # Entries carry no date, so the same model gives the same bytes.
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, 1)
        archive.writestr(zipfile.ZipInfo(CHECKSUMS), msgspec.json.encode(_checksums(archive)))
    limits.UPLOAD_MB.check(file.tell() / limits.MEGABYTE, subject)
    return file.getvalue()


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    """Reading checks each entry against its own, which an edit renews. This list shows the edit."""
    kept = (
        entry
        for entry in archive.infolist()
        if entry.filename == MANIFEST or entry.filename.startswith("arrays/")
    )
    return {entry.filename: entry.CRC for entry in kept if not entry.is_dir()}


def unpack(data: bytes, name: str) -> tuple[State, Features, float]:
    limits.UPLOAD_MB.check(len(data) / limits.MEGABYTE, name)
    if not data.startswith(b"PK"):
        raise InputError(f"{name} is not a model saved by kNN Workbench.")
    with open_zip(data, name) as archive:
        if MANIFEST not in archive.namelist():
            raise InputError(f"{name} is not a model saved by kNN Workbench.")
        try:
            return _read(archive, name)
        except (msgspec.MsgspecError, ValueError, LookupError, TypeError, RecursionError) as error:
            for told in error, error.__cause__:  # msgspec wraps what `fetch` raises
                if isinstance(told, InputError) and str(told).startswith(name):
                    raise told from None
            raise InputError(f"{name} is damaged or was edited; save the model again.") from error


def _read(archive: zipfile.ZipFile, name: str) -> tuple[State, Features, float]:
    def entry(path: str) -> bytes:
        return read_entry(archive, archive.getinfo(path), name)

    text = entry(MANIFEST)
    if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
        raise InputError(f"{name} has format {version}, from a newer kNN Workbench; upgrade to open it.")
    if version != FORMAT or msgspec.json.decode(entry(CHECKSUMS)) != _checksums(archive):
        raise ValueError("the entries are not those that were saved")

    arrays: dict[str, np.ndarray] = {}

    def fetch(wanted: type, reference: Any) -> np.ndarray:
        path, dtype = reference
        if path not in arrays:
            arrays[path] = _array(entry(path), np.dtype(str(dtype)), name)
        return arrays[path]

    manifest = msgspec.json.decode(text, type=_Manifest, dec_hook=fetch)
    features = msgspec.json.decode(manifest.features, type=KINDS[manifest.features_kind], dec_hook=fetch)
    training = manifest.model.training
    _check_rows(training, name)
    ids = {column: _texts(*buffers, len(training)) for column, buffers in manifest.ids.items()}
    state = replace(manifest.model, training=replace(training, ids=ids))
    _check_state(state, name)
    features.check(state.training)
    return state, features, manifest.usual_reach


def _array(content: bytes, dtype: np.dtype, name: str) -> np.ndarray:
    """NumPy's own reader would set aside whatever size the header claims."""
    stream = io.BytesIO(content[:_LARGEST_ARRAY_HEADER])
    np.lib.format.read_magic(stream)
    try:
        shape, is_fortran, stored = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # it passes on whatever Python's parser raises
        raise ValueError("an array's header cannot be read") from error
    if is_fortran or not {stored.kind, dtype.kind} <= set("biuf"):
        raise ValueError("an array does not hold plain numbers")
    limits.CELLS.check(prod(shape) * dtype.itemsize / np.dtype(float).itemsize, name)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.frombuffer(content, stored, offset=stream.tell()).reshape(shape).astype(dtype)


def _texts(offsets: np.ndarray, letters: np.ndarray, rows: int) -> pa.Array:
    require(offsets, np.int32, rows + 1, below=len(letters) + 1)
    texts = pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(letters))
    texts.validate(full=True)
    return texts


def _check_rows(training: Dataset, name: str) -> None:
    values, rows, width = training.values, len(training), len(training.columns)
    limits.ROWS.check(rows, name)
    limits.COLUMNS.check(width, name)
    if not rows or not width == len(training.kinds) == len(training.categories) > 0:
        raise ValueError("the columns do not agree")
    if training.holds_bitmaps:
        require(values, np.uint8, rows, 128)
        limits.CELLS.check(8 * values.size, name)
    elif values.dtype != np.float64 or values.shape != (rows, width) or _largest(values) > LARGEST:
        raise ValueError("the values are not a table of numbers")
    for column, categories in enumerate(training.categories):
        if categories is not None:
            require(values[:, column], np.float64, rows, below=len(categories))
            if (values[:, column] % 1).any():
                raise ValueError("a code is not a whole number")
    if training.classes is not None:
        require(training.target, np.int32, rows, below=len(training.classes))
    else:
        require(training.target if training.target_name else np.nan_to_num(training.target), np.float64, rows)
    for per_row, dtype in (
        (training.lines, np.int64),
        (training.groups, np.int32),
        (training.times, np.float64),
    ):
        if per_row is not None:
            require(per_row, dtype, rows, below=rows if per_row is training.groups else None)


def _largest(values: np.ndarray) -> float:
    return max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None))


def _check_state(state: State, name: str) -> None:
    training, classes = state.training, state.training.classes or ()
    limits.K.check(state.k, f"{name}, with k = {state.k},")
    if state.schema is not None:
        state.schema.check(training)
    holds = (
        state.k >= 1,
        state.seed >= 0,
        (state.schema is None) == training.holds_bitmaps,
        not training.holds_bitmaps or (len(training.columns) == 1 and bool(classes)),
        len(set(classes)) == len(classes),
        len(state.labels) in (0, len(classes)),
        0 <= state.corrections < len(training),
        state.decision is None or state.decision.positive in classes,
        state.margins is None or not classes,
    )
    if not all(holds):
        raise ValueError("the settings do not suit the training rows")
