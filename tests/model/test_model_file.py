import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import knn_core
from knn_core.cli import main
from knn_core.errors import InputError
from knn_core.model.model_file import is_model_file
from knn_core.model.pipeline import Model
from tests.model import fuzzing
from tests.model.saved import entries_of, loans, npy, zipped

KINDS = {
    "plain": ({"target": "default"}, []),
    "tuned": ({"target": "default", "tune": True}, ["--tune"]),
    "regression": ({"target": "income", "k": 4, "weights": "distance"}, ["-k", "4", "--weights", "distance"]),
    "costs": (
        {"target": "default", "positive": "yes", "cost": (6, 1)},
        ["--positive", "yes", "--cost", "6:1"],
    ),
}
IN_A_NEW_PROCESS = """
import json, sys, knn_core, pandas
models = {kind: knn_core.load(f"{kind}.knn") for kind in sys.argv[1:]}
row = pandas.read_csv("new.csv").head(1)
seen = {kind: [each.predict("new.csv").tolist(), repr(each.explain(row))] for kind, each in models.items()}
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def saved():
    return knn_core.fit(loans(), "default").to_bytes()


def test_the_command_and_python_agree_before_saving_and_after_opening(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("train.csv", index=False)
    loans(40, seed=1).to_csv("new.csv", index=False)

    def command(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    before = {}
    for kind, (choices, flags) in KINDS.items():
        model, flags = knn_core.fit("train.csv", **choices), [*flags, "--target", choices["target"]]
        before[kind] = [
            model.predict("new.csv").tolist(),
            repr(model.explain(pd.read_csv("new.csv").head(1))),
        ]
        command("fit", "train.csv", "-o", f"{kind}.knn", *flags)
        assert (tmp_path / f"{kind}.knn").read_bytes() == model.to_bytes()
        fitted = command("predict", "-r", "train.csv", "-t", "new.csv", *flags)
        opened = command("predict", "-m", f"{kind}.knn", "-t", "new.csv")
        assert opened | {"notes": []} == fitted | {"notes": []}
        assert opened["predictions"] == before[kind][0]
        assert pickle.loads(pickle.dumps(model)).predict("new.csv").tolist() == before[kind][0]
    assert knn_core.load("tuned.knn").settings.learns

    (tmp_path / "train.csv").unlink()
    monkeypatch.setenv("PYTHONPATH", str(next(iter(knn_core.__path__)) + "/.."))
    assert json.loads(subprocess.check_output([sys.executable, "-c", IN_A_NEW_PROCESS, *KINDS])) == before


def test_the_file_is_a_zip_of_json_and_plain_arrays(saved):
    entries = entries_of(saved)
    assert json.loads(entries["model.json"])["format"] == 1
    arrays = [np.load(io.BytesIO(content)) for name, content in entries.items() if not name.endswith(".json")]
    assert {array.dtype.kind for array in arrays} <= set("biuf")
    assert is_model_file(saved[:100])
    assert not is_model_file(zipped({"a.csv": b"1,2"}))


def edited(data, change, renew_checksums=True):
    entries = entries_of(data)
    manifest = json.loads(entries["model.json"])
    entries |= change(manifest) or {}
    return zipped(entries | {"model.json": json.dumps(manifest).encode()}, renew_checksums)


def with_array(field, array):
    return lambda manifest: {
        manifest["model"]["training"][field][0]: array if isinstance(array, bytes) else npy(array)
    }


class Trap:
    def __reduce__(self):
        return pytest.fail, ("opening ran code",)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: b"a,b\n1,2\n", "not a model"),
        (lambda data: zipped({"a.csv": b"1,2"}), "not a model"),
        (lambda data: edited(data, lambda manifest: manifest.update(format=2, model=7)), "newer"),
        (lambda data: edited(data, lambda manifest: manifest["model"].update(k=3), False), "edited"),
        (lambda data: edited(data, lambda manifest: manifest["model"].update(k=0)), "edited"),
        (lambda data: edited(data, lambda manifest: manifest["model"].update(k=10**6)), "limit of 200"),
        (lambda data: edited(data, with_array("target", np.full(300, 2))), "edited"),
        (lambda data: edited(data, with_array("target", np.zeros(299))), "edited"),
        (lambda data: edited(data, with_array("values", np.full((300, 4), 3.0))), "edited"),
        (lambda data: edited(data, with_array("values", np.array([Trap()]))), "edited"),
        (
            lambda data: edited(
                data,
                with_array(
                    "values",
                    npy(np.broadcast_to(0.0, 9)).replace(b"(9,)" + b", }" + b" " * 11, b"(999999999999,), }"),
                ),
            ),
            "limit",
        ),
    ],
)
def test_a_cut_edited_or_newer_file_gets_one_sentence(saved, damage, cause):
    with pytest.raises(InputError, match=rf"^m\.knn.*{cause}[^\n]*\.$"):
        Model.from_bytes(damage(saved), "m.knn")


@pytest.mark.parametrize(("variable", "most"), [("ROWS", 299), ("COLUMNS", 3), ("CELLS", 1000)])
def test_opening_is_held_to_the_limits(saved, monkeypatch, variable, most):
    monkeypatch.setenv(f"KNN_MAX_{variable}", str(most))
    with pytest.raises(InputError, match="over the limit"):
        Model.from_bytes(saved, "m.knn")


def test_a_model_too_large_to_open_again_is_not_saved(monkeypatch, tmp_path):
    model = knn_core.fit(
        pd.DataFrame(np.random.default_rng(0).random((50_000, 4))).assign(y=[*"ab"] * 25_000)
    )
    monkeypatch.setenv("KNN_MAX_UPLOAD_MB", "1")
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        model.save(tmp_path / "m.knn")
    assert not [*tmp_path.iterdir()]


def test_a_failed_save_leaves_the_old_file_whole(saved, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "m.knn"
    path.write_bytes(saved)
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        knn_core.fit(loans(seed=2), "default").save(path)
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], saved)


def test_damaged_files_are_refused_or_work():
    assert 10 < sum(map(fuzzing.survives, range(300))) < 200
