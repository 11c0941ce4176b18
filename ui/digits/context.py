"""The model for the visitor's digits and choices, and its answers, each worked out once."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from knn_core import limits
from knn_core.dataset import PIXELS, Dataset
from knn_core.model.digits import (
    DIGITS_K,
    SETTINGS,
    DigitAnswers,
    DigitExplanation,
    corrected,
    explain_digit,
    read_digits,
)
from knn_core.model.pipeline import Model
from knn_core.runtime.caching import lazy
from knn_core.settings import ALLOWED, Settings
from ui.colours import GREY, class_colour
from ui.digits.state import Digits
from ui.digits.turns import Turns
from ui.ks import searched_ks
from ui.memo import remember
from ui.progress import progress_bar
from ui.workspace import workspace

DISTANCE_NAMES = {"shapes": "Shapes", "pixels": "Pixels"}
# The keys of the choices. The last four come from the sweep page, or with a saved model.
K, COMPARE, TAB = "neighbours", "compare", "input"
_METRIC, _WEIGHTS, _BALANCED, _TUNED = "reader_metric", "reader_weights", "reader_balanced", "reader_tuned"
_EXPLANATIONS_KEPT = 50
_WORTH_QUEUEING = 100  # digits; a drawing never waits
_searching = Turns()


def use_settings(k: int | None, settings: Settings, tuned_from: Settings | None = None) -> None:
    choices = workspace().choices
    choices.set(K, k, DIGITS_K)
    choices.set(_METRIC, settings.metric, SETTINGS.metric)
    choices.set(_WEIGHTS, settings.weights, SETTINGS.weights)
    choices.set(_BALANCED, settings.balanced, False)
    choices.set(_TUNED, tuned_from is not None, False)


def use_settings_of(model: Model) -> None:
    use_settings(model.k, model.settings, model.tuned_from)
    workspace().choices.set(COMPARE, "pixels" if PIXELS in model.training.kinds else None)


@dataclass(frozen=True, eq=False)
class Context:
    """It lasts for one run of the page."""

    digits: Digits
    k: int
    pixels: bool
    settings: Settings
    is_tuned: bool
    is_aside: bool = False  # only for a comparison: its answers are kept, but not its model

    @property
    def _key(self) -> tuple[object, ...]:
        """All that the model depends on, but for k."""
        return self.digits.training.examples, self.digits.training.corrections, self.pixels, self.settings

    def _fit(self, keep: bool) -> Model:
        training, opened = self.digits.training, self.digits.training.opened
        with progress_bar("Learning the examples…") as progress:
            model = training.examples.model(self.pixels, self.settings, progress, keep)
            model = corrected(model, training.corrections)
        return replace(model, decision=opened.decision, seed=opened.seed) if opened else model

    @lazy
    def fitted(self) -> Model:
        """The same object at every k."""
        if self.is_aside:
            return self._fit(keep=False)
        return remember("digits.model", self._key, lambda: self._fit(keep=True))

    @property
    def tuned_from(self) -> Settings | None:
        opened, plain = self.digits.training.opened, replace(SETTINGS, balanced=self.settings.balanced)
        return ((opened and opened.tuned_from) or plain) if self.is_tuned else None

    @lazy
    def model(self) -> Model:
        k = min(self.k, len(self.fitted.training))
        return replace(self.fitted, k=k, tuned_from=self.tuned_from)

    @lazy
    def _codes(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.digits.training.classes)}

    def colour(self, label: str) -> str:
        return class_colour(self._codes[label]) if label in self._codes else GREY

    def answers(self, slot: str, digits: Dataset) -> DigitAnswers:
        ks = searched_ks(self.k)

        def search() -> DigitAnswers:
            model = self.fitted
            turn = _searching.take() if len(digits) >= _WORTH_QUEUEING else nullcontext()
            with progress_bar("Comparing with the examples…") as progress, turn:
                return read_digits(model, digits, ks, progress)

        return remember(f"digits.{slot}.{self.pixels}", (self._key, ks, digits), search)

    def explain(self, digit: Dataset) -> DigitExplanation:
        kept: dict[bytes, DigitExplanation] = remember("digits.explanations", (self.fitted, self.k), dict)
        key = digit.values.tobytes()
        kept[key] = kept.pop(key) if key in kept else explain_digit(self.model, digit)
        if len(kept) > _EXPLANATIONS_KEPT:
            del kept[next(iter(kept))]
        return kept[key]


def current_context() -> Context:
    choices = workspace().choices
    settings = replace(
        SETTINGS,
        metric=choices.one_of(_METRIC, ALLOWED["metric"], SETTINGS.metric),
        weights=choices.one_of(_WEIGHTS, ALLOWED["weights"], SETTINGS.weights),
        balanced=choices.flag(_BALANCED),
    )
    k, pixels = choices.number(K, 1, limits.K.value, DIGITS_K), choices.text(COMPARE) == "pixels"
    return Context(workspace().part(Digits), k, pixels, settings, choices.flag(_TUNED))
