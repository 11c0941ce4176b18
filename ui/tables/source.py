"""A table's or a model's file, the visitor's choices about it, and what came of reading it."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from mimetypes import guess_type
from typing import Any, NamedTuple

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.export.origin import changed, format_only
from knn_core.model.model_file import is_model_file
from knn_core.model.pipeline import Model
from knn_core.settings import Settings
from knn_core.tables import NO_TARGET, Parsed, ReadOptions, Schema, Table, interpret, parse
from knn_core.tables.baskets import holds_baskets, parse_baskets
from knn_core.tables.options import DECIMALS, TASKS
from ui.memory import Claim, NoRoom
from ui.progress import reading
from ui.workspace import Choices

MODEL_SUFFIX = ".knn"
BASKETS = "(baskets)"  # as the target: there is none, and each line is a basket
OPTIONS = tuple(option.name for option in fields(ReadOptions))
LISTED_ROLES, SINGLE_ROLES = ("drop", "keep", "nominal", "numeric", "text", "id"), ("group", "time")
# Choices that were made for one set of columns, and those made for one target.
OF_THE_COLUMNS = ("tune", "tuned", "tuned_k")
OF_THE_TARGET = ("task", "positive", "threshold", "costs", "test_confusion", "sweep_confusion")


def options_of(choices: Choices) -> ReadOptions:
    named = ("encoding", "sheet", "separator", "target", *SINGLE_ROLES)
    options: dict[str, Any] = {name: choices.text(name, None) for name in named}
    options |= {name: tuple(choices.texts(name)) for name in (*LISTED_ROLES, "missing")}
    return ReadOptions(
        decimal=choices.one_of("decimal", DECIMALS, None),
        header=choices.one_of("header", (True, False), None),
        task=choices.one_of("task", TASKS, None),
        match_case=choices.flag("match_case"),
        **options,
    )


def _applicable(options: ReadOptions, parsed: Parsed) -> ReadOptions:
    """Another format can mean other columns. Choices about absent ones wait until they are back."""
    present = set(parsed.columns)
    roles: dict[str, Any] = {
        role: tuple(name for name in getattr(options, role) if name in present) for role in LISTED_ROLES
    }
    roles |= {role: None for role in SINGLE_ROLES if getattr(options, role) not in present}
    if options.target not in (*present, None, NO_TARGET):
        roles |= {"target": None, "task": None}
    return replace(options, **roles)


class Contents(NamedTuple):
    """The rows to learn from, whether a table or a saved model gave them."""

    schema: Schema
    dataset: Dataset
    shown: Dataset  # the same arrays, under the names to display
    # With the model's own settings, or else the default ones.
    first_fit: Callable[[], Model]
    table: Table | None = None
    opened: Model | None = None


def _of_table(table: Table) -> Contents:
    fit = partial(Model.fit, table.dataset, Settings(), schema=table.schema, real_names=True)
    return Contents(table.schema, table.dataset, table.shown, fit, table=table)


class _OfDigits(InputError):
    pass


def _of_model(data: bytes, name: str) -> Contents:
    model = replace(Model.from_bytes(data, name), real_names=True)
    if model.schema is None:
        raise _OfDigits(f"{name} is a model of handwriting, which belongs on the Digits page.")
    shown = model.schema.shown(model.training)
    return Contents(model.schema, model.training, shown, lambda: model, opened=model)


@dataclass(eq=False)
class Source:
    name: str
    data: bytes
    choices: Choices = field(default_factory=lambda: Choices(private=True))
    example: str | None = None  # the key of a built-in table
    parsed: Parsed | None = None
    contents: Contents | None = None  # of the last reading that worked
    problem: str | None = None  # why the latest reading did not
    read_with: ReadOptions | None = None
    is_of_digits: bool = False
    holds_baskets: bool = False  # one to a line, which `parsed` lists as pairs of a basket and an item
    is_saved: bool = False
    claim: Claim = field(default_factory=Claim)

    @property
    def is_model(self) -> bool:
        return is_model_file(self.data) or self.name.lower().endswith(MODEL_SUFFIX)

    @property
    def options(self) -> ReadOptions:
        return ReadOptions() if self.is_model else options_of(self.choices)

    def revise(self, **changes: Any) -> None:
        if "target" in changes:  # what was said of the old target, or of this one as a feature, ends here
            self.set_roles(changes["target"])
        if "target" in changes or "sheet" in changes:
            self.choices.clear(*OF_THE_TARGET)
        self.choices.clear(*OF_THE_COLUMNS)
        for option, value in changes.items():
            self.choices.set(option, value, getattr(ReadOptions(), option))
        self.is_saved = False

    def set_roles(self, column: str, *roles: str) -> None:
        """Give the column these of LISTED_ROLES and SINGLE_ROLES, and no other."""
        options = self.options
        for role in LISTED_ROLES:
            others = tuple(name for name in getattr(options, role) if name != column)
            self.revise(**{role: others + (column,) * (role in roles)})
        for role in SINGLE_ROLES:
            if role in roles or getattr(options, role) == column:
                self.revise(**{role: column if role in roles else None})

    def undo(self) -> None:
        """Go back to the last reading that worked."""
        self.choices.clear(*OPTIONS)
        for option, value in changed(
            self.contents.schema.options if self.contents else ReadOptions()
        ).items():
            self.choices.set(option, value)

    def read(self) -> None:
        """Catch up with `options`, on a page."""
        if self.options == self.read_with:
            return
        try:
            with reading(self.claim, self.name, self.data):
                self.read_quietly()
        except NoRoom as error:
            self.problem, self.read_with = str(error), self.options
            self.data = self.data if self.contents else b""

    def _is_of_baskets(self, options: ReadOptions) -> bool:
        if options.target is not None or self.example:
            return options.target == BASKETS
        if (
            self.read_with
            and self.read_with.target is None
            and format_only(options) == format_only(self.read_with)
        ):
            return self.holds_baskets
        return holds_baskets(self.data, self.name, options)

    def read_quietly(self) -> None:
        """The bytes are parsed again only if the format changed."""
        options, parsed, contents, problem = self.options, self.parsed, self.contents, None
        try:
            if self.is_model:
                contents = _of_model(self.data, self.name)
            elif (guess_type(self.name)[0] or "").startswith("image/"):
                raise _OfDigits(f"{self.name} is a picture, which belongs on the Digits page.")
            elif self._is_of_baskets(options):
                parsed, self.holds_baskets = None, True
                parsed = parse_baskets(self.data, self.name, options)
                table = interpret(
                    parsed, replace(format_only(options), target=NO_TARGET, keep=parsed.columns)
                )
                contents = _of_table(replace(table, schema=replace(table.schema, options=options), notes=()))
            else:
                is_same_format = self.read_with and format_only(options) == format_only(self.read_with)
                if self.holds_baskets or not (parsed and is_same_format):
                    parsed, self.holds_baskets = None, False
                    parsed = parse(self.data, self.name, options)
                contents = _of_table(interpret(parsed, _applicable(options, parsed)))
        except InputError as error:
            problem, self.is_of_digits = str(error), isinstance(error, _OfDigits)
        self.parsed, self.contents, self.problem, self.read_with = parsed, contents, problem, options
        self.claim.settle(self.data, contents.dataset.values.nbytes if contents else 0)
