"""Search for better settings, on training rows only and in a fixed amount of work."""

from dataclasses import dataclass, replace

import numpy as np

from knn_core.dataset import TEXT, Dataset
from knn_core.errors import InputError
from knn_core.evaluation.blend import VOTERS, Pairs, fit_blend, pair_up
from knn_core.evaluation.splits import Plan, splits
from knn_core.evaluation.trials import Fold, Judge, Trial
from knn_core.evaluation.wording import describe
from knn_core.features import fit_features
from knn_core.features.learned import Learned, bounded_sample, fit_learned
from knn_core.recipe import Recipe
from knn_core.runtime.long_tasks import run_long_tasks
from knn_core.runtime.parallel import Progress, no_progress, part_of
from knn_core.settings import DEFAULT_K, METRICS, WEIGHTS, Decision, Settings

# The distances and scalings that are tried besides the given ones, each with every weighting of votes.
PLAIN = (("euclidean", "minmax"), ("manhattan", "minmax"), ("euclidean", "standard"), ("euclidean", "none"))
FOLDS = 5
FEWEST_ROWS, MOST_ROWS = 10, 10_000
ENOUGH_TESTED = 1_500  # a large table needs only some of the folds
ENOUGH_CELLS = 100_000  # and a wide one can afford only some
# In standard errors, how far a winner must be ahead: of the favourite (the customary one-standard-error
# rule), and of blind guessing, since on pure noise some candidate is always lucky.
AHEAD_OF_FAVOURITE, AHEAD_OF_GUESSING = 1.0, 2.0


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
    rows = bounded_sample(training, seed, MOST_ROWS)
    if rows.classes is None:  # so that no square overflows
        rows = replace(rows, target=rows.target / (np.abs(rows.target).max() or 1.0))
    try:
        remaining = list(splits(rows, Plan(folds=FOLDS, seed=seed)))
    except InputError:
        return []
    folds, wanted = [], min(ENOUGH_TESTED, ENOUGH_CELLS / len(rows.columns))
    while remaining and wanted > 0:
        split = remaining.pop()  # in time, the last split has the most to learn from
        folds.append(Fold(rows.take(split.train), rows.take(split.test)))
        wanted -= len(split.test)
    return folds


def _candidates(training: Dataset, plain: Settings, seed: int) -> list[Settings]:
    """The plain settings first. The list is short, since a long one mostly adds chances to pick on luck."""
    # Pixels and shapes are in one unit already.
    spaces = [(metric, plain.scaling) for metric in METRICS] if training.holds_bitmaps else PLAIN
    return [plain] + [
        replace(plain, metric=metric, scaling=scaling, recipe=Recipe("nothing", seed))
        for metric, scaling in spaces
        if (metric, scaling) != (plain.metric, plain.scaling)
    ]


def _try_candidates(judge: Judge, candidates: list[Settings], progress: Progress) -> list[Trial]:
    """Each with every weighting of votes, starting with its own."""
    variants = [
        [each]
        + [
            replace(each, weights=weights, recipe=each.recipe or Recipe("nothing"))
            for weights in WEIGHTS
            if weights != each.weights
        ]
        for each in candidates
    ]

    def vote(fold: Fold, progress: Progress) -> np.ndarray:
        votes = []
        for alike in variants:
            votes.append(judge.votes(fold, fit_features(fold.training, alike[0]), alike))
            progress(len(votes) / len(variants))
        return np.concatenate(votes)

    votes = run_long_tasks(vote, judge.folds, progress)
    return judge.trials([settings for alike in variants for settings in alike], votes)


def _try_learned(judge: Judge, plain: Settings, seed: int, progress: Progress) -> Trial:
    """Each fold learns the distance's terms from its own training rows. All folds together weigh them."""
    settings = replace(plain, metric="euclidean", weights="gaussian", recipe=Recipe("forest", seed))
    voters = min(VOTERS, *(len(fold.training) for fold in judge.folds))

    def learn(fold: Fold, progress: Progress) -> tuple[Learned, Pairs]:
        features = fit_learned(fold.training, settings, progress)
        return features, pair_up(features, *fold, voters, plain.balanced)

    learned, pairs = zip(*run_long_tasks(learn, judge.folds, progress), strict=True)
    blend = fit_blend(pairs, judge.importance)
    settings = replace(settings, recipe=Recipe("forest", seed, tuple(blend)))
    votes = [
        judge.votes(fold, replace(features, blend=blend), [settings])
        for fold, features in zip(judge.folds, learned, strict=True)
    ]
    return judge.trials([settings], votes)[0]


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
    judge = Judge(folds, plain.balanced, score, decision)
    learns = not (training.holds_bitmaps or TEXT in training.kinds)
    steps = 8 if learns else 1  # learning takes most of the time

    trials = _try_candidates(judge, _candidates(training, plain, seed), part_of(progress, 0, steps))
    given, best = trials[0], min(trials, key=lambda trial: trial.losses.mean())
    if not judge.is_ahead(best.losses, given.losses, AHEAD_OF_FAVOURITE):
        best = given
    if learns and best.losses.any():
        # It is the favourite, since on tables too small to tell it is the better bet.
        learned = _try_learned(judge, plain, seed, lambda share: progress((1 + (steps - 1) * share) / steps))
        if not judge.is_ahead(best.losses, learned.losses, AHEAD_OF_FAVOURITE):
            best = learned
    if not judge.is_ahead(best.squares, judge.guessing(), AHEAD_OF_GUESSING):
        best = given
    progress(1.0)
    return Tuning(best.settings, best.k, given.k)
