import random

import pytest

from knn_core.errors import InputError
from knn_core.tables import ReadOptions, interpret, parse
from tests.tables.samples import FRUIT_CSV, names_of, noted, roles_of, rows_of, table, with_classes


def first_column(result):
    return [row[0] for row in rows_of(result)]


def with_target(labels, name="y"):
    return f"x,{name}\n" + "".join(f"{row}.5,{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1e3", "+2", ".5", "5.", " 7 "], [1000, 2, 0.5, 5, 7]),
        (["1,234.5", "987", "1,000,000", "12,34,567"], [1234.5, 987, 1e6, 1234567]),
        (["1.234,5", "987", "1.000", "1\xa0234,5"], [1234.5, 987, 1000, 1234.5]),
        (["1'234.5", "1 234.5"], [1234.5, 1234.5]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["−3", "(4)", "5-", "１２．５"], [-3, -4, -5, 12.5]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6"], [1200.5, -3, -4, -5, 6]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["12 kg", "7.5kg"], [12, 7.5]),
        (["25岁", "31岁"], [25, 31]),
        (["1", "", "?", "NA", "n/a", "NaN", "Null", "#N/A"], [1, *[None] * 7]),
        (["1", "inf", "-Inf", "1e999", "1e200", "#DIV/0!", "-", "."], [1, *[None] * 7]),
    ],
)
def test_numbers_as_people_write_them(written, numbers):
    assert first_column(table(with_classes(written, separator="\t"))) == numbers


@pytest.mark.parametrize(
    "written",
    [
        ["2", "3", "4", "5more"] * 3,
        ["1st", "2nd", "3rd"],
        ["1-5", "6-10"],
        ["5 kg", "7 lb"],
        ["$5", "€5"],
        ["0x1F", "0x2A"],
    ],
)
def test_what_only_starts_like_a_number_is_nominal(written):
    assert first_column(table(with_classes(written))) == written


@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (";", "."), (";", ",")])
def test_a_mark_that_could_be_decimals_or_thousands_is_not_guessed(separator, mark):
    text = f"x;class\n987;A\n1{mark}234;B\n".replace(";", separator)
    with pytest.raises(InputError, match=f"line 3.*'1{mark}234'.*choose the decimal mark"):
        table(text)
    assert first_column(table(text, decimal=mark)) == [987, 1.234]
    assert first_column(table(text, decimal=",."[mark == ","])) == [987, 1234]


def test_other_cells_settle_such_a_mark():
    assert first_column(table("1,234\t0.5\tA\n987\t1.5\tB\n")) == [1234, 987]
    assert first_column(table("1.234;0,5;A\n987;1,5;B\n")) == [1234, 987]
    assert first_column(table('"1,234",A\n987,B\n')) == [1234, 987]


def test_nine_numbers_in_ten_make_a_column_numeric():
    result = table(with_classes([*range(9), "oops", "?"]))
    assert first_column(result) == [*range(9), None, None]
    assert noted(result, "'oops'", "line 11")
    assert (result.columns[0].gaps, result.columns[0].distinct, result.columns[0].example) == (
        2,
        9,
        "0, 1, 2",
    )
    text = with_classes([*range(8), "oops"])
    assert roles_of(table(text))["x"] == "nominal"
    assert first_column(table(text, numeric=("x",))) == [*range(8), None]


def test_categories_sort_whatever_the_row_order_and_a_gap_is_one():
    words = ["pear", "NA", "10", "9", "", "Fig", "apple", " pear "]
    for order in (words, words[::-1]):
        assert table(with_classes(order)).dataset.categories[0] == ("", "9", "10", "apple", "Fig", "pear")


def test_long_codes_made_nominal_stay_apart():
    codes = ["110101199003070011", "110101199003070012", "007"]
    assert first_column(table(with_classes(codes), nominal=("1",))) == codes


def test_a_column_of_thousands_of_categories_stays_one_column():
    dataset = table(with_classes([f"town {row % 5000}" for row in range(20_000)])).dataset
    assert (dataset.values.shape, len(dataset.categories[0])) == ((20_000, 2), 5000)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["NA", "None", "null", "NA"], ("NA", "None", "null")),
        (["10", "2", "2.0", " 1", "1e0"], ("1", "2", "10")),
        (["Yes", "yes", "YES", "yes", "no"], ("no", "yes")),
        (["a", "A", "Aa", "AA"], ("A", "AA", "Aa", "a")),
        (["+", "-"], ("+", "-")),
        ([">50K", ">50K.", ">50K", "<=50K"], ("<=50K", ">50K")),
        (["café", "cafe\u0301", "café", "it's", "it’s"], ("café", "it's")),
        ([*"12" * 10, "X", "X"], ("1", "2", "X")),
    ],
)
def test_labels(labels, classes):
    dataset = table(with_target(labels)).dataset
    assert (dataset.classes, len(dataset)) == (classes, len(labels))


def test_merged_spellings_are_noted_and_can_be_kept_apart():
    text = with_target(["Yes", "yes", "yes", "no"])
    assert noted(table(text), "'Yes' counts as 'yes'")
    assert table(text, match_case=True).dataset.classes == ("Yes", "no", "yes")


@pytest.mark.parametrize("labels", [["A", "", "?", "B"], ["1", "NA", "#N/A", "2"], ["1.5", "", "inf", "2"]])
def test_a_row_without_a_target_is_not_trained_on(labels):
    result = table(with_target(labels))
    assert result.lines.tolist() == [2, 5]
    assert noted(result, "2 rows without a target: lines 3 and 4")


def test_a_row_of_nothing_but_gaps_is_reported():
    assert noted(table("1,2\nNA,NA\n3,4\n"), "line 2")


def test_a_column_with_values_only_where_the_target_has_none_is_left_out():
    assert names_of(table("x,y,class\n1,,A\n2,,B\n3,7,\n")) == ["x", "class"]


def test_a_slip_among_numbered_classes_is_no_class():
    result = table(with_target([*"12" * 10, "about 2"]))
    assert result.dataset.classes == ("1", "2")
    assert noted(result, "line 22")


def test_a_category_seen_only_without_a_target_is_not_in_training():
    assert table("c,class\nred,A\nblue,\nred,B\n").dataset.categories == (("red",),)


@pytest.mark.parametrize(
    ("labels", "name", "task"),
    [
        ([1, 2, 1.5], "y", "regression"),
        (range(9), "y", "classification"),
        (range(10), "y", "regression"),
        ([*range(20)] * 3, "y", "classification"),
        ([*range(21)] * 3, "y", "regression"),
        (range(30), "Label", "classification"),
        (range(30), "target", "regression"),
    ],
)
def test_the_task(labels, name, task):
    text = with_target(labels, name)
    assert table(text).dataset.task == task
    other = "regression" if task == "classification" else "classification"
    assert table(text, task=other).dataset.task == other


def test_the_target_is_last_unless_named_or_chosen():
    text = "a,Class,b,c\n1,A,3,x\n2,B,4,y\n"
    assert names_of(table(text)) == ["a", "b", "c", "Class"]
    assert names_of(table(text, target="1"))[-1] == names_of(table(text, target="A"))[-1] == "a"
    assert names_of(table(text, drop=("Class", "4"))) == ["a", "b"]


def test_the_columns_can_be_offered_when_the_guessed_target_is_refused():
    text = "kind,x,class\n" + "".join(f"{'AB'[row % 2]},{row % 3},c\n" for row in range(30))
    parsed = parse(text.encode(), "a.csv")
    with pytest.raises(InputError, match="'class', has a single class"):
        interpret(parsed)
    assert names_of(interpret(parsed, ReadOptions(target=parsed.columns[0]))) == ["x", "class", "kind"]


@pytest.mark.parametrize(
    "name", ["id", "ID", "PassengerId", "customer_id", "Row ID", "Unnamed: 0", "#", "学号"]
)
def test_a_column_named_like_an_id_is_left_out_unless_kept(name):
    text = with_classes([7, 3, 9], name)
    assert roles_of(table(text))[name] == "left out"
    assert noted(table(text), name, "id")
    assert roles_of(table(text, keep=(name,)))[name] == "numeric"


@pytest.mark.parametrize("name", ["acid", "GRID", "paid", "width", "idle", "price index", "No", "COVID"])
def test_other_names_are_not(name):
    assert roles_of(table(with_classes([7, 3, 9], name)))[name] == "numeric"


def test_ids_are_known_by_their_values_from_twenty_rows():
    shuffled = random.Random(0).sample(range(1, 21), 20)
    assert roles_of(table(with_classes(shuffled)))["x"] == "left out"
    assert roles_of(table(with_classes(range(19))))["x"] == "numeric"
    assert roles_of(table(with_classes([f"n{row}" for row in range(20)])))["x"] == "left out"
    assert roles_of(table(with_classes([f"n{row % 18}" for row in range(19)])))["x"] == "nominal"
    years = table(with_classes(range(1990, 2020)))
    assert roles_of(years)["x"] == "numeric"
    assert noted(years, "looks like an id")


def test_a_skipped_line_does_not_hide_a_row_counter():
    assert roles_of(table(with_classes(range(30)).replace("\n7,", "\n7,,")))["x"] == "left out"


def test_the_only_feature_is_never_left_out():
    assert names_of(table("id,class\n1,A\n2,B\n")) == ["id", "class"]


@pytest.mark.parametrize(
    "dates",
    [
        ["1970-01-02", "1970-01-14"],
        ["1970/1/2", "1970/1/14"],
        ["02/01/1970", "14/01/1970"],
        ["1/2/1970", "1/14/1970"],
        ["02/01/1970 12:00 AM", "14/01/1970 0:00"],
        ["2.1.1970", "14.1.1970"],
        ["2 Jan 1970", "January 14 1970"],
        ["1970年1月2日", "1970年1月14日"],
        ["1970-01-02T05:30:00+05:30", "1970-01-14 00:00Z"],
    ],
)
def test_dates_are_left_out_with_a_note_or_kept_as_days(dates):
    text = with_classes(dates)
    assert noted(table(text), "Left out 'x'", "dates")
    assert first_column(table(text, keep=("x",))) == [1, 13]
    assert first_column(table(text, nominal=("x",))) == dates


def test_day_and_month_are_not_guessed():
    with pytest.raises(InputError, match=r"'01/02/2024'.*day or the month"):
        table(with_classes(["01/02/2024", "03/04/2024"]), numeric=("x",))


def test_thousands_of_lone_classes_are_refused_even_when_asked_for():
    with pytest.raises(InputError, match="no classes to learn"):
        table(with_target(range(2000)), task="classification")


def test_notes_stay_few_and_short():
    names = ",".join(f"{'long' * 100}{column}" for column in range(50))
    rows = "".join(f"{'oops' * 99 if row == 5 else row}," * 50 + "AB"[row % 2] + "\n" for row in range(15))
    notes = table(f"{names},class\n{rows}".replace("long" * 100, "c")).notes
    assert len(notes) == 20
    assert max(map(len, notes)) < 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "size"}, "no column 'size'; it has 'weight', 'colour' and 'kind'"),
        ({"drop": ("4",)}, "no column '4'"),
        ({"drop": ("1", "2")}, "no column left"),
        ({"drop": ("kind",), "target": "kind"}, "both dropped and the target"),
        ({"nominal": ("1",), "numeric": ("weight",)}, "both nominal and numeric"),
        ({"numeric": ("colour",)}, "'colour' has no number"),
        ({"task": "regression"}, "does not hold numbers"),
        ({"task": "clustering"}, "task must be"),
        ({"separator": "ab"}, "separator must be"),
    ],
)
def test_a_choice_that_cannot_work_gets_a_sentence(options, cause):
    with pytest.raises(InputError, match=cause):
        table(FRUIT_CSV, **options)


@pytest.mark.parametrize(("different", "role"), [(27_000, "left out"), (26_999, "nominal")])
def test_a_long_column_of_names_is_counted_exactly(different, role):
    names = [f"{' ' * (row // different)}person {row % different}" for row in range(30_000)]
    column = table(with_classes([*names, "NA", "?"])).columns[0]
    assert (column.role, column.distinct, column.gaps) == (role, different, 2)


def test_one_slip_that_makes_a_short_column_nominal_is_named():
    assert noted(table(with_classes([1, "2x5", 3, 4])), "'x' is not numeric", "'2x5'")
