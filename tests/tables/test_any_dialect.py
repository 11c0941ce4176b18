"""Random tables, written in random dialects, read back equal."""

import csv
import io
import random

import pytest

from tests.tables.samples import names_of, queries, rows_of, table

WORDS = ["red", "dark blue", "Smith, J", 'the "best"', "a;b", "绿色", "café", "two\nlines", "x|y", "it's"]


def random_column(chance, rows):
    kind = chance.choice(["whole", "fraction", "word"])
    if kind == "word":
        words = chance.sample(WORDS, 3)
        return [words[row % 3] for row in range(rows)]
    digits = None if kind == "whole" else chance.choice([1, 2, 5])
    numbers = [round(chance.uniform(-5000, 5000), digits) for _ in range(rows)]
    return [None if row > 2 and chance.random() < 0.1 else number for row, number in enumerate(numbers)]


def write(chance, names, rows):
    separator = chance.choice(",;\t| ")
    decimal = "." if separator == "," else chance.choice(".,")
    gap = chance.choice(["?", "NA", "NaN"] + [""] * (separator != " "))
    end = chance.choice(["\n", "\r\n"])

    def spell(cell):
        return gap if cell is None else cell if isinstance(cell, str) else repr(cell).replace(".", decimal)

    text = io.StringIO()
    text.write(chance.choice(["", end, f"# Made: today{end}", f"Results{end}{end}"]))
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    trailing = chance.choice([[], [""]]) if separator != " " else []
    for row in [names, *rows] if names else rows:
        writer.writerow([*map(spell, row), *trailing])
    text.write(end * chance.randrange(3))
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(200))
def test_a_random_table_in_a_random_dialect_reads_back_equal(seed):
    chance = random.Random(seed)
    height, width = chance.randint(6, 40), chance.randint(1, 6)
    labels = chance.choice([["yes", "no"], ["1", "2"], ["NA", "None"], ["甲", "乙"]])
    columns = [
        *(random_column(chance, height) for _ in range(width)),
        [labels[row % 2] for row in range(height)],
    ]
    rows = [list(row) for row in zip(*columns, strict=True)]
    names = chance.choice(
        [None, [f"{chance.choice(['size', 'top speed', '长度'])}_{i}" for i in range(width + 1)]]
    )

    result = table(write(chance, names, rows))
    assert rows_of(result) == rows
    assert names_of(result) == (names or [f"column {i + 1}" for i in range(width + 1)])
    # A row without a single feature cannot be answered, so it cannot be scored either.
    scored = [row if set(row[:-1]) != {None} else [None] * len(row) for row in rows]
    assert rows_of(queries(write(chance, names, rows), result)) == scored
