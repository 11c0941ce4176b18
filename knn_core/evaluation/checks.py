"""Reasons why a sweep's figures may be too good, or too bad, to be true."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from knn_core.dataset import Dataset
from knn_core.evaluation.splits import Plan, splits
from knn_core.features.relevance import telling_scores
from knn_core.model.pipeline import Model
from knn_core.row_order import content_order, sample
from knn_core.settings import Settings

GIVES_AWAY = 0.05  # of blind guessing's loss
FEWEST_ROWS_TO_TELL = 20
TELLING_ROWS = 5_000
SUSPECTS = 5
UNLIKE = 0.25  # how far the test rows' mix of answers may differ from the training rows'
TARGET_BINS = 4


def warnings_for(dataset: Dataset, plan: Plan) -> tuple[str, ...]:
    return (*sorted_file_warning(dataset, plan), *_giveaway(dataset), *_duplicates(dataset, plan))


def notes_for(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if plan.kind == "folds" and plan.folds > len(dataset):
        yield f"The folds were lowered from {plan.folds} to {len(dataset)}, the number of rows."
    if plan.kind in ("folds", "loo") and dataset.classes is not None:
        lone = np.flatnonzero(np.bincount(dataset.target) == 1)
        if len(lone):
            which = (
                f"The class {dataset.classes[lone[0]]!r} has"
                if len(lone) == 1
                else f"{len(lone):,} classes have"
            )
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
    predicted = Model(rows.take_columns([column]), Settings()).predict(None, [1]).predicted[:, 0]
    if rows.classes is None:
        # As a root, like the RMSE: columns that leave a few percent of the variance are common enough.
        return float(np.sqrt(np.mean((predicted - rows.target) ** 2) / rows.target.var()))
    return np.count_nonzero(predicted != rows.target) / (len(rows) - np.bincount(rows.target).max())


def _giveaway(dataset: Dataset) -> Iterator[str]:
    if dataset.values.dtype != np.float64 or len(dataset) < FEWEST_ROWS_TO_TELL or len(dataset.columns) < 2:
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
