"""Search for better settings, on training rows only and in a fixed amount of work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from knn_core.dataset import TEXT, Dataset
from knn_core.errors import InputError
from knn_core.evaluation.blend import VOTERS, Pairs, fit_blend, pair_up
from knn_core.evaluation.splits import Plan, splits
from knn_core.evaluation.trials import Fold, Judge, Trial
from knn_core.evaluation.wording import describe
from knn_core.features import Features, fit_features
from knn_core.features.learned import Learned, bounded_sample, fit_learned
from knn_core.features.text_tuned import TextLessons, text_candidates
from knn_core.recipe import Recipe
from knn_core.runtime.long_tasks import run_long_tasks
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import DEFAULT_K, METRICS, WEIGHTS, Decision, Settings

# The distances and scalings that are tried besides the given ones, each with every weighting of votes.
PLAIN = (("euclidean", "minmax"), ("manhattan", "minmax"), ("euclidean", "standard"), ("euclidean", "none"))
FOLDS = 5
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 10, 10_000, 2_000_000
ENOUGH_TESTED = 1_500  # a large table needs only some of the folds
ENOUGH_CELLS = 100_000  # and a wide one can afford only some
TEXT_FACTOR = 2  # on the rows used and tested, since a text's many terms take more rows to learn
# In standard errors, how far a winner must be ahead: of the favourite (the customary one-standard-error
# rule), and of blind guessing, since on pure noise some candidate is always lucky.
AHEAD_OF_FAVOURITE, AHEAD_OF_GUESSING = 1.0, 2.0
LEARNING_SHARE = 0.85  # of the time, for showing progress

Fit = Callable[[Settings], Features]


@dataclass(frozen=True)
class Tuning:
    """The settings and k to use. If nothing was clearly better, they are the plain ones at their best k."""

    settings: Settings
    k: int
    plain_k: int  # the best k for the settings that the search started from

    @property
    def sentences(self) -> tuple[str, ...]:
        if self.settings.recipe is None:
            return (f"Tuning found no gain beyond noise, so it kept the plain settings, with k = {self.k}.",)
        return (f"Tuning chose k = {self.k} with {describe(self.settings)}.",)


def _folds(training: Dataset, seed: int) -> list[Fold]:
    """There are none if the rows are too few, or all of one group or one time."""
    if len(training) < FEWEST_ROWS:
        return []
    factor = TEXT_FACTOR if TEXT in training.kinds else 1
    rows = bounded_sample(training, seed, factor * MOST_ROWS, MOST_CELLS)
    if rows.classes is None:  # so that no square overflows
        rows = replace(rows, target=rows.target / (np.abs(rows.target).max() or 1.0))
    try:
        remaining = list(splits(rows, Plan(folds=FOLDS, seed=seed)))
    except InputError:
        return []
    folds, wanted = [], min(factor * ENOUGH_TESTED, ENOUGH_CELLS / len(rows.columns))
    while remaining and wanted > 0:
        split = remaining.pop()  # in time, the last split has the most to learn from
        folds.append(Fold(rows.take(split.train), rows.take(split.test)))
        wanted -= len(split.test)
    return folds


def _try(
    judge: Judge, candidates: list[list[Settings]], fitter: Callable[[Fold], Fit], progress: Progress
) -> list[Trial]:
    """Each candidate is a list of settings that differ only in their votes."""

    def vote(fold: Fold, progress: Progress) -> np.ndarray:
        fit, votes = fitter(fold), []
        for variants in candidates:
            votes.append(judge.votes(fold, fit(variants[0]), variants))
            progress(len(votes) / len(candidates))
        return np.concatenate(votes)

    return judge.trials(list(chain(*candidates)), run_long_tasks(vote, judge.folds, progress))


def _try_plain(
    judge: Judge, training: Dataset, given: Settings, seed: int, progress: Progress
) -> list[Trial]:
    """The given settings first. The list is short, since a long one mostly adds chances to pick on luck."""
    spaces = [(given.metric, given.scaling)]
    if training.holds_bitmaps:  # pixels and shapes are in one unit already
        spaces += [(metric, given.scaling) for metric in METRICS]
    elif TEXT not in training.kinds:
        spaces += PLAIN
    candidates = [
        [
            replace(given, metric=metric, scaling=scaling, weights=weights, recipe=Recipe("nothing", seed))
            for weights in dict.fromkeys([given.weights, *WEIGHTS])
        ]
        for metric, scaling in dict.fromkeys(spaces)
    ]
    candidates[0][0] = given
    return _try(judge, candidates, lambda fold: partial(fit_features, fold.training), progress)


def _try_terms(judge: Judge, given: Settings, seed: int, progress: Progress) -> list[Trial]:
    candidates = [
        [replace(settings, weights=weights) for weights in ("similarity", *WEIGHTS)]
        for settings in text_candidates(given, seed)
    ]
    return _try(
        judge, candidates, lambda fold: TextLessons(fold.training, seed, given.clip).features, progress
    )


def _try_forest(judge: Judge, given: Settings, seed: int, progress: Progress) -> list[Trial]:
    """Each fold learns the distance's terms from its own training rows. All folds together weigh them."""
    settings = replace(given, metric="euclidean", weights="gaussian", recipe=Recipe("forest", seed))
    voters = min(VOTERS, *(len(fold.training) for fold in judge.folds))
    learned: dict[Fold, Learned] = {}

    def learn(fold: Fold, progress: Progress) -> Pairs:
        learned[fold] = fit_learned(fold.training, settings, progress)
        return pair_up(learned[fold], *fold, voters, given.balanced)

    pairs = run_long_tasks(learn, judge.folds, _between(progress, 0, LEARNING_SHARE))
    blend = fit_blend(pairs, judge.importance)
    return _try(
        judge,
        [[replace(settings, recipe=Recipe("forest", seed, tuple(blend)))]],
        lambda fold: lambda _: replace(learned[fold], blend=blend),
        _between(progress, LEARNING_SHARE, 1),
    )


def _between(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(min(start + share * (end - start), end))


def _best(trials: list[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.losses.mean())


def tune(
    training: Dataset,
    settings: Settings,
    seed: int = 0,
    progress: Progress = no_progress,
    score: str | None = None,
    decision: Decision | None = None,
) -> Tuning:
    """Try a learned distance and a few plain ones, with their votes and k, in folds of the training rows.

    The result is the same for any row order. `clip` and `balanced` are kept as given.
    """
    plain, folds = replace(settings, recipe=None), _folds(training, seed)
    if not folds:
        k = 1 if len(training) < FEWEST_ROWS else DEFAULT_K
        return Tuning(plain, k, k)
    judge, learns = Judge(folds, plain.balanced, score, decision), not training.holds_bitmaps
    plain_share = 1 - LEARNING_SHARE if learns else 1

    trials = _try_plain(judge, training, plain, seed, _between(progress, 0, plain_share))
    given, best = trials[0], _best(trials)
    if not judge.is_ahead(best.losses, given.losses, AHEAD_OF_FAVOURITE):
        best = given
    if learns and best.losses.any():
        try_learned = _try_terms if TEXT in training.kinds else _try_forest
        learned = _best(try_learned(judge, plain, seed, _between(progress, plain_share, 1)))
        # It is the favourite, since on tables too small to tell it is the better bet.
        if not judge.is_ahead(best.losses, learned.losses, AHEAD_OF_FAVOURITE):
            best = learned
    if not judge.is_ahead(best.squares, judge.guessing(), AHEAD_OF_GUESSING):
        best = given
    progress(1.0)
    return Tuning(best.settings, best.k, given.k)
