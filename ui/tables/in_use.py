"""The model that the visitor has chosen for their table: its settings, tuning, k and decision."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from knn_core import limits
from knn_core.errors import InputError
from knn_core.evaluation.fitting import adjusted, needs_held_out
from knn_core.evaluation.sweep import held_out
from knn_core.model.decisions import renamed
from knn_core.model.pipeline import Model, lowered_k
from knn_core.runtime.caching import lazy
from knn_core.settings import ALLOWED, DEFAULT_K, SCALINGS, WEIGHTS, Decision, Settings, chosen_settings
from ui.ks import KS_PER_SEARCH, searched_ks
from ui.memo import remember
from ui.progress import progress_bar
from ui.tables.source import Contents, Source
from ui.tables.tuned import Tuned, read_tuned, spell_tuned
from ui.workspace import Choices, workspace

# The general choices that a saved model has its own values for.
MODEL_CHOICES = ("k", "metric", "weights", "scaling", "clip", "balanced", "held_seed")
MOST_SEED = 2**32 - 1
NOT_TUNED = "no"
_K_OF_EXAMPLE: dict[str | None, int] = {"four-points": 3}  # as in the book


def _as_asked(decision: Decision | None) -> Decision | None:
    return replace(decision, threshold=None) if decision and decision.costs else decision


class Defaults(NamedTuple):
    plain: Settings = Settings()
    k: int = DEFAULT_K
    seed: int = 0

    def scaling(self, metric: str) -> str:
        if metric == self.plain.metric:
            return self.plain.scaling
        return chosen_settings(metric, None, None, False, False).scaling


@dataclass(frozen=True, eq=False)
class InUse:
    """The table and its model, as the workspace has them. It lasts for one run of a page."""

    source: Source
    contents: Contents

    @property
    def choices(self) -> Choices:
        """Those about this table. The settings and k are general, and go with the visitor to the next one."""
        return self.source.choices

    @lazy
    def defaults(self) -> Defaults:
        if opened := self.contents.opened:
            return Defaults(opened.tuned_from or replace(opened.settings, recipe=None), opened.k, opened.seed)
        return Defaults(k=min(_K_OF_EXAMPLE.get(self.source.example, DEFAULT_K), limits.K.value))

    @lazy
    def plain(self) -> Settings:
        """The settings that are set by hand, and that tuning starts from."""
        choices, default = workspace().choices, self.defaults.plain
        metric = choices.one_of("metric", ALLOWED["metric"], default.metric)
        return Settings(
            metric,
            choices.one_of("weights", WEIGHTS, default.weights),
            choices.one_of("scaling", SCALINGS, self.defaults.scaling(metric)),
            choices.flag("clip", default.clip),
            choices.flag("balanced", default.balanced) and self.contents.dataset.classes is not None,
        )

    @lazy
    def tuned(self) -> Tuned | None:
        opened = self.contents.opened
        if opened and opened.settings.recipe and not self.choices.texts("tuned"):
            return Tuned(opened.settings)
        return read_tuned(self.choices.text("tuned"), self.plain, self.contents.dataset)

    @property
    def settings(self) -> Settings:
        return self.tuned.settings if self.tuned else self.plain

    @property
    def k_choice(self) -> tuple[Choices, str, int]:
        """Where k is kept, its key and its default."""
        if self.tuned and self.tuned.k:
            return self.choices, "tuned_k", self.tuned.k
        return workspace().choices, "k", self.defaults.k

    @property
    def k(self) -> int:
        choices, key, default = self.k_choice
        return choices.number(key, 1, limits.K.value, default)

    @property
    def seed(self) -> int:
        return workspace().choices.number("held_seed", 0, MOST_SEED, self.defaults.seed)

    @lazy
    def decision(self) -> Decision | None:
        """Its class is named as the file writes it. With costs it has no threshold: fitting sets that."""
        choices, opened = self.choices, self.contents.opened
        if opened and opened.decision and not choices.texts("positive"):
            return _as_asked(opened.decision)
        positive = choices.one_of("positive", self.contents.dataset.classes or (), None)
        if positive is None:
            return None
        threshold = choices.number("threshold", 0.0, 1.0, None)
        return Decision(positive, threshold, self.costs if threshold is None else None)

    @lazy
    def costs(self) -> tuple[float, float] | None:
        """Of a miss and of a false alarm. Beside a threshold that was set by hand, they only price it."""
        opened = self.contents.opened
        if opened and opened.decision and not self.choices.texts("positive"):
            return opened.decision.costs
        try:
            miss, false_alarm = map(float, self.choices.texts("costs"))
            return Decision("", costs=(miss, false_alarm)).costs
        except (ValueError, InputError):
            return None

    @property
    def shown_decision(self) -> Decision | None:
        return self.decision and renamed(self.decision, self.contents.dataset, self.contents.shown)

    def decide(self, decision: Decision | None) -> None:
        """For a callback."""
        self.choices.clear("threshold", "costs")
        self.choices.set("positive", decision.positive if decision else "" if self.contents.opened else None)
        if decision:
            self.choices.set(
                *(("costs", decision.costs) if decision.costs else ("threshold", decision.threshold))
            )

    def use(self, tuned: Tuned | None, k: int | None = None) -> None:
        """For a callback: make this the model of every page."""
        untuned = NOT_TUNED if self.contents.opened else None
        self.choices.clear("tuned_k")
        self.choices.set("tuned", spell_tuned(tuned._replace(k=k)) if tuned else untuned)
        if k is not None and not tuned:
            choices = workspace().choices
            choices.set("k", k, self.defaults.k)
            if k > choices.number("max_k", 2, limits.K.value, KS_PER_SEARCH):
                choices.set("max_k", k)

    # Fitting

    @lazy
    def fit(self) -> Model:
        """Of all the rows, before k and the decision are set."""
        contents, settings = self.contents, self.settings

        def compute() -> Model:
            with progress_bar("Preparing the search, which the very first time is compiled…") as progress:
                if settings == (contents.opened.settings if contents.opened else Settings()):
                    return contents.first_fit()
                labels = contents.opened.labels if contents.opened else ()
                state: dict[str, Any] = {"schema": contents.schema, "real_names": True, "labels": labels}
                return Model.fit(contents.dataset, settings, progress=progress, **state)

        return remember("table.fit", (contents.dataset, settings), compute)

    def _as_chosen(self, fit: Model) -> Model:
        k, started_from = lowered_k(self.k, len(fit.training))[0], self.plain if self.tuned else None
        return replace(
            fit, k=k, decision=self.decision, seed=self.seed, tuned_from=started_from, margins=None
        )

    def _is_as_saved(self, fit: Model) -> bool:
        saved = (fit.k, fit.seed, _as_asked(fit.decision))
        return fit is self.contents.opened and saved == (self.k, self.seed, self.decision)

    def ready(self, fit: Model, slot: str) -> Model:
        """A fit at the chosen k, with its threshold or its margins. Moving k or the costs refits nothing."""
        if self._is_as_saved(fit):
            return fit
        model, held = self._as_chosen(fit), None
        if needs_held_out(model):
            ks, positive = searched_ks(model.k), model.decision and model.decision.positive
            with progress_bar("Answering held-out training rows…") as progress:
                key = (fit, ks, positive, model.seed)
                held = remember(f"table.{slot}.held", key, lambda: held_out(model, ks, progress))
        return adjusted(model, model.k, held)

    @lazy
    def model(self) -> Model:
        return self.ready(self.fit, "all")

    def model_file(self) -> Callable[[], bytes]:
        """For a download, which runs later and cannot read the workspace."""
        if self._is_as_saved(self.fit):
            return self.fit.to_bytes
        model = self._as_chosen(self.fit)
        return lambda: adjusted(model, model.k).to_bytes()
