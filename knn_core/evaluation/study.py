"""What a sweep is asked to do, and all that the page, the command and a script show of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from knn_core.errors import InputError
from knn_core.evaluation.curve import Contest, Curve
from knn_core.evaluation.metrics import SCORERS, Results
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.sweep import Sweep
from knn_core.evaluation.verdict import Verdict
from knn_core.evaluation.wording import CHOICE_NAMES, describe_decision
from knn_core.settings import CHOICES, Decision, Settings
from knn_core.wording import count_of


@dataclass(frozen=True)
class Job:
    ks: Sequence[int] = range(1, 21)
    plan: Plan = field(default_factory=Plan)
    settings: Settings = field(default_factory=Settings)
    score: str | None = None  # one of `settings.SCORES`; by default the cost, the error rate or the RMSE
    compare: tuple[str, ...] = ()  # of "metric", "weights" and "scaling": add a curve for each other choice
    tune: bool = False  # tune anew in each split, starting from `settings`
    decision: Decision | None = None
    baselines: bool = False  # test other kinds of model on the same splits

    def __post_init__(self) -> None:
        if self.settings.recipe is not None:
            raise InputError("Tuned settings have seen the test rows, so give plain settings and tune=True.")

    def variants(self) -> Iterator[tuple[str, Settings]]:
        """The name and the settings of each curve to compare."""
        for name in dict.fromkeys(self.compare):
            if name not in CHOICES:
                raise InputError(f"Only {', '.join(CHOICES)} can be compared, not {name!r}.")
            for choice in CHOICES[name]:
                change: dict[str, Any] = {name: choice}
                if choice != getattr(self.settings, name):
                    yield CHOICE_NAMES[choice], replace(self.settings, **change)


class Overlay(NamedTuple):
    name: str
    values: np.ndarray  # the score at each k
    errors: list[int] | None


@dataclass(frozen=True, eq=False)
class Study:
    job: Job
    plan: Plan  # as carried out
    sweep: Sweep
    curve: Curve
    k: int  # the one to use: the best on the curve, or tuning's
    results: Results  # at that k; with tuning, at each split's own
    decision: Decision | None  # with the threshold to use at that k
    training: np.ndarray  # the score at each k on rows that the model was trained on
    overlays: tuple[Overlay, ...]
    verdict: Verdict | None
    baselines: dict[str, Contest]  # each against kNN
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def sentences(self) -> tuple[str, ...]:
        """The first names the k to use."""
        return (*self.choice_of_k, *self.curve.doubt, *self._deciding(), *self._against_baselines())

    @property
    def choice_of_k(self) -> tuple[str, ...]:
        return (self.verdict or self.curve).sentences

    @property
    def conclusion(self) -> tuple[str, ...]:
        """For a hurried reader: what is predicted, how well, against what, and when it is called."""
        dataset, results, scorer = self.sweep.dataset, self.results, self.curve.scorer
        what = "reads handwritten characters" if dataset.holds_bitmaps else f"predicts {dataset.target_name}"
        told = [f"The model {what} from the {count_of(self.k, 'most similar example')}."]
        tested = f"In {count_of(results.tested, 'test')} on {self._tested_rows},"
        if dataset.classes is None:
            ours, blind = (results.text("mae", blind) for blind in (False, True))
            told.append(
                f"{tested} it was off by {ours} on average; always guessing the mean is off by {blind}."
            )
        else:
            ours, blind = (
                SCORERS["error"].text(1 - results.value("error", blind)) for blind in (False, True)
            )
            told.append(
                f"{tested} {ours} of its answers were right; always giving the commonest gets {blind}."
            )
        if scorer.meaning:
            ours, blind = results.text(self.job.score), scorer.text(self.curve.baseline)
            told.append(f"Its {scorer.name} ({scorer.meaning}) is {ours}, against {blind} for guessing.")
        return (*told, *self._deciding(), *self._against_baselines())

    @property
    def _tested_rows(self) -> str:
        dataset, is_split = self.sweep.dataset, self.plan.kind != "file"
        if is_split and dataset.times is not None:
            return "later rows than it had learned from"
        return (
            f"{'groups' if is_split and dataset.groups is not None else 'rows'} that it had not learned from"
        )

    @property
    def standings(self) -> list[tuple[str, float]]:
        """kNN, the baselines and blind guessing with their scores, the best first."""
        scores = {"kNN": self.results.value(self.job.score)} | {
            name: rival.first for name, rival in self.baselines.items()
        }
        scores["blind guessing"] = self.curve.baseline
        return sorted(scores.items(), key=lambda item: self.curve.scorer.sign * item[1])

    def _deciding(self) -> tuple[str, ...]:
        if not self.decision:
            return ()
        caught = self.results.caught
        if self.verdict or self.decision.costs:  # the tested models were not this very one
            caught = f"Chosen in this way in each split, {caught[0].lower()}{caught[1:]}"
        told = describe_decision(self.decision), caught
        repeats = round(self.sweep.tested / len(self.sweep.dataset))
        return (
            told
            if repeats < 2
            else (*told, f"These counts hold each row {repeats} times, once for each repeat.")
        )

    def _against_baselines(self) -> Iterator[str]:
        if not self.baselines:
            return
        scorer = self.curve.scorer
        name, best = min(self.baselines.items(), key=lambda item: scorer.sign * item[1].first)
        figures = f"{scorer.name} {scorer.text(best.first)} against kNN's {scorer.text(best.second)}"
        if best.first_is_better:
            yield f"The {name} wins, {'clearly' if best.clear else 'though within noise'}: {figures}."
        else:
            lead = "clearly behind" if best.clear else "too close to call"
            yield f"No baseline beats kNN. The best, the {name}, is {lead}: {figures}."

    @property
    def tested_by(self) -> str:
        return self.plan.describe(self.sweep.dataset)

    def confusion(self, k: int) -> tuple[list[str], list[list[int]]]:
        """The commonest classes, and their answers counted by [true][predicted]."""
        results = self.sweep.results(k)
        shown, counts = results.confusion()
        return [results.classes[code] for code in shown], counts.tolist()

    def heaviest_features(self, most: int) -> list[tuple[str, float]]:
        """Names and weights, heaviest first; none unless tuning chose a learned distance."""
        if self.verdict is None or not self.verdict.chosen.settings.learns:
            return []
        weighted = zip(self.sweep.dataset.columns, self.verdict.feature_weights.tolist(), strict=True)
        return sorted(weighted, key=lambda feature: -feature[1])[:most]

    def columns(self) -> dict[str, list[Any]]:
        """The figures, with a row for each k."""
        curve, mark = self.curve, "chosen" if self.verdict else "best"
        counts = {} if self.sweep.errors is None else {"errors": self.sweep.errors}
        return {
            "k": curve.ks,
            **counts,
            curve.scorer.name: curve.values.tolist(),
            "band from": curve.low.tolist(),
            "band to": curve.high.tolist(),
            "on training rows": self.training.tolist(),
            **{overlay.name: overlay.values.tolist() for overlay in self.overlays},
            "verdict": [mark if k == self.k else "as good" * (k in curve.as_good) for k in curve.ks],
        }

    def text_columns(self) -> dict[str, list[str]]:
        """The same, rounded for reading."""
        return {
            name: self.curve.scorer.texts(cells) if isinstance(cells[0], float) else list(map(str, cells))
            for name, cells in self.columns().items()
        }
