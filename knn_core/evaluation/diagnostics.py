"""Reasons why a sweep's figures may be too good, or too bad, to be true."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.evaluation.curve import Curve, Z
from knn_core.evaluation.splits import Plan, splits
from knn_core.evaluation.sweep import sweep
from knn_core.features.relevance import telling_scores
from knn_core.row_order import content_order, sample
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import Decision, Settings
from knn_core.tables import Table, interpret, split_candidates
from knn_core.wording import quote

GIVES_AWAY = 0.05  # of blind guessing's loss
FEWEST_ROWS_TO_TELL = 20
TELLING_ROWS = 5_000
SUSPECTS = 5
UNLIKE = 0.25  # how far the test rows' mix of answers may differ from the training rows'
TARGET_BINS = 4
MOST_ROWS_IN_FOLDS = 50_000  # beyond, one hold-out is enough to compare two ways of splitting
KS_TRIED = 20
MUCH_WORSE, CLEARLY = 1.15, 1.64  # as a factor, and in standard errors
LOOKS_LIKE = {"time": ("a time", "the latest fifth of the rows"), "group": ("a subject", "new subjects")}


def warnings_for(dataset: Dataset, plan: Plan) -> tuple[str, ...]:
    return (*sorted_file_warning(dataset, plan), *_giveaway(dataset), *_duplicates(dataset, plan))


def notes_for(dataset: Dataset, plan: Plan) -> Iterator[str]:
    folds = plan.count(dataset) // plan.repeats
    if plan.kind == "folds" and dataset.times is None and folds < plan.folds:
        units = "rows" if dataset.groups is None else "groups"
        yield f"The folds were lowered from {plan.folds} to {folds}, the number of {units}."
    if plan.kind in ("folds", "loo") and dataset.classes is not None:
        lone = [dataset.classes[code] for code in np.flatnonzero(np.bincount(dataset.target) == 1)]
        if lone:
            which = f"The class {lone[0]!r} has" if len(lone) == 1 else f"{len(lone):,} classes have"
            yield f"{which} a single row, which is always wrong when tested: no other row can vote for it."


def sorted_file_warning(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if plan.kind not in ("first", "textbook"):
        return
    groups, split = dataset.target, next(splits(dataset, plan))
    if dataset.classes is None:
        groups = np.searchsorted(np.quantile(groups, np.arange(1, TARGET_BINS) / TARGET_BINS), groups)
    training, test = (np.bincount(groups[rows], minlength=groups.max() + 1) / len(rows) for rows in split)
    kinds = np.count_nonzero(training + test)
    by_chance = np.sqrt((kinds - 1) * (1 / len(split.train) + 1 / len(split.test)))
    in_blocks = np.count_nonzero(np.diff(groups)) < kinds < len(groups) / 2
    if (in_blocks and kinds > 1) or np.abs(training - test).sum() / 2 > max(UNLIKE, 1.5 * by_chance):
        answer = "the target" if dataset.classes is None else "class"
        yield (
            f"The file {'is' if in_blocks else 'seems to be'} sorted by {answer}, so its first rows have "
            "other answers than the rows that the model learns from, and the error is misleading. "
            "Use a shuffled split."
        )


def _left_unexplained(rows: Dataset, column: int) -> float:
    """The loss of leave-one-out kNN on this column alone, as a share of blind guessing's."""
    alone = replace(rows.take_columns([column]), kinds=(), groups=None, times=None)
    results = sweep(alone, Plan("loo"), Settings(), [1]).results(1)
    return results.value() / results.value(blind=True)


def _giveaway(dataset: Dataset) -> Iterator[str]:
    if len(dataset) < FEWEST_ROWS_TO_TELL or len(dataset.columns) < 2:
        return
    rows = sample(dataset, TELLING_ROWS)
    if np.ptp(rows.target) == 0:
        return
    suspects = np.argsort(-telling_scores(rows), kind="stable")[:SUSPECTS].tolist()
    left, column = min((_left_unexplained(rows, column), column) for column in suspects)
    if left <= GIVES_AWAY:
        yield (
            f"The column {dataset.columns[column]!r} gives the target away almost on its own. "
            "If it would not be known when predicting, leave it out: these figures are then too good."
        )


def _row_groups(dataset: Dataset) -> np.ndarray:
    """(rows,) Rows with the same values and the same answer share a number."""
    order = content_order(dataset)
    same = np.flatnonzero(dataset.target[order[1:]] == dataset.target[order[:-1]])
    for column in dataset.values.T:
        these, those = column[order[same]], column[order[same + 1]]
        same = same[(these == those) | (np.isnan(these) & np.isnan(those))]
    is_new = np.ones(len(order), bool)
    is_new[same + 1] = False
    groups = np.empty(len(order), np.int64)
    groups[order] = np.cumsum(is_new) - 1
    return groups


def _duplicates(dataset: Dataset, plan: Plan) -> Iterator[str]:
    groups = _row_groups(dataset)
    if groups.max() + 1 == len(groups):
        return
    tested = copied = 0
    for train, test in islice(splits(dataset, plan), plan.folds):
        copies = np.bincount(groups[train], minlength=len(groups))[groups[test]] - (plan.kind == "loo")
        tested, copied = tested + len(test), copied + int(np.count_nonzero(copies))
    if copied:
        yield (
            f"Duplicate rows fall on both sides of the split: {copied:,} of the {tested:,} tested rows had "
            "an exact copy among the training rows. If the copies are an accident, they flatter a small k."
        )


def stricter_split_warnings(
    table: Table,
    settings: Settings,
    score: str | None = None,
    decision: Decision | None = None,
    progress: Progress = no_progress,
) -> tuple[str, ...]:
    """Both figures, where a column looks like a subject or a time and its split scores clearly worse.

    `settings` are plain ones, so that tuning cannot make the warning vanish.
    """
    dataset = table.dataset
    if dataset.groups is not None or dataset.times is not None or not (candidates := split_candidates(table)):
        return ()
    plan = Plan("holdout" if len(dataset) > MOST_ROWS_IN_FOLDS else "folds")
    ks = range(1, min(KS_TRIED, limits.K.value) + 1)
    shuffled = sweep(dataset, plan, settings, ks, progress, decision=decision).curve(score)
    warnings = []
    for role, column in candidates:
        change: dict[str, Any] = {"target": dataset.target_name, "task": dataset.task, role: column}
        try:
            rows = interpret(table.parsed, replace(table.options, **change)).dataset
            its_plan = Plan("holdout") if role == "time" else plan
            strict = sweep(rows, its_plan, settings, [shuffled.best_k], progress, decision=decision)
        except InputError:
            continue  # such as too few groups
        if _is_clearly_worse(curve := strict.curve(score), shuffled):
            warnings.append(_both_figures(quote(column), role, shuffled, curve))
    return tuple(warnings)


def _is_clearly_worse(strict: Curve, shuffled: Curve) -> bool:
    losses, errors = [], []
    for curve in strict, shuffled:
        place = curve.ks.index(curve.best_k)
        losses.append(1 - curve.values[place] if curve.scorer.sign < 0 else curve.values[place])
        errors.append((curve.high[place] - curve.low[place]) / (2 * Z))
    return losses[0] > MUCH_WORSE * losses[1] and losses[0] - losses[1] > CLEARLY * np.hypot(*errors)


def _both_figures(name: str, role: str, shuffled: Curve, strict: Curve) -> str:
    kind, new = LOOKS_LIKE[role]
    flattered, fair = (shuffled.scorer.text(curve.at(curve.best_k)) for curve in (shuffled, strict))
    return (
        f"{name} looks like {kind}. At k = {shuffled.best_k}, untuned, the {shuffled.scorer.name} is "
        f"{flattered} on shuffled rows but {fair} on {new}. "
        f"If the model is for such rows, make {name} the {role} column."
    )
