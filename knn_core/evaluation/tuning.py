"""Search for better settings, on training rows only and in a fixed amount of work."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from knn_core import limits
from knn_core.dataset import Dataset
from knn_core.evaluation.splits import Plan, Split, splits
from knn_core.evaluation.wording import describe
from knn_core.features.learned import Learned, Lessons, bounded_sample
from knn_core.model.knn import KNN, Poll
from knn_core.model.pipeline import Model
from knn_core.runtime.parallel import Progress, no_progress, run_tasks
from knn_core.search import Neighbours
from knn_core.settings import METRICS, WEIGHTS, Decision, Recipe, Settings

# What is learned, the distance and the scaling. Each is tried with every weighting of votes and every k.
SPACES: tuple[tuple[str, str, str], ...] = (
    ("nothing", "euclidean", "minmax"),
    ("nothing", "manhattan", "minmax"),
    ("nothing", "euclidean", "standard"),
    ("nothing", "euclidean", "none"),
    ("scale", "manhattan", "standard"),
    ("weights", "euclidean", "standard"),
    ("weights", "manhattan", "standard"),
    ("mixing", "euclidean", "standard"),
)
KS = (1, 2, 3, 5, 7, 10, 14, 20, 30, 45)
FOLDS = 5
ENOUGH_TESTED = 1_500  # a large table needs only some of the folds
ENOUGH_CELLS = 60_000  # and a wide one can afford only some
FEWEST_ROWS = 10
# In standard errors, how far the best candidate must be ahead: of the plain settings (the customary
# one-standard-error rule), and of blind guessing, since on pure noise some candidate is always lucky.
AHEAD_OF_PLAIN, AHEAD_OF_GUESSING = 1.0, 2.0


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


def _candidates(training: Dataset, plain: Settings, seed: int) -> list[Settings]:
    """The plain settings first. The list is short, since a long one mostly adds chances to pick on luck."""
    tried = SPACES
    if training.holds_bitmaps:  # pixels and shapes are in one unit already
        tried = tuple(("nothing", metric, plain.scaling) for metric in METRICS)
    return [plain] + [
        replace(plain, metric=metric, scaling=scaling, recipe=Recipe(learns, seed))
        for learns, metric, scaling in tried
        if (learns, metric, scaling) != ("nothing", plain.metric, plain.scaling)
    ]


def _row_losses(
    knn: KNN, is_regression: bool, found: Neighbours, true: np.ndarray, ks: np.ndarray
) -> np.ndarray:
    """(queries, ks) The squared error. For classes: that of the vote shares, plus 1 for a wrong answer.

    The shares tell a narrow win from a clear one, and so separate settings on far fewer rows than errors do.
    """
    if is_regression:
        return (knn.vote(found, Poll(ks.tolist()))[0].predicted - true[:, None]) ** 2
    losses = np.empty((len(true), len(ks)))
    for column in range(len(ks)):
        answers, shares = knn.vote(found, Poll([ks[column]], with_shares=True))
        shares[np.arange(len(true)), true] -= 1
        losses[:, column] = np.einsum("ij,ij->i", shares, shares) + (answers.predicted[:, 0] != true)
    return losses


def _losses(model: Model, test: Dataset, ks: np.ndarray) -> np.ndarray:
    """(test rows, weightings, ks) One search serves every weighting."""
    losses = np.empty((len(test), len(WEIGHTS), len(ks)))

    def vote(found: Neighbours) -> None:
        variant = copy(model.knn)
        for place, weights in enumerate(WEIGHTS):
            variant.settings = replace(model.settings, weights=weights)
            losses[found.queries, place] = _row_losses(
                variant, test.classes is None, found, test.target[found.queries], ks
            )

    model.knn.index.search(model.features.transform(test), min(int(ks[-1]), len(model.training)), vote)
    return losses


def _try_all(rows: Dataset, split: Split, candidates: list[Settings], ks: np.ndarray) -> np.ndarray:
    """(test rows, candidates, weightings, ks) Whatever is learned, is learned from this split's training."""
    training, test = rows.take(split.train), rows.take(split.test)
    lessons = cache(lambda seed: Lessons(training, seed, candidates[0].clip))

    def fit(settings: Settings) -> Model:
        if settings.recipe is None or not settings.learns:
            return Model.fit(training, settings)
        return Model.fit(
            training, settings, features=Learned.fit(lessons(settings.recipe.seed), settings.recipe.learns)
        )

    return np.stack([_losses(fit(settings), test, ks) for settings in candidates], axis=1)


def _guessing_losses(tested: Dataset, importance: np.ndarray) -> np.ndarray:
    """(rows,) As `_row_losses`, for a vote of all rows alike."""
    target = tested.target
    if tested.classes is None:
        return (target - target.mean()) ** 2
    shares = np.bincount(target, importance) / importance.sum()
    return shares @ shares - 2 * shares[target] + 1 + (target != shares.argmax())


def _is_ahead(losses: np.ndarray, rival: np.ndarray, standard_errors: float) -> bool:
    gains = rival - losses
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))


def _choose(tested: Dataset, losses: np.ndarray, candidates: list[Settings], ks: np.ndarray) -> Tuning:
    """The lowest loss, if it clearly beats the plain settings, which are the first candidate."""
    plain, importance = candidates[0], np.ones(len(tested))
    if plain.balanced and tested.classes is not None:
        importance /= np.bincount(tested.target)[tested.target]
    losses = losses * importance[:, None, None, None]
    means, plain_weights = losses.mean(axis=0), WEIGHTS.index(plain.weights)
    plain_k = means[0, plain_weights].argmin()
    best, weights, k = np.unravel_index(means.argmin(), means.shape)
    lowest, guessing = losses[:, best, weights, k], _guessing_losses(tested, importance) * importance
    beats_plain = _is_ahead(lowest, losses[:, 0, plain_weights, plain_k], AHEAD_OF_PLAIN)
    if not (beats_plain and _is_ahead(lowest, guessing, AHEAD_OF_GUESSING)):
        return Tuning(plain, int(ks[plain_k]), int(ks[plain_k]))
    chosen = candidates[best]
    chosen = replace(chosen, weights=WEIGHTS[weights], recipe=chosen.recipe or Recipe("nothing"))
    return Tuning(chosen, int(ks[k]), int(ks[plain_k]))


def tune(
    training: Dataset,
    settings: Settings,
    seed: int = 0,
    progress: Progress = no_progress,
    score: str | None = None,
    decision: Decision | None = None,
) -> Tuning:
    """Try scalings, distances, vote weights, k and feature weights in folds of the training rows.

    The result is the same for any row order. `clip` and `balanced` are kept as given.
    """
    plain, plan = replace(settings, recipe=None), Plan(folds=FOLDS, seed=seed)
    if len(training) < FEWEST_ROWS:
        return Tuning(plain, 1, 1)
    rows = bounded_sample(training, seed)
    ks = np.array([k for k in KS if k <= min(len(rows) // 2, limits.K.value)])
    candidates = _candidates(rows, plain, seed)
    enough = min(ENOUGH_TESTED, ENOUGH_CELLS / len(rows.columns))
    folds = list(islice(splits(rows, plan), int(np.ceil(FOLDS * enough / len(rows)))))
    losses = run_tasks(lambda split: _try_all(rows, split, candidates, ks), folds, progress)
    tested = rows.take(np.concatenate([split.test for split in folds]))
    return _choose(tested, np.concatenate(losses), candidates, ks)
