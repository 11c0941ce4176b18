"""Damaged files for the table readers. For a long run: python -m tests.tables.fuzzing SECONDS [FIRST_SEED]"""

import contextlib
import random
import sys
import time
import warnings

import numpy as np

from knn_core.errors import InputError
from knn_core.tables import (
    NO_TARGET,
    SEPARATORS,
    ReadOptions,
    read_queries,
    read_table,
    read_value,
    show_values,
    split_candidates,
    to_csv,
)
from tests.tables.samples import (
    FRUIT,
    FRUIT_ARFF,
    FRUIT_CSV,
    FRUIT_NAMES,
    FRUIT_XLS,
    ods,
    table,
    unzipped,
    xlsx,
    zipped,
)

TEXTS = [
    FRUIT_CSV,
    FRUIT_ARFF,
    "1 2.5 A\n3 4.5 B\n5 6 A\n",
    "1,5;A\n2,5;B\n",
    "day,price\n2024-01-02,1.5\n03/04/2024,2.5\n",
    '# remark\nid\tday\tprice\tnote\tclass\n1\t2024-01-02\t$1,200\t"a\nb"\t1\n'
    "2\t13/01/2024\t5%\t红\t2\nTotal\t\t6\t\t\n",
    "red,big,A\nblue,small,B\nred,small,A\n",
    ",0,1,2\n" + "".join(f"{row},{row / 4},w{row % 3},{row % 2}\n" for row in range(25)),
    "a\tb\tc\nc\tred blue\ts\n\tclass\tmeta\n1\tred\tx\n2\tblue\ty\n",
    "@relation r\n@attribute d date 'dd/MM/yy'\n@attribute c numeric\n@data\n01/02/24,1\n03/02/24,2\n",
    "lap,text,label\n"
    + "".join(f"{20 + row}:00:00,we ran lap {row} in the rain,{row % 2}\n" for row in range(9)),
    "age,y\n9999,1\n" + "".join(f"{20 + row},{row % 2}\n" for row in range(12)),
]
PIECES = [
    *",;\t|\n\r \"'{}%#?-.\\\0，　²٣",
    *(
        "\n\n",
        '""',
        "NA",
        "inf",
        "nan",
        "1e999",
        "9" * 25,
        "9" * 5000,
        "0x1F",
        "1,234",
        "1.234",
        "sep=;\n",
        "Total",
    ),
    *(
        "Average",
        "@data\n",
        "@attribute x real\n",
        "9999-19-39",
        "12:61",
        "1 Feb 0001",
        "类别",
        "class",
        "true",
        "  ",
    ),
]
TRAINING = [
    table(text) for text in (FRUIT_CSV, TEXTS[2], TEXTS[3], TEXTS[6], "day,y\n2024-01-02,1.5\n2024-02-02,2\n")
]
XLSX, ODS = (unzipped(book) for book in (xlsx(s=[FRUIT_NAMES, *FRUIT]), ods([FRUIT_NAMES, *FRUIT])))


def damage(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 4, 12])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 1, 3, 10, 60])
        piece = chance.choice(PIECES).encode()
        data[start:end] = chance.choice([piece, piece, piece, b"", data[start:end] * 3, chance.randbytes(1)])
    return bytes(data)


def damaged_text(chance):
    if chance.random() < 0.2:
        return "".join(chance.choices([*PIECES, *"12a,\n" * 6], k=chance.randrange(30))).encode()
    return damage(chance.choice(TEXTS).encode(), chance)


def damaged_workbook(chance):
    if chance.random() < 0.3:
        data = bytearray(chance.choice([FRUIT_XLS, zipped(ODS)]))
        for _ in range(chance.choice([1, 4, 16])):
            data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
        return bytes(data)
    entries, part = chance.choice(
        [(XLSX, "xl/worksheets/sheet1.xml"), (XLSX, "xl/workbook.xml"), (ODS, "content.xml")]
    )
    return zipped(entries | {part: damage(entries[part], chance)})


def random_options(chance):
    choices = {
        "separator": list(SEPARATORS),
        "decimal": ".,",
        "header": [True, False],
        "encoding": ["utf-16", "gbk", "latin-1"],
        "target": [*"123", NO_TARGET],
        "task": ["classification", "regression"],
        "group": "12",
        "time": "12",
        "missing": [("1",), ("red", "2,5")],
        **{role: [("1",), ("2",)] for role in ("drop", "keep", "nominal", "numeric", "text", "id")},
    }
    return ReadOptions(
        **{name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.07}
    )


def check_sound(result):
    dataset = result.dataset
    assert dataset.values.shape == (len(result.lines), len(dataset.columns))
    assert len(dataset.target) == len(dataset) > 0
    assert not np.isinf(dataset.values).any()
    assert (np.diff(result.lines) > 0).all()
    for names in (*dataset.categories, dataset.classes, dataset.columns):
        assert names is None or len(set(names)) == len(names)
    assert all(len(note) < 500 and note.isprintable() for note in result.notes)


def try_seed(seed, make):
    """Anything but a sound result or an InputError is raised. Returns whether a table was read."""
    chance = random.Random(seed)
    data, options = make(chance), random_options(chance)
    training, was_read = chance.choice(TRAINING), False
    with warnings.catch_warnings(action="error"):
        with contextlib.suppress(InputError):
            result = read_table(data, "fuzz", options)
            check_sound(result)
            assert result.dataset.answered.all() or options.target == NO_TARGET
            result.schema.check(result.dataset)
            split_candidates(result)
            read_value(result, 0, show_values(result, 0, result.dataset.values[:1, 0])[0])
            training, was_read = chance.choice([training, result]), True
        with contextlib.suppress(InputError):
            second = read_queries(data, "fuzz", training, options)
            check_sound(second)
            assert len(second.cells) == len(second.unanswerable) == len(second.dataset)
            to_csv(second.cells)
    return was_read


def main(seconds, seed=0):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        make = damaged_text if seed % 40 else damaged_workbook
        try:
            try_seed(seed, make)
        except Exception as error:
            print(f"seed {seed}: {error!r:.200} on {make(random.Random(seed))!r:.300}")
        seed += 1
    print(f"Stopped before seed {seed}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
