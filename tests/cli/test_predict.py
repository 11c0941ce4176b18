import json
import subprocess
import sys

import pandas as pd
import pytest

from knn_core.cli import main
from knn_core.cli.report import terminal_progress
from knn_core.runtime.paths import DATA

DATING = (DATA / "datingTestSet2.txt").read_text().splitlines(keepends=True)


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    """Runs the command on two texts; returns its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(train, test, *flags):
        (tmp_path / "train.txt").write_text("".join(train), encoding="utf-8")
        (tmp_path / "test.txt").write_text("".join(test), encoding="utf-8")
        return main(["predict", "-r", "train.txt", "-t", "test.txt", *flags]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "errors"),
    [
        ((), 33),
        (("--kst", "4"), 32),
        (("-k", "4", "--scaling", "none"), 109),
        (("--metric", "manhattan"), 30),
    ],
)
def test_dating_figures(predict, flags, errors):
    report = json.loads(predict(DATING[500:], DATING[:500], "--json", *flags)[1])
    assert (report["rows"], report["tested"], report["errors"]) == (500, 500, errors)
    assert (
        sum(answer != row.split()[-1] for answer, row in zip(report["predictions"], DATING, strict=False))
        == errors
    )


def test_the_report_lists_each_mistake_and_ends_with_the_error_rate(predict):
    lines = predict(DATING[500:], DATING[:500])[1].splitlines()
    first = lines.index("Misclassified rows:") + 2
    mistakes = [line.split() for line in lines[first : lines.index("", first)]]
    assert len(mistakes) == 33
    assert all(DATING[int(line) - 1].split()[-1] == true != answer for line, true, answer, *_ in mistakes)
    assert lines[-1].endswith("Error rate: 6.60%")


def test_the_books_first_example_with_no_answers_in_the_test_file(predict):
    report = json.loads(predict("1,1.1,A\n1,1,A\n0,0,B\n0,0.1,B\n", "0,0\n", "-k", "3", "--json")[1])
    assert report["predictions"] == ["B"]
    assert "errors" not in report


def test_regression_with_a_lowered_k(predict):
    report = json.loads(predict("x,y\n1,1.5\n2,2.5\n3,5.0\n", "x,y\n2,4.0\n", "--json")[1])
    assert (report["task"], report["k"], report["predictions"], report["rmse"]) == ("regression", 3, [3], 1)
    assert any("lowered from 10 to 3" in note for note in report["notes"])


def test_columns_are_chosen_by_name_or_number(predict):
    table = 'kind,"w, kg",h,zip\nA,1,5,10\nA,2,6,20\nB,8,7,10\nB,9,9,20\n'
    report = json.loads(
        predict(table, table, "--target", "1", "--drop", "w, kg", "--nominal", "3,zip", "--json")[1]
    )
    assert (report["target"], report["features"], report["nominal"]) == ("kind", ["h", "zip"], ["h", "zip"])


def test_output_file_and_explanation(predict):
    _, output, _ = predict("x,c\n0,A\n2,B\n", "x\n1\n9\n", "-k", "1", "-o", "out.csv", "--explain", "2")
    assert "Line 2 is answered A" in output
    assert "The vote was a tie" in output
    written = pd.read_csv("out.csv")
    assert written["predicted"].tolist() == ["A", "B"]
    assert written["flag"].tolist() == ["tied vote", "unlike training rows; outside training range"]


def test_labels_cannot_command_the_terminal(predict):
    _, output, errors = predict("x,c\n0,A\x1b[2J\n2,B\n", "x\n0\n", "-k", "1")
    assert "\x1b" not in output + errors
    assert r"A\x1b[2J" in output


@pytest.mark.parametrize(
    ("train", "flags", "words"),
    [
        ("", (), "train.txt"),
        (DATING, ("-k", "0"), "whole number"),
        (DATING, ("-k", "201"), "limit of 200"),
        (DATING, ("--target", "height"), "height"),
        (DATING, ("-t", "absent.txt"), "absent.txt cannot be read"),
        (DATING, ("-o", "train.txt"), "one of the input files"),
        (DATING, ("--explain", "99"), "line 99"),
    ],
)
def test_bad_input_is_one_sentence_and_status_2(predict, train, flags, words):
    status, output, errors = predict(train, DATING[:5], *flags)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_help_loads_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "knn_core", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=DATA.parent)
    assert "predict" in done.stdout
    assert "argparse" in done.stderr
    assert not any(library in done.stderr for library in ("numpy", "pandas", "numba", "streamlit"))


def test_tuning_never_sees_the_test_answers(predict):
    wrong = [row.rsplit("\t", 1)[0] + "\t1\n" for row in DATING[:100]]
    honest, fooled = (
        json.loads(predict(DATING[500:], test, "--tune", "--json")[1]) for test in (DATING[:100], wrong)
    )
    assert (honest["k"], honest["predictions"]) == (fooled["k"], fooled["predictions"])
    assert any(note.startswith("Tuning") for note in honest["notes"])


def test_a_job_that_proves_slow_says_so_once(capsys, monkeypatch):
    monkeypatch.setattr("knn_core.runtime.waiting.monotonic", iter([50, 50, 80, 110]).__next__)
    with terminal_progress("Searching") as progress:
        for share in (0.2, 0.28, 0.36):
            progress(share)
    assert capsys.readouterr().err == "Searching: About 4 min to go.\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scaling", ["minmax", "standard", "none"])
@pytest.mark.parametrize("top", ["2e-300", "5e-324"])
def test_a_far_query_is_equally_far_from_all_of_a_tiny_training_range(predict, scaling, top):
    flags = ("-k", "1", "--scaling", scaling, "--explain", "1")
    status, report, _ = predict(f"0,A\n{top},B\n{top},B\n", "1e150\n", *flags)
    assert status == 0
    assert "Vote: B 67%, A 33%" in report
    assert "Share of the distances: column 1 100%" in report
    assert "Outside the training range" in report


def test_the_report_names_the_nominal_columns(predict):
    assert "Nominal: 'colour'\n" in predict("x,colour,kind\n1,red,A\n2,blue,B\n", "1,red\n")[1]


def test_a_reader_that_stops_early_causes_no_traceback(tmp_path):
    (tmp_path / "rows.txt").write_text("".join(DATING))
    command = [
        sys.executable,
        "-m",
        "knn_core",
        "predict",
        "-r",
        tmp_path / "rows.txt",
        "-t",
        tmp_path / "rows.txt",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_note_on_the_test_file_names_it(predict):
    report = json.loads(predict("1,2,A\n3,4,B\n", "1,2\n3,4\n5\n1,2\n", "--json", "-k", "1")[1])
    assert len(report["predictions"]) == 4
    assert any(note.startswith("test.txt: ") and "position" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("-o", "no/such/out.csv"), "no folder"),
        (("-o", "."), "is a folder"),
        (("-o", "./test.txt"), "input files"),
    ],
)
def test_an_output_path_is_checked_before_the_work(predict, flags, words):
    status, _, errors = predict("", "", *flags)
    assert (status, words in errors) == (2, True)


@pytest.mark.parametrize(("raised", "status", "lines"), [(KeyboardInterrupt, 130, 0), (MemoryError, 2, 1)])
def test_an_interruption_or_a_lack_of_memory_shows_no_traceback(predict, monkeypatch, raised, status, lines):
    def stop(*arguments):
        raise raised

    monkeypatch.setattr("knn_core.model.pipeline.Model.answer", stop)
    outcome = predict(DATING, DATING[:5])
    assert (outcome[0], outcome[1], outcome[2].count("\n")) == (status, "", lines)


def test_a_row_that_cannot_be_answered_keeps_its_place_everywhere(predict):
    train, test = "id,x,y,kind\na,0,0,A\nb,9,9,B\n", "id,x,y\n00123,1,1\n7,,\n8,8,8\n"
    report = json.loads(predict(train, test, "-k", "1", "--json", "-o", "out.xlsx")[1])
    assert (report["predictions"], report["probabilities"]) == (["A", None, "B"], [[1, 0], None, [0, 1]])
    written = pd.read_excel("out.xlsx", engine="openpyxl", dtype=str, keep_default_na=False)
    assert (written["id"].tolist(), written["predicted"].tolist()) == (["00123", "7", "8"], ["A", "", "B"])
    assert written["flag"][1] == "cannot be answered"
    assert "00123" in predict(train, test, "-k", "1")[1]


def test_one_feature_is_not_plural(predict):
    assert "2 rows, 1 feature, " in predict("0,A\n2,B\n", "1\n")[1]


def test_a_saved_model_takes_another_k_but_no_other_settings(predict, capsys):
    predict(DATING[500:], DATING[:500])
    assert main(["fit", "train.txt", "-o", "m.knn"]) == 0
    assert "holds the 500 training rows" in capsys.readouterr().out
    assert main(["predict", "-m", "m.knn", "-t", "test.txt", "-k", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["errors"] == 32
    assert main(["predict", "-m", "m.knn", "-t", "test.txt", "--scaling", "minmax"]) == 2
    assert "a saved model has its own" in capsys.readouterr().err
