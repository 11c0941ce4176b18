"""Model files of format 1 open, and answer as they did. Those in version_1/ must never be made again."""

import json
from pathlib import Path

import numpy as np
import pytest

import knn_core

FOLDER = Path(__file__).with_name("version_1")
ANSWERS = json.loads((FOLDER / "model_answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_file_gives_the_answers_that_it_gave(name):
    model, expected = knn_core.load(FOLDER / name), ANSWERS[name]
    new = FOLDER / expected["asked"]
    assert model.predict(new).tolist() == pytest.approx(expected["predictions"])
    if model.margins:
        assert np.allclose(model.margins.around(model.predict(new)), expected["intervals"])
    else:
        assert np.allclose(model.predict_proba(new).max(axis=1), expected["shares"], atol=1e-3)
