"""The answers as text: one reading for each bitmap, table row or picture."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from knn_core.digits.classifier import Answers
from knn_core.digits.files.loading import Loaded, Picture


class Reading(NamedTuple):
    name: str
    text: str  # lines are joined by "\n"
    rows: range  # of the loaded digits
    picture: Picture | None


def readings(loaded: Loaded, answers: Sequence[str]) -> Iterator[Reading]:
    pictures = {picture.first_row: picture for picture in loaded.pictures}
    row = 0
    while row < len(answers):
        if picture := pictures.get(row):
            reading = Reading(picture.file.name, picture_text(picture, answers), picture.rows, picture)
        else:
            reading = Reading(loaded.digits.names[row], answers[row], range(row, row + 1), None)
        yield reading
        row = reading.rows.stop


def picture_text(picture: Picture, answers: Sequence[str]) -> str:
    characters = (answers[row] for row in picture.rows)
    return "\n".join("".join(islice(characters, length)) for length in picture.line_lengths)


def results_csv(loaded: Loaded, answers: Answers, k: int) -> bytes:
    """One row for each digit. A picture's first digit also carries its whole text."""
    import pandas as pd  # slow to import, and only downloads need it

    from knn_core.tables import to_csv

    labels, column = answers.labels(k), answers.ks.index(k)
    table: dict[str, object] = {"name": loaded.digits.names, "predicted": labels}
    if loaded.digits.classes:
        table["true"] = loaded.digits.labels
    table |= {
        "share of votes": answers.share[:, column].astype(float).round(3),
        "doubtful": answers.doubts(k),
    }
    if loaded.pictures:
        lines, texts = [""] * len(labels), [""] * len(labels)
        for picture in loaded.pictures:
            numbers = np.repeat(np.arange(len(picture.line_lengths)) + 1, picture.line_lengths)
            lines[picture.rows.start : picture.rows.stop] = map(str, numbers)
            texts[picture.first_row] = picture_text(picture, labels)
        table |= {"line in picture": lines, "text of picture": texts}
    return to_csv(pd.DataFrame(table))
