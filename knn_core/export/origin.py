"""Where a sweep's data came from: all that a script or a command needs to load it again."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from knn_core.tables import ReadOptions, Table

FORMAT_FIELDS = ("encoding", "sheet", "separator", "decimal", "header", "missing")


@dataclass(frozen=True)
class TableOrigin:
    name: str  # of the file
    options: ReadOptions = field(default_factory=ReadOptions)
    example: str | None = None  # the key of a built-in table
    test: str | None = None  # the name of a test file
    test_options: ReadOptions = field(default_factory=ReadOptions)
    is_model: bool = False  # the rows came from a model file, which no script or command sweeps

    @classmethod
    def of(cls, table: Table, name: str | None = None, example: str | None = None) -> Self:
        """The target and the task are spelled out, so that no later guess can change them."""
        options, dataset = table.options, table.dataset
        if dataset.target_name:
            options = replace(options, target=dataset.target_name, task=dataset.task)
        return cls(name or table.name, options, example)


@dataclass(frozen=True)
class DigitsOrigin:
    name: str  # to show
    pixels: bool
    files: tuple[str, ...] = ()  # none for the built-in digits


Origin = TableOrigin | DigitsOrigin


def format_only(options: ReadOptions) -> ReadOptions:
    return ReadOptions(**{name: getattr(options, name) for name in FORMAT_FIELDS})


def changed(choices: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    default = type(choices)()
    values = {each.name: getattr(choices, each.name) for each in fields(choices)}
    return {name: value for name, value in values.items() if value != getattr(default, name)}
