"""Handwriting as it was read, to take away."""

import pandas as pd

from knn_core.digits.files.loading import Loaded
from knn_core.digits.sets import labels_of, names_of
from knn_core.model.digits import DigitAnswers, readings
from knn_core.tables import to_csv


def readings_csv(loaded: Loaded, answers: DigitAnswers, k: int) -> bytes:
    """One row for each digit. A picture's first digit also carries its whole text."""
    labels = answers.labels(k)
    table: dict[str, object] = {"name": names_of(loaded.digits), "predicted": labels}
    if loaded.digits.classes:
        table["true"] = labels_of(loaded.digits)
    table["share of votes"] = answers.at(k).share[:, 0].astype(float).round(3)
    table["doubtful"] = answers.doubts(k)
    if loaded.pictures:
        lines, texts = [""] * len(labels), [""] * len(labels)
        text_at = {reading.rows[0]: reading.text for reading in readings(loaded, labels)}
        for picture in loaded.pictures:
            lines[picture.rows.start : picture.rows.stop] = map(str, picture.lines + 1)
            texts[picture.rows[0]] = text_at[picture.rows[0]]
        table |= {"line in picture": lines, "text of picture": texts}
    return to_csv(pd.DataFrame(table))


def readings_text(loaded: Loaded, answers: DigitAnswers, k: int) -> bytes:
    """The text alone, or of several files each under its name."""
    found = list(readings(loaded, answers.labels(k)))
    parts = (
        [f"{reading.name}\n{reading.text}\n" for reading in found] if found[1:] else [found[0].text + "\n"]
    )
    return "\n".join(parts).encode()
