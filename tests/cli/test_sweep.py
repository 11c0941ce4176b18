import json
import subprocess
import sys

import pandas as pd
import pytest

from knn_core.cli import main
from knn_core.runtime.paths import DATA

DATING = DATA / "datingTestSet2.txt"


@pytest.fixture
def sweep(capsys, tmp_path, monkeypatch):
    """Runs the command with --json in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["sweep", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_textbook_mode(sweep):
    report = sweep(DATING, "--textbook", "-k", "4,8,12,16,20")
    assert (report["errors"], report["tested"], report["best_k"]) == ([31, 30, 30, 33, 32], 500, 8)
    assert (report["rows"], report["task"], len(report["notes"])) == (1000, "classification", 1)
    assert "guess" in report["notes"][0]


def test_the_first_rows_are_the_same_test_as_a_second_file(sweep, tmp_path):
    lines = DATING.read_text().splitlines(keepends=True)
    (tmp_path / "top.txt").write_text("".join(lines[:500]))
    (tmp_path / "rest.txt").write_text("".join(lines[500:]))
    for how in (DATING, "--first-rows", 0.5), ("rest.txt", "-t", "top.txt"):
        report = sweep(*how, "-k", "1-4", "--compare", "scaling")
        assert report["errors"] == [38, 38, 34, 32]
        assert report["compared"]["no scaling"]["errors"][3] == 109


@pytest.mark.parametrize("split", [(), ("--holdout", 0.5), ("--loo",), ("--folds", 3, "--repeats", 2)])
def test_a_file_sorted_by_class_gives_the_same_sweep(sweep, tmp_path, split):
    lines = sorted(DATING.read_text().splitlines(), key=lambda line: line[-1])
    (tmp_path / "sorted.txt").write_text("\n".join(lines))
    assert sweep("sorted.txt", *split) == sweep(DATING, *split)


def test_regression_reports_the_rmse(sweep):
    report = sweep(DATING, "--target", 2, "--score", "mae")
    assert "errors" not in report
    assert all(mae < rmse for mae, rmse in zip(report["scores"], report["rmse"], strict=True))


def test_tuning_reports_what_it_chose_and_what_it_gained(sweep):
    tuning = sweep(DATING, "--holdout", 0.3, "--scaling", "none", "--tune")["tuning"]
    assert tuning["after"] < tuning["before"] / 2
    assert tuning["settings"]["recipe"]
    assert len(tuning["feature_weights"]) == 3


def test_the_readable_report_and_the_files(capsys, tmp_path):
    files = ["-o", tmp_path / "k.csv", "--report", tmp_path / "k.html", "--script", tmp_path / "k.py"]
    assert main(["sweep", *map(str, [DATING, "--textbook", "--show-k", 4, *files])]) == 0
    printed = capsys.readouterr().out
    assert "Recommended: k = 7, with error rate 5.8%" in printed
    assert "k = 4: true \\ predicted" in printed
    assert pd.read_csv(tmp_path / "k.csv")["errors"][3] == 31
    assert "Confusion matrix at k = 4" in (tmp_path / "k.html").read_text(encoding="utf-8")
    assert "Plan(kind='textbook')" in (tmp_path / "k.py").read_text(encoding="utf-8")


def test_the_books_digits(sweep, reference):
    report = sweep(reference / "digits.zip", "--digits", "--pixels", "--test-folder", "-k", "1,3,5")
    assert (report["errors"], report["tested"]) == ([11, 10, 18], 946)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--holdout", "50"], "between 0 and 1"),
        (["--holdout", "0"], "between 0 and 1"),
        (["--folds", "0"], "from 2 to 100"),
        (["--loo", "--repeats", "3"], "goes with --folds"),
        (["--score", "rmse"], "In classification the score"),
        (["--show-k", "30"], "not among"),
        (["--pixels"], "--digits only"),
        (["other.txt"], "one table"),
        (["-o", "same", "--report", "./same"], "two outputs"),
        (["--target", "(nothing)"], "no column to predict"),
        (["--score", "auc"], "class to catch"),
    ],
)
def test_bad_arguments_get_one_sentence(capsys, flags, cause):
    assert main(["sweep", str(DATING), *flags]) == 2
    (sentence,) = capsys.readouterr().err.splitlines()
    assert cause in sentence


def test_a_sweep_does_not_wait_for_scikit_learn():
    code = f"import sys; from knn_core.cli import main; main(['sweep', {str(DATING)!r}]); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=DATA.parent
    )
    assert "knn_core.evaluation.study" in ran.stdout.split()
    assert "sklearn" not in ran.stdout.split()


def test_a_pattern_that_the_shell_left_is_expanded(sweep, tmp_path):
    (tmp_path / "dating[1].txt").write_bytes(DATING.read_bytes())
    assert (
        sweep("dat*.txt", "--textbook", "-k", "4")["errors"]
        == sweep("dating[1].txt", "--textbook", "-k", "4")["errors"]
        == [31]
    )


@pytest.mark.parametrize("typed", ["2 3 4", "2–4", "2 to 4", " 4,2;3, ", "2 - 3，4", "2..4"])
def test_values_of_k_as_people_type_them(sweep, typed):
    assert sweep(DATING, "--textbook", "-k", typed)["k"] == [2, 3, 4]
