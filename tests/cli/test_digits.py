import json
import os
import sys
import zipfile

import pytest

import knn_core
from knn_core.cli import main
from knn_core.digits.bitmaps import format_bitmap
from knn_core.digits.examples import example_zip
from knn_core.digits.files.book import book_zip
from knn_core.digits.sets import bitmaps_of, built_in_digits, packed_set
from tests.digits.writing import page, saved


@pytest.fixture
def digits(tmp_path, capsys, monkeypatch):
    """Runs the command in an empty folder; returns its status, output and error output."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: (main(["digits", *map(str, args)]), *capsys.readouterr())


@pytest.fixture
def report(digits):
    return lambda *args: json.loads(digits("--json", *args)[1])


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


@pytest.mark.parametrize(("k", "errors"), [(1, 11), (3, 10), (5, 18)])
def test_the_books_figures_on_pixels(report, reference, k, errors):
    found = report(reference / "digits.zip", "--pixels", "-k", k)
    assert (found["trained_on"], found["tested"], found["errors"]) == (1934, 946, errors)


def test_shapes_make_a_quarter_of_the_books_errors(report, reference):
    assert report(reference / "digits.zip")["errors"] <= 3


def test_the_built_in_set_reads_the_books_test_digits(report, reference, tmp_path):
    with zipfile.ZipFile(reference / "digits.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if name.startswith("test")])
    found = report("testDigits")
    assert (found["trained_on"], found["tested"]) == (len(built_in_digits()), 946)
    assert found["errors"] <= 14


def test_an_mnist_table(report, reference):
    found = report(reference / "pictures" / "mnist_test_10.csv")
    assert "".join(reading["text"] for reading in found["readings"]) == "7210414959"


def test_a_zip_a_folder_and_two_folders_agree(report, tmp_path):
    write(tmp_path / "set.zip", example_zip())
    with zipfile.ZipFile("set.zip") as archive:
        archive.extractall("set")
    ways = [
        ["set.zip"],
        ["set"],
        ["set/trainingDigits", "set/testDigits"],
        ["-r", "set/trainingDigits", "set/testDigits"],
        ["-r", "set.zip", "set.zip"],
    ]
    found = [report(*way) for way in ways]
    assert len({(each["trained_on"], each["tested"], each["errors"]) for each in found}) == 1
    assert (found[0]["trained_on"], found[0]["tested"]) == (534, 178)


@pytest.mark.parametrize(
    "encoding",
    [
        "utf-8",
        pytest.param("gbk", marks=pytest.mark.skipif(sys.platform != "linux", reason="names as bytes")),
    ],
)
def test_folders_with_chinese_names(report, tmp_path, encoding):
    for folder in ("训练", "测试"):
        for row, label in enumerate("一二"):
            name = os.fsdecode(f"{folder}/{label}/a.txt".encode(encoding))
            write(tmp_path / "set" / name, format_bitmap(bitmaps_of(built_in_digits())[600 * row]))
    found = report("set", "-k", 1)
    assert (found["labels"], found["tested"], found["errors"]) == ({"一": 1, "二": 1}, 2, 0)


def test_pictures_without_labels_are_read_and_not_scored(digits, report, tmp_path):
    write(tmp_path / "small_4.png", saved(page(["42", "708"])))
    found = report(tmp_path / "small_4.png")
    assert [(reading["name"], reading["text"]) for reading in found["readings"]] == [
        ("small_4.png", "42\n708")
    ]
    assert "errors" not in found
    assert digits("small_4.png")[1].split()[-3:] == ["small_4.png", "42", "708"]


def test_labels_need_not_be_digits(digits, tmp_path):
    for label, digit in {"ring": "0", "hook": "7"}.items():
        write(tmp_path / "mine" / label / "a.png", saved(page([digit])))
        write(tmp_path / "new" / f"{label}_1.png", saved(page(["7"], pen=8)))
    status, output, _ = digits("-r", "mine", "new")
    assert status == 0
    assert "k was lowered from 3 to 2" in output
    assert "wrong: it is ring" in output
    assert output.endswith("Errors: 1 of 2. Error rate: 50.00%\n")


def test_a_bad_file_among_good_ones_is_a_note(report, tmp_path):
    write(tmp_path / "0_1.txt", format_bitmap(bitmaps_of(built_in_digits())[0]))
    write(tmp_path / "0_2.txt", b"0101\n")
    found = report("0_1.txt", "0_2.txt")
    assert (found["tested"], found["errors"]) == (1, 0)
    assert found["notes"] == ["0_2.txt, line 1: a bitmap's line has 32 characters, not 4."]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("3_1.txt", b"hello", "3_1.txt, line 1: a bitmap holds only 0 and 1, not 'h'."),
        ("a.png", saved(page(["1"], ink=(245, 243, 235))), "a.png looks blank"),
        (
            "a.jpg",
            saved(page(["1"]), "JPEG")[:700],
            "a.jpg is not a PNG, JPEG, HEIC, GIF, TIFF, BMP or WebP picture, or is damaged.",
        ),
        ("a.zip", b"PK\x03\x04", "a.zip is not a zip file"),
        ("a.pdf", b"%PDF-1.4\n\0\xff", "a.pdf is a PDF"),
        ("missing.png", None, "missing.png cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_bad_input_is_one_sentence(digits, tmp_path, name, data, message):
    if data is not None:
        write(tmp_path / name, data)
    status, output, error = digits(name)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert error.startswith(message)


@pytest.fixture
def corrections(tmp_path):
    """A zip that calls one of the example zip's test digits an x, and that digit in a file of its own."""
    write(tmp_path / "set.zip", example_zip())
    digit = built_in_digits().values[:1]
    write(tmp_path / "one.txt", format_bitmap(bitmaps_of(built_in_digits())[0]))
    write(tmp_path / "mine.zip", book_zip({"corrections": packed_set(digit, ["x"], [""])}))


@pytest.mark.usefixtures("corrections")
def test_corrections_are_applied_and_never_scored(digits, report):
    assert digits("mine.zip") == (
        2,
        "",
        "mine.zip holds only corrections: give it together with something to read.\n",
    )
    found = report("mine.zip", "set.zip")
    assert (found["trained_on"], found["tested"], found["readings"][0]["text"]) == (535, 177, "x")
    assert found["notes"] == ["Not counted: 1 that the corrections hold."]
    assert found["labels"]["x"] == 1
    assert "Labels learned: 0 (" in digits("mine.zip", "set.zip")[1]


@pytest.mark.usefixtures("corrections")
@pytest.mark.parametrize("options", [{}, {"pixels": True, "tune": True}], ids=["plain", "tuned"])
def test_a_saved_model_answers_as_python_does(report, capsys, options):
    assert (
        main(["fit", "--digits", "set.zip", "mine.zip", "-o", "a.knn", *(f"--{flag}" for flag in options)])
        == 0
    )
    capsys.readouterr()
    found, fitted = (
        report("-m", "a.knn", "set.zip"),
        knn_core.fit(["set.zip", "mine.zip"], digits=True, **options),
    )
    assert (found["corrections"], found["tested"], found["k"]) == (1, 177, fitted.k)
    for model in (fitted, knn_core.load("a.knn")):
        assert model.predict("set.zip").tolist() == [reading["text"] for reading in found["readings"]]
        assert model.explain("one.txt").answer == "x"
        assert model.predict_proba("one.txt").loc["one.txt", "x"] == 1
    if not options:
        assert found == report("set.zip", "mine.zip")


def test_single_makes_each_picture_one_character(report, tmp_path):
    write(tmp_path / "a.png", saved(page(["10"])))
    assert [len(report("a.png", *flag)["readings"][0]["text"]) for flag in ([], ["--single"])] == [2, 1]


def test_a_model_must_suit_the_command(digits, tmp_path):
    knn_core.fit({"x": [0.5, 1.5, 2.5, 3.5], "y": list("abab")}, target="y").save("table.knn")
    write(tmp_path / "a.png", saved(page(["1"])))
    assert digits("-m", "table.knn", "a.png")[2].startswith("table.knn is a model of a table")
    assert digits("-m", "table.knn", "--pixels", "a.png")[2].startswith("--pixels goes with -r")
    assert digits("table.knn")[2].startswith("table.knn is a saved model")
