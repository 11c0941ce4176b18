"""version_1/my_digits.zip is what "Download my corrections" gave in version 0.1, for four drawings."""

import json
import zipfile
from pathlib import Path

import pytest

from knn_core.cli import main
from knn_core.digits.files.sources import CORRECTIONS
from knn_core.digits.sets import labels_of
from ui.digits.batches import Batch
from ui.digits.state import Digits
from ui.uploads import Upload

ZIP = Path(__file__).with_name("version_1") / "my_digits.zip"
LABELS = ["O", "1", "七", "a_b/c"]
with zipfile.ZipFile(ZIP) as archive:
    UNPACKED = [Upload(Path(name).name, archive.read(name)) for name in archive.namelist()]


@pytest.mark.parametrize("batch", [Batch([Upload(ZIP.name, ZIP.read_bytes())]), Batch(UNPACKED, CORRECTIONS)])
def test_the_page_restores_them(batch):
    digits = Digits()
    assert not digits.take(batch)
    assert sorted(labels_of(digits.training.corrections)) == sorted(LABELS)


@pytest.mark.parametrize("form", ["zip", "folder", "files"])
def test_the_command_applies_them(tmp_path, capsys, form):
    with zipfile.ZipFile(ZIP) as archive:
        archive.extractall(tmp_path)
    (tmp_path / "new").mkdir()
    for number, (_, data) in enumerate(UNPACKED):
        (tmp_path / "new" / f"{number}.txt").write_bytes(data)
    given = {"zip": ZIP, "folder": tmp_path / "corrections", "files": tmp_path / "corrections" / "*.txt"}[
        form
    ]
    assert main(["digits", "--json", str(given), str(tmp_path / "new")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [reading["text"] for reading in found["readings"]] == LABELS
    assert (found["corrections"], "tested" in found) == (4, False)
