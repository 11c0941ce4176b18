import numpy as np
import pytest

from ui.rows import number_format
from ui.text import distinctly_shortened

STEM = "Customer satisfaction with the quality of "


@pytest.mark.parametrize(
    "names",
    [
        [STEM + end for end in ("the service", "the food", "the food court")],
        [f"{STEM}{middle}, as rated in the survey of last spring" for middle in ("rooms", "meals")],
        [f"{STEM}{a} {STEM}{b}" for a in "AB" for b in "12"],
        ["很长的类别名称" * 5 + end for end in "甲乙丙"],
    ],
)
@pytest.mark.parametrize("most", [16, 28])
def test_long_names_that_share_a_beginning_stay_distinct(names, most):
    short = distinctly_shortened(["short", *names], most)
    assert short[0] == "short"
    assert len(set(short)) == len(names) + 1
    assert max(map(len, short)) <= most + len(" (1)")


def test_a_shortened_name_keeps_the_words_that_differ():
    assert distinctly_shortened([STEM + "rooms", STEM + "meals"], 18) == [
        "Cust…lity of rooms",
        "Cust…lity of meals",
    ]


@pytest.mark.parametrize(
    ("numbers", "form"),
    [
        ([1, 20, np.nan], "%.0f"),
        ([1, 2.5, 3.25], "%.2f"),
        ([1 / 3, 0.25], "%.4f"),
        ([1e4 / 3, 12], "%.0f"),
        ([5216.926647, 1607.600798], "%.0f"),
        ([12345678.25, 3], "%.2f"),
        ([1e-9, 3e-9], "%.3e"),
        ([np.nan], "%.0f"),
    ],
)
def test_a_column_has_one_number_of_decimals(numbers, form):
    assert number_format(np.array(numbers, float)) == form
