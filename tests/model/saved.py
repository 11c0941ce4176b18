"""Small tables to fit on, and model files taken apart and put together again."""

import io
import json
import zipfile
import zlib

import numpy as np
import pandas as pd


def loans(rows=300, seed=0):
    """Numbers with gaps, a category, an id and a rare class."""
    random = np.random.default_rng(seed)
    income, debt = random.normal(50, 15, rows).round(1), random.normal(20, 8, rows).round(1)
    job = random.choice(["clerk", "farmer", "nurse"], rows)
    strain = debt / 8 - income / 15 + (job == "farmer") + random.normal(0, 0.7, rows)
    frame = pd.DataFrame({"id": [f"{seed}{row:05}" for row in range(rows)], "income": income, "debt": debt})
    frame.loc[::17, "debt"] = np.nan
    return frame.assign(
        job=job, noise=random.random(rows).round(3), default=np.where(strain > 0.8, "yes", "no")
    )


def entries_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(entries, renew_checksums=True):
    if renew_checksums:
        sums = {name: zlib.crc32(content) for name, content in entries.items() if name != "checksums.json"}
        entries = entries | {"checksums.json": json.dumps(sums).encode()}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
