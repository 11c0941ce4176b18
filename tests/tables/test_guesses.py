"""The target, ids, free text and missing codes, as they are guessed and as they can be chosen."""

import random

import pandas as pd
import pytest

from knn_core.errors import InputError
from knn_core.tables import NO_TARGET, split_candidates
from tests.tables.samples import names_of, noted, queries, roles_of, rows_of, table, with_classes

ROWS = range(60)
CHANCE = random.Random(0)
WORDS = ["we", "liked", "the", "food", "but", "it", "came", "late", "and", "cold"]
COLUMNS = {
    "measure": [round(CHANCE.uniform(0, 50), 2) for _ in ROWS],
    "words": [("red", "green", "blue")[row % 3] for row in ROWS],
    "numbered": [1 + row % 3 for row in ROWS],
    "binary": [row % 2 for row in ROWS],
    "names": [f"Smith, Mr. John {chr(65 + row % 26)}{chr(97 + row // 26)}" for row in ROWS],
    "sentences": [" ".join(CHANCE.choices(WORDS, k=CHANCE.randint(3, 9))) for _ in ROWS],
    "chinese": ["".join(CHANCE.choices("味道很好送餐太慢了，不错", k=CHANCE.randint(4, 14))) for _ in ROWS],
    "dates": [f"2024-{1 + row % 12:02}-{1 + row // 12:02}" for row in ROWS],
    "places": [8376640471 + 1013 * (row % 15) ** 3 for row in ROWS],
    "addresses": [f"{row} Old Mill Road, Little Town, NY" for row in ROWS],
    "links": [f"https://example.org/a/page_{row}" for row in ROWS],
    "remarks": [f"odd{row}" if row % 20 == 3 else "" for row in ROWS],
    "counts": [row * 7 % 50 for row in ROWS],
    "levels": [f"I agree with this {'a lot' if row % 2 else 'a little'}" for row in ROWS],
}


def csv_of(columns):
    """From `name:sort name:sort`."""
    pairs = (column.split(":") for column in columns.split())
    return pd.DataFrame({name: COLUMNS[sort] for name, sort in pairs}).to_csv(index=False)


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ("survived:binary class:words embarked:words", "survived"),
        ("a:measure Churn?:binary b:words", "Churn?"),
        ("default:binary a:measure y:words", "y"),
        ("x:measure y:measure c:words", "c"),
        ("类别:numbered 长度:measure 宽度:measure", "类别"),
        ("name:names 电影类型:words a:words b:measure", "电影类型"),
        ("loan_status:binary a:words b:measure", "loan_status"),
        ("type:words a:measure b:binary", "b"),
        ("label:names a:measure b:words", "b"),
        ("a:words b:measure c:measure", "a"),
        ("a:numbered b:measure c:measure", "a"),
        ("a:words b:words c:measure", "c"),
        ("a:words b:measure c:binary", "c"),
        ("a:words b:numbered c:numbered d:numbered", "a"),
        ("a:words b:measure price:measure", "price"),
        ("a:binary b:words c:sentences", "a"),
        ("a:measure b:words c:names d:dates", "b"),
        ("a:measure is_churn:binary b:measure", "is_churn"),
        ("default:binary a:measure deposit:binary", "deposit"),
        ("city:words a:measure house_value:measure", "house_value"),
        ("a:measure b:words notes:remarks", "b"),
        ("a:words b:measure c:measure d:measure e:counts", "a"),
    ],
)
def test_the_target_is_guessed_and_said_to_be(columns, target):
    result = table(csv_of(columns))
    assert result.dataset.target_name == target
    assert f"guess: '{target}'" in result.target_guess
    assert result.target_guess in result.notes
    assert table(csv_of(columns), target=target).target_guess is None


@pytest.mark.parametrize("name", ["place_id", "where"])
def test_a_repeated_id_as_the_target_is_classes(name):
    assert len(table(csv_of(f"x:measure {name}:places")).dataset.classes) == 15


def test_text_that_differs_in_every_row_of_a_tiny_table_is_an_id():
    result = table("title,kicks,class\nUp,2,A\nHeat,90,B\nBig,3,A\nJaws,70,B\n")
    assert result.dataset.ids["title"].to_pylist() == ["Up", "Heat", "Big", "Jaws"]
    assert rows_of(queries("kicks\n20\n", result)) == [[20, None]]


@pytest.mark.parametrize(
    ("sort", "role"),
    [
        *(("sentences", "text"), ("chinese", "text"), ("levels", "nominal")),
        *(("names", "left out"), ("addresses", "left out"), ("links", "left out")),
    ],
)
def test_free_text_is_told_from_names_and_categories(sort, role):
    text = csv_of(f"t:{sort} x:measure class:binary")
    assert roles_of(table(text))["t"] == role
    assert noted(table(text), "guessed to be free text") == (role == "text")
    for option, chosen in (("text", "text"), ("nominal", "nominal"), ("drop", "left out")):
        assert roles_of(table(text, **{option: ("t",)}))["t"] == chosen


def test_texts_are_coded_exactly_and_new_ones_follow():
    training = table("t,class\nSee you,A\nsee you,B\n,A\nSee you,B\n", text=("t",))
    assert (training.dataset.kinds, training.dataset.categories) == (("text",), (("", "See you", "see you"),))
    second = queries("t\nsee you\nOh, hello\nSEE YOU\n", training)
    assert rows_of(second) == [["see you", None], ["Oh, hello", None], ["SEE YOU", None]]
    assert (second.dataset.categories[0][:3], second.notes) == (training.dataset.categories[0], ())


@pytest.mark.parametrize(
    "lines",
    [["we came late, and left", "it was cold, and wet"], ["so good"], ["很好吃，送得快", "太慢了，不好吃"]],
)
def test_bare_sentences_are_queries_for_a_text_table(lines):
    training = table(csv_of("class:words t:sentences"))
    assert rows_of(queries("\n".join(lines), training)) == [[line, None] for line in lines]


def test_a_sentence_that_holds_the_columns_name_is_no_header():
    lines = ["see you at the station", "Text WIN to enter the draw", "# 1 fan", "ok"]
    training = table(csv_of("class:words text:sentences"))
    assert [row[0] for row in rows_of(queries("\n".join(lines), training))] == lines
    assert [row[0] for row in rows_of(queries("\n".join(["text", *lines[2:]]), training))] == lines[2:]


def test_a_text_column_of_another_name_is_not_read_with_its_neighbours():
    with pytest.raises(InputError, match="lacks 'text'"):
        queries("n,who,message\n1,me,see you at noon\n", table(csv_of("class:words text:sentences")))


@pytest.mark.parametrize(
    "last", ['we said "no", and left', 'we said,"no" and left', "we paid, and left, sadly"]
)
def test_a_text_at_the_end_of_a_row_may_hold_commas_without_quotes(last):
    texts = [*COLUMNS["sentences"][:20], last]
    result = table("class,text\n" + "".join(f"{row % 2},{text}\n" for row, text in enumerate(texts)))
    assert [row[0] for row in rows_of(result)] == texts
    slipped = (
        "class,text\n" + "".join(f"{row % 2},{text}\n" for row, text in enumerate(texts)) + "1,5,we left\n"
    )
    assert noted(table(slipped), "Skipped line 23")


def test_long_documents_of_many_lines():
    documents = [f'Part {row}, "quoted"\n\n' + "A line; with, marks | in it.\n" * 6_000 for row in range(4)]
    result = table(pd.DataFrame({"body": documents, "topic": [*"abab"]}).to_csv(index=False))
    assert (result.dataset.kinds, rows_of(result)[3]) == (("text",), [documents[3].strip(), "b"])


@pytest.mark.parametrize(
    "prose",
    [
        "This is just some text.\nIt has no table inside.\n",
        "Dear John, thanks for writing.\nI am well, and hope you are too.\n",
        "Notes from the meeting\nWe talked about the budget\nand then we went home\nThe end\n",
        "We sold 40 cars in May.\nThey made 12 trips last week.\n",
        "It rained all day; we stayed in.\nThe sun came out; we left at once.\n",
        "今天天气很好，我们去公园。\n明天可能下雨，我们在家。\n",
    ],
)
def test_prose_is_no_table_but_a_column_of_texts(prose):
    with pytest.raises(InputError, match="holds only sentences"):
        table(prose)
    texts = [row[0] for row in rows_of(table(prose, target=NO_TARGET))]
    assert texts == prose.splitlines()


def test_nothing_to_predict():
    result = table(csv_of("id:names x:measure c:words"), target=NO_TARGET)
    assert (names_of(result), result.dataset.task, len(result.dataset)) == (["x", "c", ""], "similarity", 60)
    assert rows_of(queries("1,red\n", result)) == [[1, "red", None]]
    assert rows_of(table("x\n1\n2\n", target=NO_TARGET)) == [[1, None], [2, None]]


@pytest.mark.parametrize(
    ("values", "code", "is_gap"),
    [
        (range(20, 60), 9999, True),
        (range(20, 60), 999, True),
        (range(0, 200_000, 5_000), -999, True),
        (range(0, 990, 30), 999, False),
        (range(-900, 900, 50), -999, False),
        ([19, 29, 49, 99, 199] * 4, 999, False),
        (range(20, 60), 998, False),
    ],
)
def test_a_conventional_code_far_from_the_rest_is_a_gap(values, code, is_gap):
    text = with_classes([code, *values])
    result = table(text)
    assert rows_of(result)[0][0] == (None if is_gap else code)
    assert noted(result, f"{code} is far from", "line 2") == is_gap
    assert rows_of(queries(text, result)) == rows_of(result)
    assert rows_of(queries(f"x,y\n{code},1\n", table(with_classes(values))))[0][0] == (
        None if is_gap else code
    )
    kept = table(text, keep=("x",))
    assert rows_of(kept)[0][0] == rows_of(queries(text, kept))[0][0] == code


def test_more_spellings_of_a_gap():
    text = "x,c,class\n-1.0,Refused,A\n2,red,B\nrefused,red,A\n3,red,refused\n"
    result = table(text, missing=("-1", "refused"))
    assert rows_of(result) == [[None, "", "A"], [2, "red", "B"], [None, "red", "A"]]
    second = queries("x,c\n-1,red\n", result)
    assert (rows_of(second), second.cells["x"][0]) == ([[None, "red", None]], "-1")


def test_a_value_that_squeezes_its_column_is_named():
    assert noted(table(with_classes([*range(20, 60), 4_500])), "4500 squeezes", "line 42")
    assert not noted(table(with_classes([*range(20, 60), 120])), "squeezes")
    assert not noted(table(with_classes(range(20, 60)) + "4500,1,\n"), "squeezes")
    assert not noted(table(with_classes([0] * 40 + [1])), "squeezes")


@pytest.mark.parametrize("start", ["1101011990030700", "9" * 30, "1." + "0" * 25, "1." + "0" * 17])
def test_long_numbers_never_become_one_in_silence(start):
    codes = [f"{start}1{row % 3 + 1}" for row in range(12)]
    result = table(with_classes(codes))
    assert [row[0] for row in rows_of(result)] == codes
    assert noted(result, "too long")
    assert noted(table(with_classes(codes), numeric=("x",)), "read as the same")


VISITS = "patient,day,x,class\nb,1970-01-03,1,A\na,,2,B\n,1970-01-02,3,A\nb,1970-01-09,4,B\nc,1970-01-01,5,\n"


def test_groups_and_times_are_no_features_unless_kept():
    result = table(VISITS, group="patient", time="day")
    assert (names_of(result), roles_of(result)["patient"], roles_of(result)["day"]) == (
        ["x", "class"],
        "group",
        "time",
    )
    assert (result.dataset.groups.tolist(), result.dataset.times.tolist()) == ([2, 1, 0, 2], [2, 1, 1, 8])
    assert noted(result, "one more group: line 4")
    assert noted(result, "earliest", "line 3")
    assert rows_of(queries("x\n7\n", result)) == [[7, None]]
    kept = table(VISITS, group="patient", time="x", keep=("patient", "x"))
    assert (names_of(kept), kept.dataset.times.tolist()) == (["patient", "x", "class"], [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"time": "patient"}, "neither dates nor numbers"),
        ({"group": "class", "target": "class"}, "both the target and the group"),
        ({"text": ("x",), "numeric": ("x",)}, "both numeric and text"),
    ],
)
def test_a_role_that_cannot_work_gets_a_sentence(options, cause):
    with pytest.raises(InputError, match=cause):
        table(VISITS, **options)


def test_columns_that_look_like_a_subject_or_a_time():
    found = split_candidates(table(csv_of("user_id:places n:names c:words day:dates x:measure class:binary")))
    assert found == [("group", "user_id"), ("time", "day")]


@pytest.mark.parametrize("last", ["name", "id"])
def test_a_tiny_tables_id_is_no_target_where_another_column_has_classes(last):
    ids = [f"Bob{row}" if last == "name" else row for row in range(8)]
    frame = pd.DataFrame({"x": COLUMNS["measure"][:8], "fruit": COLUMNS["words"][:8], last: ids})
    assert table(frame.to_csv(index=False)).dataset.target_name == "fruit"
    assert table(frame.drop(columns="fruit").to_csv(index=False)).dataset.target_name == last


def test_a_count_after_measurements_stays_the_target():
    text = "".join(f"{'MFI'[row % 3]},0.{row}1,0.{row}2,0.{row}3,{row % 25}\n" for row in range(300))
    assert table(text).dataset.target_name == "column 5"


@pytest.mark.parametrize(
    "prose",
    [
        "This is not a table\nIt is just some text\n",
        "In 2020, we sold 40 cars.\nIn 2021, we sold 55 vans.\n",
        "Some years ago, never mind how long\nwith no money, and no work\nI left town, and went to sea\n",
    ],
)
def test_prose_whose_lines_split_alike_is_no_table(prose):
    with pytest.raises(InputError, match="sentences"):
        table(prose)


def test_an_id_keeps_its_zeros_in_any_row_order():
    ids = [f"{number:05}" for number in range(10_090, 9_990, -1)]
    assert table(with_classes(ids, "id")).dataset.ids["id"].to_pylist() == ids


def test_times_under_the_name_of_a_duration_are_numbers():
    assert [row[0] for row in rows_of(table(with_classes(["0:30", "1:15"], "call duration")))] == [0.5, 1.25]


def test_long_names_can_be_told_apart_in_a_message():
    names = [f"How satisfied were you with this aspect of our service: {end}" for end in ("rooms", "meals")]
    with pytest.raises(InputError, match=r"How sat.*….*rooms.*How sat.*….*meals"):
        queries("x\n1\n", table(",".join(["x", *names, "class"]) + "\n1,2,3,A\n4,5,6,B\n"))
