"""The tables that come with the product, and the real names of the dating data."""

from functools import cache

import numpy as np

from knn_core.errors import InputError
from knn_core.runtime.paths import DATA
from knn_core.tables.columns.parsed import Parsed
from knn_core.wording import quote

BUILT_IN = {
    "dating": "Dating",
    "iris": "Iris",
    "wine": "Wine",
    "breast-cancer": "Breast cancer",
    "diabetes": "Diabetes",
    "four-points": "Four points",
    "messages": "Shop messages",
}
DATING_FILE = DATA / "datingTestSet2.txt"
DATING_ROWS = 1_000
DATING_FEATURES = ("flight miles per year", "time spent gaming (%)", "ice cream per week (litres)")
DATING_TARGET = "liking"
DATING_CLASSES = {"1": "didntLike", "2": "smallDoses", "3": "largeDoses"}
# The first example of "Machine Learning in Action".
_FOUR_POINTS = b"x,y,class\n1.0,1.1,A\n1.0,1.0,A\n0,0,B\n0,0.1,B\n"
_TARGET_NAMES = {
    "iris": "species",
    "wine": "cultivar",
    "breast-cancer": "diagnosis",
    "diabetes": "progression",
}


@cache
def built_in_table(key: str) -> tuple[str, bytes]:
    """A file name, and bytes for `read_table`."""
    if key not in BUILT_IN:
        raise InputError(f"There is no built-in table {quote(key)}; there are {', '.join(BUILT_IN)}.")
    if key == "dating":
        return DATING_FILE.name, DATING_FILE.read_bytes()
    if key == "four-points":
        return f"{key}.csv", _FOUR_POINTS
    if key == "messages":
        return f"{key}.csv", (DATA / f"{key}.csv").read_bytes()
    from sklearn import datasets

    if key == "diabetes":
        bundle = datasets.load_diabetes(as_frame=True, scaled=False)
        answers = bundle.target
    else:
        bundle = getattr(datasets, f"load_{key.replace('-', '_')}")(as_frame=True)
        answers = bundle.target_names[bundle.target]
    frame = bundle.data.assign(**{_TARGET_NAMES[key]: answers})
    return f"{key}.csv", frame.to_csv(index=False, lineterminator="\n").encode()


def _sorted_rows(values: np.ndarray) -> np.ndarray:
    return values[np.lexsort(values.T[::-1])]


@cache
def _dating_rows() -> np.ndarray:
    return _sorted_rows(np.loadtxt(DATING_FILE))


def dating_names(parsed: Parsed) -> dict[str, str]:
    """The real name of each column, if the last four columns are the dating data in any row order."""
    if len(parsed.lines) != DATING_ROWS or len(parsed.columns) not in (4, 5):
        return {}
    rows = _sorted_rows(np.column_stack([cells.numbers for cells in parsed.cells[-4:]]))
    same = np.isclose(rows, _dating_rows(), rtol=1e-9, atol=0).all(axis=0)
    if not same[:3].all():
        return {}
    has_book_labels = same[3] or set(parsed.cells[-1].words.texts.to_pylist()) == set(DATING_CLASSES.values())
    names = (*DATING_FEATURES, DATING_TARGET) if has_book_labels else DATING_FEATURES
    return dict(zip(parsed.columns[-4:], names, strict=False))
