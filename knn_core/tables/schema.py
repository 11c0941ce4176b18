"""All that is known of a table but its rows. It is plain data, and goes into a model file as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from knn_core.dataset import CATEGORY, DATE, NUMBER, TEXT, Dataset
from knn_core.tables.options import DECIMALS, ReadOptions

FEATURE, TARGET, ID, GROUP, TIME, LEFT_OUT = "feature", "target", "id", "group", "time", "left out"
ROLES = (FEATURE, TARGET, ID, GROUP, TIME, LEFT_OUT)
KINDS = (NUMBER, DATE, CATEGORY, TEXT)


@dataclass(frozen=True)
class Field:
    """One column of the file."""

    name: str  # distinct, and never blank
    kind: str  # one of KINDS
    role: str  # one of ROLES
    written_name: str = ""  # as the header has it
    shown_name: str | None = None  # the dating data's real one
    kept: bool = False  # a group or a time that is a feature too
    # How its numbers or dates are written.
    span: tuple[float, float] | None = None  # the lowest and the highest, if its cells are numbers
    unit: str = ""
    has_words: bool = False  # among the numbers
    missing_codes: tuple[float, ...] = ()  # such as 9999
    day_first: bool | None = None  # in 01/02/2024
    date_format: str | None = None  # for `strptime`, if the file declares one

    @property
    def is_feature(self) -> bool:
        return self.role == FEATURE or self.kept


@dataclass(frozen=True)
class Format:
    """How the file was read, guessed or chosen. None where nothing shows it, or it does not apply."""

    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Schema:
    name: str  # of the file
    fields: tuple[Field, ...]  # every column of the file, in its order
    format: Format
    options: ReadOptions  # what the user chose
    shown_classes: tuple[tuple[str, str], ...] = ()  # a label, and the name to display for it

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def names_of(self, role: str) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if field.role == role)

    @property
    def features(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.is_feature)

    @property
    def target(self) -> Field | None:
        return next((field for field in self.fields if field.role == TARGET), None)

    @property
    def shown_names(self) -> dict[str, str]:
        """For the columns that are displayed under another name."""
        return {field.name: field.shown_name for field in self.fields if field.shown_name}

    def shown(self, dataset: Dataset) -> Dataset:
        """The same arrays under the names to display, for any dataset that is coded like training."""
        names, labels = self.shown_names, dict(self.shown_classes)
        if not names:
            return dataset
        return replace(
            dataset,
            columns=tuple(names.get(name, name) for name in dataset.columns),
            classes=dataset.classes and tuple(labels.get(label, label) for label in dataset.classes),
            target_name=names.get(dataset.target_name, dataset.target_name),
        )

    def check(self, dataset: Dataset) -> None:
        """Raise ValueError unless this schema, which may come from an edited file, describes the dataset."""
        for holds, subject in self._conditions(dataset):
            if not holds:
                raise ValueError(f"the schema's {subject} do not fit the rows")

    def _conditions(self, dataset: Dataset) -> Iterator[tuple[bool, str]]:
        names = [field.name for field in self.fields]
        yield all(names) and len(set(names)) == len(names), "names"
        yield all(field.kind in KINDS and field.role in ROLES for field in self.fields), "kinds and roles"
        yield all(field.role in (GROUP, TIME) for field in self.fields if field.kept), "kept columns"
        features = [(field.name, field.kind, field.kind in (CATEGORY, TEXT)) for field in self.features]
        columns = list(zip(dataset.columns, dataset.kinds, dataset.nominal.tolist(), strict=True))
        yield bool(features) and features == columns, "features"
        yield self.names_of(TARGET) == ((dataset.target_name,) if dataset.target_name else ()), "targets"
        target_kind = NUMBER if dataset.classes is None else CATEGORY
        yield (self.target.kind if self.target else NUMBER) == target_kind, "classes"
        yield self.format.decimal in (None, *DECIMALS), "decimal marks"


class Training(Protocol):
    """What a second file is read against: a `Table`, or a model."""

    @property
    def schema(self) -> Schema: ...

    @property
    def dataset(self) -> Dataset: ...
