"""A training set on the Digits page: its examples, their models, and the corrections that belong to it."""

from dataclasses import dataclass, field, replace
from functools import cache

from knn_core.dataset import PIXELS, Dataset
from knn_core.digits.files.loading import Contents, Edit, Loaded
from knn_core.digits.files.sources import File
from knn_core.digits.sets import BUILT_IN_NAME, built_in_digits, compared_by, no_digits
from knn_core.model.digits import cutter
from knn_core.model.knn import KNN
from knn_core.model.pipeline import Model
from knn_core.runtime.parallel import Progress
from knn_core.settings import Settings
from ui.digits.batches import Source, new_key

QUICK_TO_FIT = 5_000  # examples


class Examples:
    """Labelled digits, and their models: each is fitted when it is first asked for."""

    def __init__(self, loaded: Loaded, opened: Model | None = None) -> None:
        self.loaded = loaded
        self._features = {PIXELS in opened.training.kinds: opened.features} if opened else {}
        self._models: dict[tuple[bool, str], Model] = {}
        self.cut = cutter(loaded.digits)
        if opened and not opened.corrections:
            self._models[PIXELS in opened.training.kinds, opened.settings.metric] = opened

    def model(self, pixels: bool, settings: Settings, progress: Progress, keep: bool) -> Model:
        """Models that differ only in their votes share one index. Without `keep`, only a slow one is kept."""
        model = self._models.get((pixels, settings.metric))
        if model is None:
            training, features = compared_by(self.loaded.digits, pixels), self._features.get(pixels)
            model = Model.fit(training, settings, features=features, progress=progress)
            self._features[pixels] = model.features
            if keep or len(training) > QUICK_TO_FIT:
                self._models[pixels, settings.metric] = model
        if model.settings == settings:
            return model
        return replace(model, settings=settings, knn=KNN(model.knn.index, model.training, settings))

    def release(self) -> None:
        """Free the indexes, which are most of the memory."""
        self._models, self.cut = {}, cutter(self.loaded.digits)


@cache
def built_in_examples() -> Examples:
    """Every visitor shares them."""
    return Examples(Loaded(built_in_digits()))


@dataclass(eq=False)
class TrainingSet:
    title: str = BUILT_IN_NAME
    examples: Examples = field(default_factory=built_in_examples)
    sources: tuple[Source, ...] = ()  # the uploads that it is made of, if more may be added
    tests: tuple[Source, ...] = ()  # the test folder that came with it
    opened: Model | None = None  # the saved model that it is from
    corrections: Dataset = field(default_factory=no_digits)
    restored: dict[Source, Dataset] = field(default_factory=dict)  # the corrections that each upload brought
    # Stray marks go by their place in a picture as these examples cut it.
    removed: dict[tuple[File, Edit], frozenset[int]] = field(default_factory=dict)
    contents: Contents = field(default_factory=dict)  # of the sources
    saved: set[object] = field(default_factory=set)  # the examples and corrections that a download holds
    key: str = field(default_factory=new_key)

    @property
    def is_built_in(self) -> bool:
        return self.examples is built_in_examples()

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(
            sorted({*(self.examples.loaded.digits.classes or ()), *(self.corrections.classes or ())})
        )

    @property
    def is_saved(self) -> bool:
        has_examples = self.is_built_in or self.examples in self.saved
        return has_examples and (not len(self.corrections) or self.corrections in self.saved)
