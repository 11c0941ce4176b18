"""The installed package, used from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from knn_core.runtime.paths import DATA
from tests.browser.driver import ROOT, serving

SOURCES = (
    "app.py",
    "pyproject.toml",
    "requirements.txt",
    "README.md",
    ".streamlit",
    "data",
    "knn_core",
    "pages",
    "ui",
)
SWEEP_DOWNLOADS = {
    "Report": b"<svg",
    "Figures (CSV)": b"error rate",
    "Figures (Excel)": b"xl/workbook.xml",
    "Script": b"run_study",
    "Data": b"40920",
}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments), "--no-deps"], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # Built from a copy, since setuptools leaves files where it builds.
    source = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    pip("wheel", source, "--wheel-dir", source / "dist")
    return next((source / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The command, and the environment in which it finds its package."""
    target = tmp_path_factory.mktemp("installed")
    pip("install", wheel, "--target", target)
    return shutil.which("knn-workbench", path=target / "bin"), {"PYTHONPATH": str(target)}


def test_the_wheel_adds_one_top_level_name(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"knn_core"}


def test_the_wheel_holds_every_file_of_the_product(wheel):
    packed = {name.removeprefix("knn_core/dashboard/") for name in zipfile.ZipFile(wheel).namelist()}
    files = (
        path
        for folder in (".streamlit", "data", "knn_core", "pages", "ui")
        for path in (ROOT / folder).rglob("*")
    )
    wanted = {
        path.relative_to(ROOT).as_posix()
        for path in files
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert wanted - packed == set()


def test_every_command_runs_and_writes_its_files_from_any_folder(installed, tmp_path):
    def output(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | installed[1], text=True)

    def run(command):
        return json.loads(output(installed[0], *command.split(), "--json"))

    shutil.copy(DATA / "datingTestSet2.txt", tmp_path / "dating.txt")
    (tmp_path / "1_0.txt").write_text(("0" * 14 + "1" * 4 + "0" * 14 + "\n") * 32)
    assert run("sweep dating.txt --textbook -k 4,8 -o k.csv --report k.html --script k.py")["errors"] == [
        31,
        30,
    ]
    assert "<svg" in (tmp_path / "k.html").read_text(encoding="utf-8")
    assert "Recommended: k = 8" in output(sys.executable, "k.py")
    assert run("fit dating.txt -k 1 -o dating.knn")["rows"] == 1000
    assert run("predict -m dating.knn -t dating.txt -o answers.xlsx")["errors"] == 0
    assert len(run("similar answers.xlsx --to 2 -k 3")["matches"][0]["neighbours"]) >= 3
    assert run("digits 1_0.txt")["readings"][0]["text"] == "1"


def test_the_command_opens_the_whole_dashboard_with_its_downloads(installed, tmp_path, visit):
    with serving([installed[0]], "--port", env=installed[1], cwd=tmp_path) as server:
        visitor = visit(base=server.url)
        for page in ("Explore", "Digits", "k sweep", "Home"):
            expect(visitor.go(page).page.get_by_test_id("stMetric").first).to_be_visible()
        # Hidden by the packaged config file.
        expect(visitor.page.get_by_test_id("stAppDeployButton")).to_have_count(0)

        visitor.open("explore?tab=test")
        assert visitor.download("Download (CSV)").count(b"\n") == 201
        assert all(visitor.download(label).startswith(b"PK") for label in ("Download (Excel)", "Save model"))
        visitor.open("k_sweep?view=downloads")
        for label, mark in SWEEP_DOWNLOADS.items():
            assert mark in visitor.download(label)
        assert visitor.open("digits").download("Save model").startswith(b"PK")
