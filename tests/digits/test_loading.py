import io

import numpy as np
import pandas as pd
import pytest

from knn_core.digits.bitmaps import format_bitmap, parse_bitmap
from knn_core.digits.files.book import book_zip
from knn_core.digits.files.labels import believable, file_labels
from knn_core.digits.files.loading import load_training
from knn_core.digits.files.sources import chosen_files, gather, split_roles
from knn_core.digits.sets import bitmaps_of, built_in_digits, digit_set, labels_of, names_of
from knn_core.errors import InputError
from knn_core.export.readings import readings_csv, readings_text
from knn_core.model.digits import read_digits
from tests.digits.reading import answers, built_in_model, load
from tests.digits.writing import ink_mask, page, saved, zipped

BITMAP = bitmaps_of(built_in_digits())[1700]
TEXT = format_bitmap(BITMAP).decode()
LINES = TEXT.splitlines()


def train(data, name="set.zip"):
    return load_training(chosen_files(name, data), name)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.strip().encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("\n" + TEXT.replace("\n", "  \n\n")).encode(),
        "\n".join(map(",".join, LINES)).encode(),
        "\n".join(map(" ".join, LINES)).encode(),
    ],
)
def test_a_bitmap_however_it_was_saved(data):
    assert (bitmaps_of(load(data, "3_1.txt").digits) == BITMAP).all()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            [*LINES[:4], LINES[4][:-1], *LINES[5:]],
            "x.txt, line 5: a bitmap's line has 32 characters, not 31.",
        ),
        (["", *LINES[:6], "2" * 32, *LINES[7:]], "x.txt, line 8: a bitmap holds only 0 and 1, not '2'."),
        (LINES[:30], "x.txt, line 30: a bitmap has 32 lines, not 30."),
        (LINES * 2, "x.txt, line 33: a bitmap has 32 lines, not 64."),
        (["0" * 32] * 32, "x.txt is blank: the bitmap has no 1 in it."),
        ([], "x.txt is empty."),
    ],
)
def test_a_bad_bitmap_is_named_by_line(lines, message):
    with pytest.raises(InputError) as raised:
        parse_bitmap("\n".join(lines).encode(), "x.txt")
    assert str(raised.value) == message


def test_strays_are_counted_and_bad_files_reported_and_the_rest_load():
    strays = {"__MACOSX/d/._3_1.txt": "\0", "d/.DS_Store": "\0", "README.txt": "Digits!", "a.csv": "a,b\n1,2"}
    bad = {"d/4_1.txt": TEXT[:-5], "d/5_1.png": "no picture", "d/6_1.heic": "unknown"}
    loaded = train(zipped({"d/": "", "d/3_10.txt": TEXT, "d/3_2.txt": TEXT, "in.zip": ""} | strays | bad))
    assert tuple(names_of(loaded.digits)) == ("d/3_2.txt", "d/3_10.txt")
    assert loaded.notes == (
        "d/4_1.txt, line 32: a bitmap's line has 32 characters, not 28.",
        "d/5_1.png is not a PNG, JPEG, HEIC, GIF, TIFF, BMP or WebP picture, or is damaged.",
        "d/6_1.heic is not a PNG, JPEG, HEIC, GIF, TIFF, BMP or WebP picture, or is damaged.",
        "Passed over 5 stray files.",
    )


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["trainingDigits/3_7.txt", "trainingDigits/10_0 (1).txt"], ["3", "10"]),
        (["set/3/a.png", "set/4/IMG_1.png", "set/4/0_5.png"], ["3", "4", "4"]),
        (["3/a.png"], ["3"]),
        (["cat/img_1.png", "dog/img_1.png", "cover.png"], ["cat", "dog", ""]),
        (["ann/3_1.png", "ann/4_1.png", "bo/3_1.png"], ["3", "4", "3"]),
        (["big_cat_1.png", "三_2.png", "A_x.png"], ["big_cat", "三", "A"]),
        (["photos/IMG_2041.jpg", "photos/20240101_120000.jpg", "photos/7.png"], ["", "", ""]),
    ],
)
def test_labels_from_names_and_folders(names, labels):
    assert file_labels(names) == labels


@pytest.mark.parametrize(
    ("uploads", "labels"),
    [
        ([["cat/a.txt", "dog/a.txt"], "bird_1.txt"], ["cat", "dog", "bird"]),
        ([["cat/a.txt", "dog/a.txt"], ["set/ant_1.txt", "set/bee_1.txt"]], ["cat", "dog", "ant", "bee"]),
        ([["cat/sample_1.txt"], ["dog/sample_1.txt"]], ["cat", "dog"]),
    ],
)
def test_uploads_that_are_labelled_in_different_ways(uploads, labels):
    files = gather(
        chosen_files(
            *(
                (each, TEXT.encode())
                if isinstance(each, str)
                else ("a.zip", zipped(dict.fromkeys(each, TEXT)))
            )
        )
        for each in uploads
    )
    assert labels_of(load_training(files, "set").digits) == labels


def test_only_believable_labels_are_scored():
    assert believable(["small", "noisy", ""], "0123") == ["", "", ""]
    assert believable(["1", "2", "9", "small"], "0123") == ["1", "2", "9", ""]


@pytest.mark.parametrize(
    ("training", "test"),
    [
        ("trainingDigits", "testDigits"),
        ("my_test/Train", "my_test/Test"),
        ("digitsTrain/3", "digitsTest/3"),
        ("训练集", "测试集"),
    ],
)
def test_training_and_test_folders(training, test):
    files = chosen_files("a.zip", zipped({f"{training}/3_1.txt": TEXT, f"{test}/3_1.txt": TEXT}))
    assert [[file.name for file in part] for part in split_roles(files)] == [
        [],
        [f"{training}/3_1.txt"],
        [f"{test}/3_1.txt"],
    ]


@pytest.mark.parametrize("names", [("train/a.png", "latest/a.png"), ("train.csv", "test.csv", "photo.png")])
def test_no_split_without_both_folders(names):
    assert split_roles(chosen_files("a.zip", zipped(dict.fromkeys(names, "")))).training == []


def test_windows_paths_and_names_that_macos_leaves_unflagged():
    data = zipped({"set\\3\\a.txt": TEXT, "set/XXX/a.txt": TEXT}).replace(b"XXX", "三".encode())
    assert tuple(labels_of(train(data).digits)) == ("3", "三")


@pytest.mark.parametrize(
    ("encoding", "folders", "labels"),
    [
        ("gbk", ("训练", "测试"), "一二"),
        ("gbk", ("训练集", "测试集"), "猫狗"),
        ("gbk", ("train", "test"), "猫狗"),
        ("gbk", ("训练", "测试"), "34"),
        ("gbk", ("训练", "测试"), "蔼隘氨肮袄"),
        ("big5", ("訓練", "測試"), "功蓋"),  # each label's second byte is a backslash
        ("cp932", ("train", "test"), "あい"),
        ("cp850", ("train", "test"), "äö"),
    ],
)
def test_zips_from_windows_in_other_languages(encoding, folders, labels):
    names = [f"{folder}/{label}/a.txt".encode(encoding) for folder in folders for label in labels]
    stand_ins = {chr(65 + number) * len(name): name for number, name in enumerate(names, 2)}
    data = zipped(dict.fromkeys(stand_ins, TEXT))
    for stand_in, name in stand_ins.items():
        data = data.replace(stand_in.encode(), name)
    _, training, test = split_roles(chosen_files("a.zip", data))
    assert [load_training(part, "a").digits.classes for part in (training, test)] == [
        tuple(sorted(labels))
    ] * 2


@pytest.mark.parametrize(("format", "suffix"), [("HEIF", "HEIC"), ("GIF", "gif"), ("TIFF", "tif")])
def test_pictures_are_known_by_content_and_in_a_zip_by_suffix(format, suffix):
    data = saved(page(["42"]), format)
    assert (
        len(load(data, "no suffix").digits) == len(load(zipped({f"a.{suffix}": data}), "a.zip").digits) == 2
    )


def test_a_pdf_in_a_zip_is_reported_as_one():
    (note,) = load(zipped({"3_1.txt": TEXT, "scan.pdf": b"%PDF-1.4"}), "a.zip").notes
    assert note.startswith("scan.pdf is a PDF")


def test_any_label_survives_the_download():
    labels = ("3", "../up", "a_b", "%41", "A", "a", "三", "=1+1", "![](x)", "img", ".", "two words", "test")
    digits = digit_set(bitmaps_of(built_in_digits())[: len(labels)], labels, labels)
    again = train(book_zip({"corrections": digits})).digits
    assert dict(zip(labels_of(again), map(bytes, bitmaps_of(again)), strict=True)) == dict(
        zip(labels, map(bytes, bitmaps_of(digits)), strict=True)
    )


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"notes.doc": ""}, "set.zip holds no digits"),
        ({"a.txt": TEXT}, "a.txt has no label to learn from"),
        ({"sample_1.txt": TEXT, "sample_2.txt": TEXT}, "every example has the label 'sample'"),
        ({"1_1.png": saved(page(["12345"]))}, "1_1.png shows several characters"),
    ],
)
def test_training_sets_that_cannot_be_learned_from(entries, message):
    with pytest.raises(InputError, match=message):
        train(zipped(entries))


def grey_rows():
    pictures = [ink_mask([digit], height=80, pen=10, margin=30).resize((28, 28)) for digit in "2749"]
    table = pd.DataFrame(np.array(pictures).reshape(4, -1)).add_prefix("pixel")
    return table, pd.Series(list("2749"), name="label")


GREYS, LABELS = grey_rows()
MNIST = pd.concat([LABELS, GREYS], axis=1)
TABLES = {
    "plain": MNIST.to_csv(index=False, header=False),
    "header": MNIST.to_csv(index=False),
    "row numbers": MNIST.to_csv(),
    "semicolons": MNIST.to_csv(index=False, sep=";"),
    "label last": pd.concat([GREYS, LABELS], axis=1).to_csv(index=False, header=False),
    "columns by name": MNIST.assign(remark="checked").sort_index(axis=1).to_csv(index=False),
    "from 0 to 1": pd.concat([LABELS + ".0", GREYS / 255], axis=1).to_csv(index=False, header=False),
    "white paper": pd.concat([LABELS, 255 - GREYS], axis=1).to_csv(index=False, header=False),
}


@pytest.mark.parametrize("layout", TABLES)
def test_pixel_tables(layout):
    digits = load(TABLES[layout].encode(), "a.csv").digits
    assert tuple(labels_of(digits)) == tuple("2749")
    assert answers(bitmaps_of(digits)) == list("2749")


def test_a_table_without_labels_is_read_but_not_learned_from():
    data = GREYS.to_csv(index=False).encode()
    assert tuple(labels_of(load(data, "a.csv").digits)) == ("",) * 4
    with pytest.raises(InputError, match="line 2: a row without a label"):
        train(data, "a.csv")


def test_bad_rows_are_reported_by_line():
    rows = TABLES["plain"].splitlines()
    loaded = load("\n".join([*rows, rows[0][:-1] + "x", "5" + ",0" * 784, "5,0,0"]).encode(), "a.csv")
    assert len(loaded.digits) == 4
    assert loaded.notes == (
        "a.csv: Skipped line 7, which did not have 785 fields.",
        "a.csv, line 5: a grey value must be a number, not 'x'.",
        "a.csv, line 6: the digit is blank.",
    )


def test_another_kind_of_table_is_refused():
    with pytest.raises(InputError, match=r"a\.csv has 3 filled columns, but a table of digits"):
        load(b"1,2,a\n3,4,b\n", "a.csv")


def test_results_download_keeps_names_as_text():
    loaded = load(zipped({"=cmd.png": saved(page(["42", "7"])), "3_1.txt": TEXT}), "a.zip")
    read = read_digits(built_in_model(), loaded.digits)
    assert readings_text(loaded, read, 3) == b"3_1.txt\n3\n\n=cmd.png\n42\n7\n"
    table = pd.read_csv(io.BytesIO(readings_csv(loaded, read, 3)), dtype=str, keep_default_na=False)
    assert table["name"].tolist()[:2] == ["3_1.txt", "'=cmd.png, digit 1"]
    assert table["predicted"].tolist() == list("3427")
    assert table["true"].tolist() == ["3", "", "", ""]
    assert table["line in picture"].tolist() == ["", "1", "1", "2"]
    assert table["text of picture"][1] == "42\n7"


def labelled_rows(pixels=1024, gap=""):
    header = f"label,{gap}" + ",".join(f"pixel{number}" for number in range(pixels))
    row = f"3,{gap}" + ",".join(map(str, BITMAP.ravel()[:pixels]))
    return "\n".join([header, row, row]).encode()


def test_an_empty_column_is_not_taken_for_the_label():
    digits = load(labelled_rows(gap=","), "digits.csv").digits
    assert tuple(labels_of(digits)) == ("3", "3")
    assert (bitmaps_of(digits) == BITMAP).all()


def test_the_label_never_stands_in_for_a_missing_pixel():
    with pytest.raises(InputError, match=r"digits\.csv has 1,024 filled columns"):
        load(labelled_rows(pixels=1023), "digits.csv")
