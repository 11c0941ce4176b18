"""What is swept: the visitor's table, or their digits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knn_core.dataset import Dataset
from knn_core.export.origin import Origin
from knn_core.settings import Decision, Settings
from knn_core.tables import Table
from ui.tables.in_use import InUse
from ui.tables.tuned import Tuned
from ui.workspace import Choices

SPLITS = {
    "folds": "Folds",
    "holdout": "Hold-out",
    "first": "First rows",
    "loo": "Leave one out",
    "file": "Test file",
    "textbook": "Textbook",
}


class DataFile(NamedTuple):
    """The file that the exported command reads, where the visitor does not have it yet."""

    name: str
    content: Callable[[], bytes]


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    origin: Origin
    training: Dataset
    test: Dataset | None = None
    files: tuple[DataFile, ...] = ()

    choices: Choices  # holds whether to tune, and the chosen cell
    prefix: str = ""  # keeps its other choices apart from those of the other kind of subject
    splits: Mapping[str, str]  # that apply, the default first
    split_key: str = "split"
    settings_controls: Callable[[], Settings]  # gives the plain settings

    page: str  # the title of the one that answers with this model
    use: Callable[[Tuned | None, int | None], None]  # hands that page a model and its k; None keeps its k
    tuned: Tuned | None = None  # what it answers with now
    decision: Decision | None = None
    seed: int = 0
    in_use: InUse | None = None  # None for digits

    @property
    def table(self) -> Table | None:
        return self.in_use.contents.table if self.in_use else None
