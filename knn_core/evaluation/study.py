"""All that the k-sweep page, the `sweep` command and an exported script show, put together once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.checks import notes_for, warnings_for
from knn_core.evaluation.curve import Curve
from knn_core.evaluation.measures import measure_for
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.sweep import Sweep, check_size, checked_ks, sweep, training_sweep
from knn_core.evaluation.tuning import tuning_seconds
from knn_core.evaluation.verdict import Verdict, fair_plan, try_tuning, verdict_on
from knn_core.evaluation.wording import CHOICE_NAMES
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.search import estimated_seconds
from knn_core.settings import CHOICES, Settings
from knn_core.waiting import wait_warning

# Called with a slot, a key and a computation. It may return the slot's last result if the key is unchanged.
Remember = Callable[[str, object, Callable[[], Any]], Any]


@dataclass(frozen=True)
class Job:
    ks: Sequence[int] = range(1, 21)
    plan: Plan = field(default_factory=Plan)
    settings: Settings = field(default_factory=Settings)
    score: str | None = None  # one of `settings.SCORES`; by default error rate or RMSE
    compare: tuple[str, ...] = ()  # of "metric", "weights" and "scaling": add a curve for each other choice
    tune: bool = False  # tune anew in each split, starting from `settings`

    def __post_init__(self) -> None:
        if self.settings.recipe is not None:
            raise InputError("Tuned settings have seen the test rows, so give plain settings and tune=True.")

    def variants(self) -> Iterator[tuple[str, Settings]]:
        """The name and the settings of each further curve."""
        if self.tune:
            yield "before tuning", self.settings
        for name in dict.fromkeys(self.compare):
            if name not in CHOICES:
                raise InputError(f"Only {', '.join(CHOICES)} can be compared, not {name!r}.")
            for choice in CHOICES[name]:
                change: dict[str, Any] = {name: choice}
                if choice != getattr(self.settings, name):
                    yield CHOICE_NAMES[choice], replace(self.settings, **change)

    def warning(self, dataset: Dataset, test: Dataset | None = None) -> str | None:
        """A sentence if `run_study` would take minutes."""
        plan = fair_plan(self.plan)[0] if self.tune else self.plan
        rows, columns = dataset.values.shape
        count, binary = plan.count(rows), dataset.values.dtype == np.uint8 and self.settings.scaling == "none"
        queries = (plan.tested(rows) if test is None else len(test)) // count
        each = [self.settings] * (1 + 2 * self.tune) + [settings for _, settings in self.variants()]
        searches = (estimated_seconds(rows, columns, queries, s.metric, binary, max(self.ks)) for s in each)
        tuning = self.tune * (count + 1) * tuning_seconds(rows, columns)
        return wait_warning("This sweep", count * sum(searches) + tuning)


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
    training: np.ndarray  # the score at each k on rows that the model was trained on
    overlays: tuple[Overlay, ...]
    verdict: Verdict | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def sentences(self) -> tuple[str, ...]:
        """The first names the k to use."""
        return self.verdict.sentences if self.verdict else self.curve.sentences

    def confusion(self, k: int) -> tuple[list[str], list[list[int]]]:
        """The commonest classes, and their answers counted by [true][predicted]."""
        scores = self.sweep.class_scores(k)
        shown, counts = scores.confusion()
        return [scores.classes[code] for code in shown], counts.tolist()

    def heaviest_features(self, most: int) -> list[tuple[str, float]]:
        """Names and weights, heaviest first; none unless tuning chose a learned distance."""
        if self.verdict is None or not self.verdict.chosen.settings.learns:
            return []
        weighted = zip(self.sweep.dataset.columns, self.verdict.feature_weights.tolist(), strict=True)
        return sorted(weighted, key=lambda feature: -feature[1])[:most]

    def columns(self) -> dict[str, list[Any]]:
        """The figures, with a row for each k."""
        curve = self.curve
        counts = {} if self.sweep.errors is None else {"errors": self.sweep.errors}
        return {
            "k": curve.ks,
            **counts,
            curve.measure.name: curve.values.tolist(),
            "band from": curve.low.tolist(),
            "band to": curve.high.tolist(),
            "on training rows": self.training.tolist(),
            **{overlay.name: overlay.values.tolist() for overlay in self.overlays},
            "verdict": ["best" if k == curve.best_k else "as good" * (k in curve.as_good) for k in curve.ks],
        }

    def text_columns(self) -> dict[str, list[str]]:
        """The same, rounded for reading."""
        return {
            name: [self.curve.measure.text(cell) if isinstance(cell, float) else str(cell) for cell in cells]
            for name, cells in self.columns().items()
        }


def _joined(training: Dataset, test: Dataset) -> Dataset:
    """The training rows, then the test rows whose answer is known."""
    known = test.take(np.flatnonzero(test.answered))
    if not len(known):
        raise InputError(
            f"The test file has no answers in a column {training.target_name!r} to test against."
        )
    return replace(
        training,
        values=np.concatenate([training.values, known.values]),
        target=np.concatenate([training.target, known.target]),
        classes=training.classes and training.classes + (test.classes or ())[len(training.classes) :],
        categories=test.categories,
    )


def run_study(
    dataset: Dataset,
    job: Job,
    test: Dataset | None = None,
    progress: Progress = no_progress,
    remember: Remember = lambda slot, key, compute: compute(),
) -> Study:
    """`test`, coded like `dataset`, takes the place of the plan's splits."""
    measure, ks = measure_for(dataset.task, job.score), checked_ks(job.ks)
    plan, plan_notes = fair_plan(job.plan) if job.tune else (job.plan, ())
    if test is not None:
        plan = Plan("file", seed=plan.seed, file_rows=int(test.answered.sum()))
        dataset = remember("joined", (dataset, test), partial(_joined, dataset, test))
    elif plan.kind == "file":
        raise InputError("Testing on a separate file needs that file.")
    variants = list(job.variants())
    check_size(dataset, plan.tested(len(dataset)), len(ks) * (1 + len(variants)))

    # A step's share of the progress bar, in splits. Tuning a split takes far longer than sweeping it.
    count = plan.count(len(dataset))
    done, whole = 0, count * (1 + len(variants) + 10 * job.tune) + 1

    def step(slot: str, size: int, work: Callable[..., Any], *arguments: object) -> Any:
        nonlocal done
        start, done = done, done + size
        key = (dataset, plan, *arguments)
        return remember(slot, key, lambda: work(*key, lambda share: progress((start + share * size) / whole)))

    trial = step("trial", 10 * count, try_tuning, job.settings) if job.tune else None
    slots = ["tuned" if trial else "plain", *("plain" if s == job.settings else name for name, s in variants)]
    each = [trial.by_split if trial else job.settings, *(settings for _, settings in variants)]
    main, *others = (step(slot, count, sweep, s, ks) for slot, s in zip(slots, each, strict=True))
    first = trial.by_split[0] if trial else job.settings
    on_training = step(f"{slots[0]} training", 1, training_sweep, first, main.ks)

    def overlay(name: str, other: Sweep) -> Overlay:
        return Overlay(
            name, remember(f"{name} values", (other, measure), lambda: other.values(measure)), other.errors
        )

    return Study(
        job,
        plan,
        main,
        remember("curve", (main, measure), lambda: main.curve(job.score)),
        on_training.values(measure),
        tuple(overlay(name, other) for (name, _), other in zip(variants, others, strict=True)),
        trial and verdict_on(trial, measure),
        remember("warnings", (dataset, plan), lambda: warnings_for(dataset, plan)),
        (*plan_notes, *main.notes, *notes_for(dataset, plan)),
    )
