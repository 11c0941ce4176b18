"""All that the k-sweep page, the `sweep` command and an exported script show, put together once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.baselines import baselines_for, most_rows, try_baseline
from knn_core.evaluation.curve import Contest, Curve, contest
from knn_core.evaluation.diagnostics import notes_for, stricter_split_warnings, warnings_for
from knn_core.evaluation.fitting import fit_model
from knn_core.evaluation.metrics import SCORERS, Results, scorer_for
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.sweep import Sweep, check_size, checked_ks, sweep, training_sweep
from knn_core.evaluation.tuning import Tuning
from knn_core.evaluation.verdict import Verdict, fair_plan, training_rows, tune_each_split, tune_once
from knn_core.evaluation.wording import CHOICE_NAMES, describe_decision
from knn_core.features import fit_features
from knn_core.model.decisions import checked_decision, renamed
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import CHOICES, Decision, Settings
from knn_core.tables import Table
from knn_core.wording import count_of

# Called with a slot, a key and a computation. It may return the slot's last result if the key is unchanged.
Remember = Callable[[str, object, Callable[[], Any]], Any]
# Shares of the progress bar, in sweeps of one split.
TUNING_WORK, BASELINE_WORK = 10, 3


def _compute(slot: str, key: object, compute: Callable[[], Any]) -> Any:
    return compute()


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
        tested = f"In {results.tested:,} tests on rows that it had not learned from,"
        if dataset.classes is None:
            ours, blind = (results.text("mae", blind) for blind in (False, True))
            told.append(
                f"{tested} it was off by {ours} on average, where always guessing the mean is off by {blind}."
            )
        else:
            ours, blind = (
                SCORERS["error"].text(1 - results.value("error", blind)) for blind in (False, True)
            )
            told.append(
                f"{tested} {ours} of its answers were right, where always giving the commonest gets {blind}."
            )
        if scorer is not SCORERS["error"] and scorer is not SCORERS["mae"]:
            figure = results.text(self.job.score)
            told.append(
                f"Its {scorer.name} is {figure}, against {scorer.text(self.curve.baseline)} for guessing."
            )
        return (*told, *self._deciding(), *self._against_baselines())

    @property
    def standings(self) -> list[tuple[str, float]]:
        """kNN, the baselines and blind guessing with their scores, the best first."""
        scores = {"kNN": self.results.value(self.job.score)} | {
            name: rival.first for name, rival in self.baselines.items()
        }
        scores["blind guessing"] = self.curve.baseline
        return sorted(scores.items(), key=lambda item: self.curve.scorer.sign * item[1])

    def _deciding(self) -> tuple[str, ...]:
        return (describe_decision(self.decision), self.results.caught) if self.decision else ()

    def _against_baselines(self) -> Iterator[str]:
        if not self.baselines:
            return
        scorer = self.curve.scorer
        name, best = min(self.baselines.items(), key=lambda item: scorer.sign * item[1].first)
        figures = f"{scorer.name} {scorer.text(best.first)} against kNN's {scorer.text(best.second)}"
        if best.first_is_better:
            size = "clearly" if best.clear else "though within noise"
            yield f"The {name} wins, {size}: {figures}."
        else:
            size = "clearly" if best.clear else "though the nearest is within noise"
            yield f"No baseline beats kNN, {size}. The best is the {name}, with {figures}."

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


def _joined(training: Dataset, test: Dataset) -> Dataset:
    """The training rows, then the test rows whose answer is known."""
    known = test.take(np.flatnonzero(test.answered))
    if not len(known):
        raise InputError(
            f"The test file has no answers in a column {training.target_name!r} to test against."
        )

    def both(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
        return (
            None
            if first is None
            else np.concatenate([first, np.zeros(len(known), first.dtype) if second is None else second])
        )

    groups, times = training.groups, training.times
    return replace(
        training,
        lines=both(training.lines, known.lines),
        ids={
            name: _both_texts(texts, known.ids.get(name), len(known)) for name, texts in training.ids.items()
        },
        # Only tuning needs these, on training rows. Each test row stands for itself.
        groups=None
        if groups is None
        else both(groups, np.arange(len(known), dtype=np.int32) + groups.max() + 1),
        times=None if times is None else both(times, np.full(len(known), times.max())),
        values=np.concatenate([training.values, known.values]),
        target=np.concatenate([training.target, known.target]),
        classes=training.classes and training.classes + (test.classes or ())[len(training.classes) :],
        categories=test.categories,
    )


def _both_texts(first: Any, second: Any, rows: int) -> pa.ChunkedArray:
    parts = first, pa.repeat("", rows) if second is None else second
    return pa.chunked_array(
        [
            chunk.cast(pa.string())
            for part in parts
            for chunk in pa.chunked_array(getattr(part, "chunks", [part])).chunks
        ]
    )


def _prepared(
    dataset: Dataset, job: Job, test: Dataset | None, table: Table | None, remember: Remember
) -> tuple[Dataset, Plan, Decision | None, tuple[str, ...]]:
    """The rows, the plan and the decision as they are carried out, and notes on what changed."""
    plan, notes = fair_plan(job.plan) if job.tune or job.baselines else (job.plan, ())
    if plan.kind == "loo" and (dataset.groups is not None or dataset.times is not None):
        plan, notes = (
            Plan(seed=plan.seed),
            ("Rows of a group or a period cannot be left out one by one, so they are tested in folds.",),
        )
    written = table.dataset if table else dataset
    decision = checked_decision(job.decision, written, table.schema if table else None, job.score)
    decision = decision and renamed(decision, written, dataset)
    scorer_for(dataset, job.score, decision)  # refuses a score that does not apply, before the work
    if test is not None:
        plan = Plan("file", seed=plan.seed, file_rows=int(test.answered.sum()))
        dataset = remember("joined", (dataset, test), partial(_joined, dataset, test))
    elif plan.kind == "file":
        raise InputError("Testing on a separate file needs that file.")
    return dataset, plan, decision, notes


def _tuning_score(job: Job) -> str | None:
    """Tuning ranks alike for the other scores, so a change among them needs no new search."""
    return job.score if job.score in ("auc", "cost") else None


def chosen_tuning(
    dataset: Dataset,
    job: Job,
    test: Dataset | None = None,
    progress: Progress = no_progress,
    remember: Remember = _compute,
    table: Table | None = None,
) -> Tuning:
    """The model that `run_study` will recommend, to show before it has repeated the search in each split."""
    key = (*_prepared(dataset, job, test, table, remember)[:3], job.settings, _tuning_score(job))
    return remember("tuning", key, lambda: tune_once(*key, progress))


def run_study(
    dataset: Dataset,
    job: Job,
    test: Dataset | None = None,
    progress: Progress = no_progress,
    remember: Remember = _compute,
    table: Table | None = None,
) -> Study:
    """`test`, coded like `dataset`, takes the place of the plan's splits.

    With the `table` that the dataset is of, columns that look like a subject or a time are tried as such.
    """
    dataset, plan, decision, notes = _prepared(dataset, job, test, table, remember)
    scorer, ks, variants = scorer_for(dataset, job.score, decision), checked_ks(job.ks), list(job.variants())
    check_size(dataset, plan.tested(len(dataset)), len(ks) * (1 + len(variants)), decision)
    count, rivals = plan.count(dataset), baselines_for(dataset) if job.baselines else ()
    repeats_tuning = job.tune and plan.kind == "folds"
    work = 1 + len(variants) + TUNING_WORK * repeats_tuning + BASELINE_WORK * len(rivals)
    done, whole = 0, count * work + TUNING_WORK * job.tune + 1

    def step(slot: str, size: int, compute: Callable[..., Any], *arguments: object) -> Any:
        nonlocal done
        start, done = done, done + size
        key = (dataset, plan, decision, *arguments)
        return remember(
            slot, key, lambda: compute(*key, lambda share: progress((start + share * size) / whole))
        )

    verdict, settings = None, job.settings
    if job.tune:
        chosen = step("tuning", TUNING_WORK, tune_once, job.settings, _tuning_score(job))
        each = [chosen]
        if repeats_tuning:
            each = step("tunings", TUNING_WORK * count, tune_each_split, job.settings, _tuning_score(job))
        ks, settings = sorted({*ks, chosen.k}), chosen.settings
        tuned_ks, plain_ks = [tuning.k for tuning in each], [tuning.plain_k for tuning in each]
        tuned = step("tuned", count, _sweep, [tuning.settings for tuning in each], sorted({*ks, *tuned_ks}))
        plain = step("plain", count, _sweep, job.settings, sorted({*ks, *plain_ks}))
        weights = remember(
            "weights", (dataset, plan, settings), lambda: _weights(training_rows(dataset, plan), settings)
        )
        after = tuned.at_own_k(tuned_ks)
        verdict = Verdict(
            chosen, weights, scorer, after, contest(scorer, after, plain.at_own_k(plain_ks), tuned.noise)
        )
        main, sweeps = (
            remember("main", (tuned, ks), lambda: tuned.only(ks)),
            [remember("before", (plain, ks), lambda: plain.only(ks))],
        )
        first = each[0].settings
    else:
        main, sweeps, first = step("plain", count, _sweep, job.settings, ks), [], job.settings
    sweeps += [step(name, count, _sweep, other, ks) for name, other in variants[job.tune :]]
    on_training = step("training", 1, training_sweep, first, main.ks)

    curve = remember("curve", (main, job.score), lambda: main.curve(job.score))
    k = min(verdict.chosen.k, main.ks[-1]) if verdict else curve.best_k
    ours = verdict.results if verdict else main.results(k)
    tried = {name: step(name, BASELINE_WORK * count, try_baseline, name, job.settings) for name in rivals}
    if rivals and len(dataset) > most_rows(dataset):
        notes += (f"The baselines learn from up to {most_rows(dataset):,} of each split's training rows.",)
    warnings = remember("warnings", (dataset, plan), lambda: warnings_for(dataset, plan))
    if table is not None and plan.kind != "file":
        given = (table, job.settings, job.score, decision and renamed(decision, dataset, table.dataset))
        warnings += remember(
            "stricter", given, lambda: stricter_split_warnings(*given, lambda share: progress(1.0))
        )
    if decision and decision.costs:
        fit = partial(fit_model, settings=settings, k=k, decision=decision, seed=plan.seed)
        decision = remember(
            "threshold",
            (dataset, plan, settings, k, decision),
            lambda: fit(training_rows(dataset, plan)).decision,
        )
    return Study(
        job,
        plan,
        main,
        curve,
        k,
        ours,
        decision,
        on_training.values(scorer),
        tuple(
            Overlay(
                name,
                remember(f"{name} values", (other, job.score), partial(other.values, scorer)),
                other.errors,
            )
            for (name, _), other in zip(variants, sweeps, strict=True)
        ),
        verdict,
        {name: contest(scorer, other.results(1), ours, main.noise) for name, other in tried.items()},
        warnings,
        (*notes, *main.notes, *notes_for(dataset, plan)),
    )


def _sweep(
    dataset: Dataset, plan: Plan, decision: Decision | None, settings: Any, ks: list[int], progress: Progress
) -> Sweep:
    return sweep(dataset, plan, settings, ks, progress, decision=decision)


def _weights(training: Dataset, settings: Settings) -> np.ndarray:
    return fit_features(training, settings).column_weights(training)
