from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from knn_core.tables import Schema, built_in_table
from tests.tables.samples import FRUIT_CSV, queries, rows_of, table

PARCELS = "id;weight;sent;town;class\n007;1,5 kg;2024-01-02;Oslo;A\n8;inf;2024-01-03;Rome;\n9;2 kg;;Rome;B\n"


def reopened(training):
    schema = msgspec.json.decode(msgspec.json.encode(training.schema), type=Schema)
    schema.check(training.dataset)
    return SimpleNamespace(schema=schema, dataset=training.dataset)


@pytest.mark.parametrize("text", [FRUIT_CSV, PARCELS, built_in_table("dating")[1]], ids=range(3))
def test_a_schema_from_json_reads_a_second_file_alike(text):
    training = table(text)
    assert reopened(training).schema == training.schema
    assert rows_of(queries(text, reopened(training))) == rows_of(queries(text, training))


def test_kinds_roles_lines_and_ids():
    training = table(PARCELS, keep=("sent",))
    assert [field.role for field in training.schema.fields] == ["id", *["feature"] * 3, "target"]
    assert training.dataset.kinds == ("number", "date", "category")
    assert (training.dataset.lines.tolist(), training.dataset.ids["id"].to_pylist()) == ([2, 4], ["007", "9"])
    second = queries(PARCELS, training).dataset
    assert (second.lines.tolist(), second.ids["id"].to_pylist()) == ([2, 3, 4], ["007", "8", "9"])


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize(
    "edit", [{"name": "x"}, {"kind": "date"}, {"kind": "?"}, {"role": "id"}, {"role": "?"}, {"kept": True}]
)
def test_an_edited_schema_is_refused(position, edit):
    training = table(FRUIT_CSV)
    fields = list(training.schema.fields)
    fields[position] = replace(fields[position], **edit)
    with pytest.raises(ValueError, match="do not fit"):
        replace(training.schema, fields=tuple(fields)).check(training.dataset)
