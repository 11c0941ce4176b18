"""Files for the benchmarks that go through the pages and the command line."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from knn_core.runtime.paths import DATA


def dating_like(rows: int) -> bytes:
    """The dating file itself for 1,000 rows; for more, its rows drawn again with noise."""
    original = (DATA / "datingTestSet2.txt").read_bytes()
    if rows == 1_000:
        return original
    random = np.random.default_rng(rows)
    table = np.loadtxt(io.BytesIO(original))[random.integers(0, 1_000, rows)]
    table[:, :3] += random.normal(size=(rows, 3)) * table[:, :3].std(axis=0) / 10
    frame = pd.DataFrame(table.round(5)).astype({3: int})
    return frame.to_csv(sep="\t", header=False, index=False).encode()


def enlarged(photo: bytes, megapixels: float) -> bytes:
    picture = Image.open(io.BytesIO(photo))
    factor = (megapixels * 1e6 / picture.width / picture.height) ** 0.5
    saved = io.BytesIO()
    picture.resize((round(picture.width * factor), round(picture.height * factor))).save(
        saved, "JPEG", quality=90
    )
    return saved.getvalue()
