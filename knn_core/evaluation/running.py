"""Carrying out a study step by step, so that a page can keep each step whose inputs have not changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.baselines import baselines_for, most_rows, try_baseline
from knn_core.evaluation.curve import Contest, Curve, Noise, contest, judge
from knn_core.evaluation.diagnostics import notes_for, stricter_split_warnings, warnings_for
from knn_core.evaluation.fitting import fit_model
from knn_core.evaluation.metrics import Results, scorer_for
from knn_core.evaluation.splits import Plan, splits, with_test_rows
from knn_core.evaluation.study import Job, Overlay, Study
from knn_core.evaluation.sweep import Sweep, check_size, checked_ks, sweep, training_sweep
from knn_core.evaluation.tuning import Tuning, tune
from knn_core.evaluation.verdict import Verdict, fair_plan
from knn_core.features import fit_features
from knn_core.model.decisions import checked_decision, renamed
from knn_core.runtime.caching import lazy
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import Decision, Settings
from knn_core.tables import Table

# Called with a slot, a key and a computation. It may return the slot's last result if the key is unchanged.
Remember = Callable[[str, object, Callable[[], Any]], Any]
# Shares of the progress bar, in sweeps of one split.
TUNING_WORK, BASELINE_WORK = 10, 3


def _compute(slot: str, key: object, compute: Callable[[], Any]) -> Any:
    return compute()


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
    return _Run(dataset, job, test, progress, remember, table).study()


def chosen_tuning(
    dataset: Dataset,
    job: Job,
    test: Dataset | None = None,
    progress: Progress = no_progress,
    remember: Remember = _compute,
    table: Table | None = None,
) -> Tuning:
    """The model that `run_study` will recommend, to show before it has repeated the search in each split."""
    run = _Run(dataset, job, test, progress, remember, table)
    run.whole_work = TUNING_WORK
    return run.chosen


class _Run:
    def __init__(
        self,
        dataset: Dataset,
        job: Job,
        test: Dataset | None,
        progress: Progress,
        remember: Remember,
        table: Table | None,
    ) -> None:
        self.job, self.progress, self.remember, self.table = job, progress, remember, table
        written = table.dataset if table else dataset
        decision = checked_decision(job.decision, written, table.schema if table else None, job.score)
        self.decision = decision and renamed(decision, written, dataset)
        self.scorer, self.ks = scorer_for(dataset, job.score, self.decision), checked_ks(job.ks)

        # Leaving one out fits only once, so a threshold from costs would have seen every tested row.
        needs_refits = job.tune or job.baselines or (job.plan.kind == "loo" and decision and decision.costs)
        self.plan, self.notes = fair_plan(job.plan) if needs_refits else (job.plan, ())
        if test is not None:
            self.plan = Plan("file", seed=job.plan.seed, file_rows=int(test.answered.sum()))
            dataset = remember("joined", (dataset, test), partial(with_test_rows, dataset, test))
        elif self.plan.kind == "file":
            raise InputError("Testing on a separate file needs that file.")
        elif self.plan.kind == "loo" and (dataset.groups is not None or dataset.times is not None):
            self.plan = Plan(seed=job.plan.seed)
            self.notes = ("A group or a period cannot be left out row by row, so it is tested in folds.",)
        self.dataset, self.count = dataset, self.plan.count(dataset)

        self.variants, self.rivals = dict(job.variants()), baselines_for(dataset) if job.baselines else ()
        curves = 1 + job.tune + len(self.variants)
        check_size(dataset, self.plan.tested(len(dataset)), len(self.ks) * curves, self.decision)
        tunings = job.tune * (1 + self.count * (self.plan.kind == "folds"))
        self.whole_work = self.count * (curves + BASELINE_WORK * len(self.rivals)) + TUNING_WORK * tunings + 1
        self._work_done = 0

    def _step(self, slot: str, key: object, compute: Callable[[Progress], Any], work: int = 0) -> Any:
        start, self._work_done = self._work_done, self._work_done + work

        def report(share: float) -> None:
            self.progress((start + share * work) / self.whole_work)

        return self.remember(slot, (self.dataset, self.plan, self.decision, key), lambda: compute(report))

    def _sweep(self, slot: str, settings: Settings | list[Settings], ks: list[int]) -> Sweep:
        compute = partial(sweep, self.dataset, self.plan, settings, ks, decision=self.decision)
        return self._step(slot, (settings, ks), compute, self.count)

    @lazy
    def _training_rows(self) -> Dataset:
        """Those to choose the model on: all, unless the plan sets some aside for good."""
        if self.plan.kind in ("folds", "loo"):
            return self.dataset
        return self.dataset.take(next(splits(self.dataset, self.plan)).train)

    @property
    def _tuning_score(self) -> str | None:
        """Tuning ranks alike for the other scores, so a change among them needs no new search."""
        has_costs = self.decision and self.decision.costs  # which then rank, unless another score is named
        return self.job.score if has_costs or self.job.score == "auc" else None

    def _tune(self, training: Dataset, progress: Progress) -> Tuning:
        return tune(training, self.job.settings, self.plan.seed, progress, self._tuning_score, self.decision)

    def _tune_each_split(self, progress: Progress) -> list[Tuning]:
        return [
            self._tune(self.dataset.take(split.train), part_of(progress, number, self.count))
            for number, split in enumerate(splits(self.dataset, self.plan))
        ]

    @lazy
    def chosen(self) -> Tuning:
        key = self.job.settings, self._tuning_score
        return self._step("tuning", key, lambda report: self._tune(self._training_rows, report), TUNING_WORK)

    @lazy
    def _tunings(self) -> list[Tuning]:
        """One for each split."""
        chosen, key = self.chosen, (self.job.settings, self._tuning_score)
        if self.plan.kind != "folds":
            return [chosen]
        return self._step("tunings", key, self._tune_each_split, TUNING_WORK * self.count)

    def _tuned(self) -> tuple[Sweep, Sweep, Verdict]:
        """The curves after and before tuning, and how they compare at each split's own k."""
        ks, settings = sorted({*self.ks, self.chosen.k}), self.chosen.settings
        tuned_ks, plain_ks = [each.k for each in self._tunings], [each.plain_k for each in self._tunings]
        tuned = self._sweep("tuned", [each.settings for each in self._tunings], sorted({*ks, *tuned_ks}))
        plain = self._sweep("plain", self.job.settings, sorted({*ks, *plain_ks}))

        def weigh(report: Progress) -> np.ndarray:
            return fit_features(self._training_rows, settings, report).column_weights(self._training_rows)

        after, weights = tuned.at_own_k(tuned_ks), self._step("weights", settings, weigh)
        gain = contest(self.scorer, after, plain.at_own_k(plain_ks), tuned.noise)
        main, before = self.remember("curves", (tuned, plain, ks), lambda: (tuned.only(ks), plain.only(ks)))
        return main, before, Verdict(self.chosen, weights, self.scorer, after, gain)

    def _overlay(self, name: str, other: Sweep) -> Overlay:
        values = self.remember(f"{name} values", (other, self.job.score), lambda: other.values(self.scorer))
        return Overlay(name, values, other.errors)

    def _baseline(self, name: str, ours: Results, noise: Noise) -> Contest:
        compute = partial(try_baseline, self.dataset, self.plan, self.decision, name, self.job.settings)
        theirs = self._step(name, self.job.settings.balanced, compute, BASELINE_WORK * self.count)
        return contest(self.scorer, theirs.results(1), ours, noise)

    def _warnings(self) -> tuple[str, ...]:
        dataset, plan, table = self.dataset, self.plan, self.table
        warnings = self.remember("warnings", (dataset, plan), lambda: warnings_for(dataset, plan))
        if table is None or plan.kind == "file":
            return warnings
        decision = self.decision and renamed(self.decision, dataset, table.dataset)
        given = table, self.job.settings, self.job.score, decision
        return warnings + self.remember(
            "stricter", given, lambda: stricter_split_warnings(*given, lambda share: self.progress(1.0))
        )

    def _with_threshold(self, settings: Settings, k: int) -> Decision | None:
        if not (self.decision and self.decision.costs):
            return self.decision

        def choose(report: Progress) -> Decision | None:
            return fit_model(
                self._training_rows, settings, k, decision=self.decision, seed=self.plan.seed, progress=report
            ).decision

        return self._step("threshold", (settings, k), choose)

    def _curve(self, main: Sweep, tuned: Results | None) -> Curve:
        if self.scorer.reads_risk and main.results(main.ks[0]).auc is None:
            raise InputError("AUC needs tested rows both of the class to catch and of others.")
        curve = main.curve(self.job.score)
        if tuned is None or judge(self.scorer, [0], [tuned], main.noise).beats_baseline:
            return curve
        return replace(curve, beats_baseline=False)  # whatever some other k does

    def study(self) -> Study:
        job, dataset, plan = self.job, self.dataset, self.plan
        verdict, others, first = None, {}, job.settings
        if job.tune:
            main, others["before tuning"], verdict = self._tuned()
            first = self._tunings[0].settings
        else:
            main = self._sweep("plain", job.settings, self.ks)
        others |= {name: self._sweep(name, settings, main.ks) for name, settings in self.variants.items()}
        asked_again = partial(training_sweep, dataset, plan, self.decision, first, main.ks)
        on_training = self._step("training", (first, main.ks), asked_again, 1)

        own_k = verdict.results if verdict else None
        curve = self.remember("curve", (main, job.score), lambda: self._curve(main, own_k))
        k = min(verdict.chosen.k, main.ks[-1]) if verdict else curve.best_k
        ours, notes = verdict.results if verdict else main.results(k), self.notes
        if self.rivals and len(dataset) > most_rows(dataset):
            notes += (
                f"The baselines learn from up to {most_rows(dataset):,} of each split's training rows.",
            )
        return Study(
            job=job,
            plan=plan,
            sweep=main,
            curve=curve,
            k=k,
            results=ours,
            training=on_training.values(self.scorer),
            overlays=tuple(self._overlay(name, other) for name, other in others.items()),
            verdict=verdict,
            baselines={name: self._baseline(name, ours, main.noise) for name in self.rivals},
            decision=self._with_threshold(verdict.chosen.settings if verdict else job.settings, k),
            warnings=self._warnings(),
            notes=(*notes, *main.notes, *notes_for(dataset, plan)),
        )
