import random

import numpy as np
import pytest

from knn_core.errors import InputError
from knn_core.tables import BUILT_IN, built_in_table
from tests.tables.samples import noted, queries, rows_of, table

DATING = built_in_table("dating")[1]
REAL_NAMES = ("flight miles per year", "time spent gaming (%)", "ice cream per week (litres)")
REAL_CLASSES = ("didntLike", "smallDoses", "largeDoses")
BUILT_IN_FACTS = {
    "dating": ((1000, 3), ("1", "2", "3")),
    "iris": ((150, 4), ("setosa", "versicolor", "virginica")),
    "wine": ((178, 13), ("class_0", "class_1", "class_2")),
    "breast-cancer": ((569, 30), ("benign", "malignant")),
    "diabetes": ((442, 10), None),
    "four-points": ((4, 2), ("A", "B")),
    "messages": ((104, 1), ("account", "delivery", "payment", "returns")),
}


@pytest.mark.parametrize("key", BUILT_IN)
def test_built_in_tables(key):
    result = table(built_in_table(key)[1])
    assert (result.dataset.values.shape, result.dataset.classes) == BUILT_IN_FACTS[key]
    assert result.notes[: -1 if key == "messages" else None] == (result.target_guess,)
    assert (result.shown is result.dataset) == (key != "dating")


def test_an_unknown_built_in_table_is_refused():
    with pytest.raises(InputError, match="no built-in table 'x'"):
        built_in_table("x")


def test_the_dating_data_is_known_in_any_order_and_form():
    lines = DATING.decode().replace("\t", ";").replace(".", ",").splitlines()
    random.Random(0).shuffle(lines)
    result = table("\n".join(lines))
    assert (result.shown.columns, result.shown.classes) == (REAL_NAMES, REAL_CLASSES)
    assert result.shown.values is result.dataset.values
    assert result.dataset.columns == ("column 1", "column 2", "column 3")
    assert table(DATING, drop=(REAL_NAMES[0],)).shown.columns == REAL_NAMES[1:]


def test_other_data_of_its_shape_is_not():
    result = table(DATING.replace(b"40920", b"40921"))
    assert result.shown is result.dataset


def test_word_labels_and_no_header():
    text = DATING.decode()
    for number, word in enumerate(REAL_CLASSES, 1):
        text = text.replace(f"\t{number}\n", f"\t{word}\n")
    result = table(text)
    assert (len(result.dataset), result.dataset.classes) == (1000, tuple(sorted(REAL_CLASSES)))
    assert rows_of(queries(DATING, result)) == rows_of(result)


@pytest.mark.parametrize(
    ("name", "shape", "nominal"),
    [
        ("datingTestSet.txt", (1000, 3), 0),
        ("dating_pasted.txt", (1000, 3), 0),
        ("car.data", (1728, 6), 6),
        ("glass.data", (214, 9), 0),
        ("sonar.csv", (208, 60), 0),
        ("breast-cancer-wisconsin.data", (699, 10), 0),
        ("seeds_dataset.txt", (210, 7), 0),
        ("winequality-red.csv", (1599, 11), 0),
        ("titanic.csv", (891, 9), 4),
        ("wisc_bc_data.csv", (569, 30), 0),
        ("letterdata.csv", (20_000, 16), 0),
        ("insurance.csv", (1338, 6), 3),
        ("vote.arff", (435, 16), 16),
    ],
)
def test_public_tables(reference, name, shape, nominal):
    data = (reference / "tables" / name).read_bytes()
    result = table(data)
    assert (result.dataset.values.shape, result.dataset.nominal.sum()) == (shape, nominal)
    assert (result.dataset.task == "regression") == (name == "insurance.csv")
    second = queries(data, result)
    assert second.is_training
    assert np.array_equal(second.dataset.values, result.dataset.values, equal_nan=True)
    assert np.array_equal(
        second.dataset.target[~second.unanswerable], result.dataset.target[~second.unanswerable]
    )


def test_the_dating_data_pasted_with_line_numbers(reference):
    pasted = (reference / "tables" / "dating_pasted.txt").read_bytes()
    result = table(pasted)
    assert np.array_equal(result.dataset.values, table(DATING).dataset.values)
    assert result.shown.columns == REAL_NAMES
    assert noted(result, "row numbers")
    assert rows_of(queries(pasted, table(DATING))) == rows_of(queries(DATING, result)) == rows_of(result)


@pytest.mark.parametrize(
    ("name", "target", "texts", "ids"),
    [
        ("text/sms_spam.csv", "type", ["text"], []),
        ("text/banking_train.csv", "category", ["text"], []),
        ("text/waimai_10k.csv", "label", ["review"], []),
        ("tables/titanic.csv", "survived", [], ["name"]),
        ("tables/wisc_bc_data.csv", "diagnosis", [], ["id"]),
        ("tables/letterdata.csv", "letter", [], []),
        ("tables/penguins.csv", "species", [], []),
        ("tables/fmri.csv", "signal", [], []),
        ("tables/taxis.csv", "dropoff_borough", [], []),
    ],
)
def test_guesses_on_public_tables(reference, name, target, texts, ids):
    dataset = table((reference / name).read_bytes()).dataset
    assert (dataset.target_name, list(dataset.ids)) == (target, ids)
    assert [dataset.columns[column] for column in dataset.columns_of("text")] == texts
