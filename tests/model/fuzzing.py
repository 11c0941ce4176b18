"""Damages model files at random. Each must be refused with one sentence, or open and work.

To fuzz for a minute: python -m tests.model.fuzzing 60
"""

import io
import json
import sys
import warnings
from functools import cache
from itertools import count
from time import monotonic

import numpy as np
import pandas as pd

import knn_core
from knn_core.digits.sets import built_in_digits
from knn_core.errors import InputError
from knn_core.features.text_tuned import text_candidates
from knn_core.model.pipeline import Model
from knn_core.recipe import Recipe
from knn_core.settings import Settings
from tests.model.saved import entries_of, loans, npy, zipped

ODD_VALUES = (None, True, -1, 0, 1, 3, 10**6, 10**30, -1e308, 0.5, "", "text", "cosine", [], [1], [[]], {})
ODD_NUMBERS = (-1, 0, 1, 200, 30_000, 2**31 - 1, 1e300, np.nan, np.inf, 0.5)


@cache
def originals():
    frame = loans(60)
    plain = knn_core.fit(frame, "default", positive="yes", cost=(4, 1))
    learned = Model.fit(plain.training, Settings(recipe=Recipe()), schema=plain.schema)
    remarks = [
        f"the {job} asks for a loan of {debt} to pay it back" for job, debt in frame[["job", "debt"]].values
    ]
    written = knn_core.fit(frame.assign(remark=remarks), "default", text="remark")
    tuned_text = text_candidates(Settings(), 0)[-1]
    digits = built_in_digits().take(slice(0, 6000, 150))
    models = (
        plain,
        learned,
        knn_core.fit(frame, "income", group="job"),
        written,
        Model.fit(written.training, tuned_text, schema=written.schema),
        knn_core.fit(frame.assign(day=pd.date_range("2024-01-01", periods=len(frame))), knn_core.NO_TARGET),
        Model.fit(digits, Settings(scaling="none"), 3),
    )
    return [model.to_bytes() for model in models]


def edit_json(content, random):
    root = node = json.loads(content)
    while True:
        key = random.choice(list(node)) if isinstance(node, dict) else random.integers(len(node))
        if not (isinstance(node[key], dict | list) and node[key] and random.random() < 0.85):
            break
        node = node[key]
    if random.random() < 0.2:
        del node[key]
    else:
        node[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
    return json.dumps(root).encode()


def edit_array(content, random):
    array, way = np.load(io.BytesIO(content)), random.integers(5)
    if way < 2 and array.size:
        array = array.astype(float)
        array.flat[random.integers(array.size)] = ODD_NUMBERS[random.integers(len(ODD_NUMBERS))]
        return npy(array)
    return npy([array[:-1], array[:0], array[None], array.T.copy(), array[::-1]][random.integers(5)])


def damaged(seed):
    random = np.random.default_rng(seed)
    data = originals()[seed % len(originals())]
    entries, way = entries_of(data), random.random()
    if way < 0.1:
        changed = bytearray(data)
        changed[random.integers(len(data))] ^= 1 << random.integers(8)
        return bytes(changed[: random.integers(len(data))] if way < 0.03 else changed)
    name = "model.json" if way < 0.5 else random.choice([name for name in entries if name.endswith(".npy")])
    return zipped(entries | {name: (edit_json if way < 0.5 else edit_array)(entries[name], random)})


def survives(seed):
    """True if the damaged file opened."""
    try:
        model = Model.from_bytes(damaged(seed), "m.knn")
        with warnings.catch_warnings(action="ignore"):
            rows, new = model.training.take(slice(5)), loans(4).assign(remark="a loan", day="2024-02-01")
            if model.schema:
                assert len(model.similar(new, k=1)) <= 4
            if model.training.target_name:
                assert len(model.answer(rows).columns()["predicted"]) == len(rows)
                assert repr(model.why(rows.take(slice(1))))
                assert not model.schema or len(model.predict(new)) == 4
    except InputError as error:
        assert "\n" not in str(error)
        return False
    return True


if __name__ == "__main__":
    end = monotonic() + float(sys.argv[1])
    for seed in count(1000):
        try:
            survives(seed)
        except Exception as error:
            print(f"seed {seed}: {error!r}")
        if monotonic() > end:
            break
    print(f"Tried {seed - 999:,} files.")
