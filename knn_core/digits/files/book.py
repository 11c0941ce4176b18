"""Digits written out as the book keeps them: a zip of text bitmaps, which loads again."""

import io
import zipfile

from knn_core.dataset import Dataset
from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.files.labels import file_name
from knn_core.digits.files.sources import CORRECTION_MARK, CORRECTIONS
from knn_core.digits.sets import bitmaps_of, labels_of


def book_zip(folders: dict[str, Dataset]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for folder, digits in folders.items():
            mark = CORRECTION_MARK if folder == CORRECTIONS else ""
            for number, (bitmap, label) in enumerate(zip(bitmaps_of(digits), labels_of(digits), strict=True)):
                archive.writestr(f"{folder}/{file_name(label, number, mark)}", format_bitmap(bitmap))
    return file.getvalue()
