import json
import runpy
import shlex
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from knn_core.cli import main
from knn_core.cli.sweep_data import load_digits
from knn_core.evaluation import Job, Plan, run_study
from knn_core.export.command import command_line
from knn_core.export.origin import TableOrigin, format_only
from knn_core.export.report import html_report
from knn_core.export.script import HOW_TO_INSTALL, python_script
from knn_core.settings import Decision, Settings
from knn_core.tables import ReadOptions, read_queries, read_table

FILE = "-it's {a} $(file).csv"
TARGET = "--'''\"\"\"; raise SystemExit #"
DROPPED = "a, `b` \\"
FEATURE = "</td><script>alert(1)</script>"
CLASSES = ("<img src=x>", "{{ 7 * 7 }}")
OPTIONS = ReadOptions(header=True, separator="comma", target=TARGET, drop=(DROPPED,), match_case=True)
JOBS = [
    Job(),
    Job(
        [1, 2, 3, 9], Plan(folds=3, repeats=2, seed=4), Settings("manhattan", "distance", "none"), "macro-f1"
    ),
    Job(plan=Plan("holdout", share=0.35), settings=Settings(clip=True, balanced=True), compare=("scaling",)),
    Job(plan=Plan("first", share=0.5), tune=True),
    Job(plan=Plan("loo")),
    Job([3, 7], Plan(folds=2), decision=Decision(CLASSES[0], costs=(2.5, 1.0))),
    Job([3], Plan("holdout", seed=1), score="auc", decision=Decision(CLASSES[1], 0.3), baselines=True),
    Job(plan=Plan("textbook")),
    Job(plan=Plan("file")),
]


@pytest.fixture
def studied(tmp_path, monkeypatch):
    """Writes a table whose every name is awkward, and gives its origin and study for a job."""
    monkeypatch.chdir(tmp_path)
    signal, noise, dropped = np.random.default_rng(0).normal(size=(3, 150)).round(3)
    labels = np.where(signal > 0, *CLASSES)
    frame = pd.DataFrame({FEATURE: signal + noise, TARGET: labels, DROPPED: dropped, "x": 9 * noise})
    frame[:120].to_csv(FILE, index=False)
    frame[120:].to_csv("test rows.csv", index=False)
    table = read_table((tmp_path / FILE).read_bytes(), FILE, OPTIONS)

    def study(job):
        if job.plan.kind != "file":
            return TableOrigin.of(table), run_study(table.dataset, job)
        test = read_queries((tmp_path / "test rows.csv").read_bytes(), "test rows.csv", table).dataset
        origin = TableOrigin(FILE, OPTIONS, test="test rows.csv", test_options=format_only(OPTIONS))
        return origin, run_study(table.dataset, job, test)

    return study


def assert_both_repeat(origin, study, folder, capsys):
    (folder / "again.py").write_text(python_script(origin, study.job), encoding="utf-8")
    assert runpy.run_path(folder / "again.py")["study"].columns() == study.columns()
    assert study.sentences[0] in capsys.readouterr().out

    assert main([*shlex.split(command_line(origin, study.job))[1:], "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["scores"], report["summary"]) == (study.curve.values.tolist(), list(study.sentences))
    assert list(report["compared"]) == [overlay.name for overlay in study.overlays]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.plan.describe())
def test_the_script_and_the_command_repeat_the_figures(studied, job, tmp_path, capsys):
    assert_both_repeat(*studied(job), tmp_path, capsys)


def test_they_repeat_a_sweep_of_digits(tmp_path, capsys):
    digits = load_digits([], pixels=True)
    study = run_study(digits.training, Job([1, 3], Plan("holdout"), Settings(scaling="none")))
    assert_both_repeat(digits.origin, study, tmp_path, capsys)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("job", [Job([5]), JOBS[3]])
def test_the_report_keeps_names_as_text_and_loads_nothing(studied, job):
    origin, study = studied(job)
    html = html_report(origin, study, 5, notes=[FEATURE])
    page = Page(html)
    assert {"svg", "polyline", "table"} <= page.names
    assert not page.names & {"script", "img", "link", "iframe", "src", "href"}
    assert "url(" not in html
    assert {TARGET, FILE, f"Note: {FEATURE}", *CLASSES} <= set(page.texts)
    assert {str(count) for row in study.confusion(5)[1] for count in row} <= set(page.texts)


def test_no_command_is_given_that_would_read_the_test_file_otherwise():
    origin = TableOrigin("book.xlsx", test="book.xlsx", test_options=ReadOptions(sheet="test"))
    assert "--test-sheet test" in command_line(origin, Job(plan=Plan("file")))
    origin = TableOrigin("a.csv", test="b.csv", test_options=ReadOptions(separator=";"))
    assert command_line(origin, Job(plan=Plan("file"))).startswith("# Use the script")


def test_the_report_opens_on_a_conclusion(studied):
    origin, study = studied(JOBS[5])
    opening = " ".join(Page(html_report(origin, study, study.k).partition("<svg")[0]).texts)
    for words in (
        f"predicts {TARGET}",
        "In 120 tests",
        "for guessing",
        f"called '{CLASSES[0]}' from",
        "it catches",
    ):
        assert words in opening


def test_a_script_spells_out_the_guesses_and_says_what_to_install(tmp_path):
    script = python_script(TableOrigin.of(read_table(b"x,kind\n1,a\n2,b\n", "t.csv")), Job())
    assert "target='kind', task='classification'" in script
    ran = subprocess.run(
        [sys.executable, "-S", "-I", "-c", script], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, ran.stderr) == (1, HOW_TO_INSTALL + "\n")
