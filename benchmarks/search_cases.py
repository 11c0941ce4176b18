"""The data and settings that the search is timed on."""

import os
import zipfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from sklearn.datasets import load_digits

from benchmarks.timing import reference_folder

Data = tuple[np.ndarray, np.ndarray | None]  # rows, and queries or None for leave-one-out
Draw = Callable[[np.random.Generator, int, int], np.ndarray]

TREES = ("pykdtree", "pykdtree, leaves of 48", "scipy")
BRUTE = ("faiss", "scikit-learn brute")
CONVERTING = ("faiss, from float64",)
BINARY = ("faiss binary", "faiss binary, counting")


class Case(NamedTuple):
    name: str
    make: Callable[[], Data | None]  # None where it needs reference files that are not there
    k: int
    metric: str
    peers: tuple[str, ...]


def uniform(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    return rng.random((count, columns))


def noise(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    return rng.standard_normal((count, columns))


def clustered(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    cluster = rng.integers(0, 30, count)
    return (
        rng.random((30, columns))[cluster]
        + noise(rng, count, columns) * rng.uniform(0.005, 0.05, (30, 1))[cluster]
    )


def ties(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    return rng.integers(0, 3, (count, columns)).astype(float)


def bitmaps(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    return (rng.integers(0, 10, (count, columns), np.uint8) < 3).view(np.uint8)


def digits(rng: np.random.Generator, count: int, columns: int) -> np.ndarray:
    """scikit-learn's handwritten digits as grey pictures, each turned, stretched and moved at random."""
    originals, side = load_digits().images / 16, round(columns**0.5)
    grid = np.linspace(-3.5, 3.5, side)
    pixels = np.stack([*np.meshgrid(grid, grid, indexing="ij"), np.ones((side, side))]).reshape(3, -1)
    places = (np.eye(2, 3) + rng.normal(0, (0.08, 0.08, 0.3), (count, 2, 3))) @ pixels + 3.5
    chosen = rng.integers(0, len(originals), (count, 1)).repeat(side * side, axis=1)
    return ndimage.map_coordinates(
        originals, [chosen, places[:, 0], places[:, 1]], np.float32, 1, "grid-constant"
    )


def drawn(draw: Draw, rows: int, queries: int | None, columns: int) -> Data:
    values = draw(np.random.default_rng(0), rows + (queries or 0), columns)
    return values[:rows], values[rows:] if queries else None


def book_digits() -> Data | None:
    if not os.environ.get("KNN_REFERENCE_DATA"):
        return None
    with zipfile.ZipFile(reference_folder() / "digits.zip") as archive:

        def folder(word: str) -> np.ndarray:
            texts = [
                archive.read(name) for name in archive.namelist() if word in name and name.endswith(".txt")
            ]
            return np.array([np.frombuffer(b"".join(text.split()), np.uint8) - ord("0") for text in texts])

        return folder("training"), folder("test")


def letters() -> Data | None:
    if not os.environ.get("KNN_REFERENCE_DATA"):
        return None
    values = np.loadtxt(
        reference_folder() / "tables/letterdata.csv", delimiter=",", skiprows=1, usecols=range(1, 17)
    )
    return values[:16_000] / 15, values[16_000:] / 15


def case(
    draw: Draw,
    rows: int,
    queries: int | None,
    columns: int,
    k: int,
    peers: tuple[str, ...],
    metric: str = "euclidean",
) -> Case:
    asked = {None: "leave-one-out", 1: "one query"}.get(queries) or f"{queries:,} queries"
    name = f"{draw.__name__} {rows:,} x {columns:,}, {asked}, k = {k}, {metric}"
    return Case(name, partial(drawn, draw, rows, queries, columns), k, metric, peers)


def rivals(columns: int) -> tuple[str, ...]:
    return TREES if columns <= 8 else (*BRUTE, TREES[1]) if columns <= 16 else BRUTE


GROUPS = {
    "main": [
        *(
            case(draw, 200_000, 50_000, columns, 10, TREES)
            for columns in (2, 3, 5, 6, 8)
            for draw in (uniform, clustered)
        ),
        *(
            case(uniform, 50_000, 10_000, columns, 10, peers)
            for columns, peers in ((10, rivals(10)), (12, rivals(12)), (16, BRUTE))
        ),
        *(case(clustered, 50_000, 10_000, columns, 10, rivals(columns)) for columns in (10, 12, 16)),
        case(uniform, 1_000_000, None, 3, 20, TREES[:1]),
        Case("letters, k = 20, euclidean", letters, 20, "euclidean", (*BRUTE, *TREES)),
        case(noise, 50_000, 10_000, 64, 20, BRUTE),
        case(digits, 50_000, 10_000, 64, 20, BRUTE),
        case(noise, 50_000, 10_000, 64, 20, ("faiss",), "manhattan"),
        case(noise, 50_000, 2000, 384, 10, ("faiss",), "cosine"),
        case(noise, 20_000, 2000, 1000, 10, BRUTE),
        Case("the book's digits, k = 20", book_digits, 20, "euclidean", BINARY),
        case(bitmaps, 60_000, 10_000, 1024, 20, BINARY),
    ],
    "few": [
        *(
            case(noise, 50_000, queries, columns, 10, CONVERTING)
            for columns in (3, 12, 64)
            for queries in (1, 30)
        ),
        case(noise, 1_000_000, 1, 12, 10, CONVERTING),
        case(bitmaps, 20_000, 1, 1024, 10, BINARY),
    ],
    "shapes": [
        *(case(noise, 20_000, 2000, columns, 10, rivals(columns)) for columns in (1, 4, 9, 17, 32, 256)),
        *(case(noise, 50_000, 1000, columns, 10, rivals(columns)) for columns in (3, 12, 64)),
        *(case(noise, 50_000, 5000, columns, k, rivals(columns)) for columns in (2, 8, 64) for k in (1, 200)),
        *(case(bitmaps, 20_000, 2000, 1024, k, BINARY) for k in (1, 200)),
        *(case(ties, 50_000, 5000, columns, 20, rivals(columns)) for columns in (2, 8, 12, 32)),
        *(case(noise, 1000, 100, columns, 20, rivals(columns)) for columns in (3, 30)),
    ],
}
