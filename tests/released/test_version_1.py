"""What users stored with format version 1 still opens. The files in version_1/ must never be made again."""

import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

from knn_core.cli import main

FOLDER = Path(__file__).with_name("version_1")
SCORES = json.loads((FOLDER / "scores.json").read_text())


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("script", SCORES)
def test_an_exported_script_gives_the_figures_that_it_gave(script, capsys):
    study = runpy.run_path(script)["study"]
    # Tuning may get better; the curve before it may not change.
    scores = study.overlays[0].values if study.verdict else study.curve.values
    assert scores[: len(SCORES[script])].tolist() == pytest.approx(SCORES[script])
    assert study.sentences[0] in capsys.readouterr().out


def test_a_download_uploads_again(capsys):
    assert main(["predict", "-r", "fruit.csv", "-t", "predictions.csv", "--json"]) == 0
    assert (
        json.loads(capsys.readouterr().out)["predictions"]
        == pd.read_csv("predictions.csv")["predicted"].tolist()
    )
