"""Weigh the terms of the learned distance, so that held-out rows get the best votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slow parts only when they are used

from knn_core.dataset import Dataset
from knn_core.features.learned import Blend, Learned
from knn_core.search import Neighbours
from knn_core.settings import Settings

VOTERS = 100
PENALTY = 0.5  # on the squared logarithm of each weight's change
MOST_CHANGE = 6.0


class Pairs(NamedTuple):
    """Held-out rows, each paired with its nearest training rows."""

    terms: np.ndarray  # (queries, voters, terms) of the squared distance, each at a weight of 1
    answers: np.ndarray  # (queries, voters)
    log_votes: np.ndarray  # (queries, voters) what each counts at no distance
    true: np.ndarray  # (queries,)


def pair_up(features: Learned, training: Dataset, test: Dataset, voters: int, balanced: bool) -> Pairs:
    """The training rows must be shuffled, since ties are cut in their order."""
    index = features.index(training, Settings())
    by_point, firsts = np.argsort(index.point_of_row, kind="stable"), index.counts.cumsum() - index.counts
    rows, distances = np.empty((len(test), voters), int), np.empty((len(test), voters))

    def keep(found: Neighbours) -> None:
        passed = np.append(0, index.counts[found.points].cumsum())
        places = passed[found.starts, None] + np.arange(voters)
        entries = passed.searchsorted(places, "right") - 1
        rows[found.queries] = by_point[firsts[found.points[entries]] + places - passed[entries]]
        distances[found.queries] = found.distances[entries]

    index.search(features.transform(test), voters, keep)
    others = [
        np.column_stack([((theirs[column] - own) ** 2).sum(axis=1) for column in rows.T])
        for theirs, own in zip(features.terms(training), features.terms(test), strict=True)
    ]
    terms = np.stack([distances**2 - sum(others), *others], axis=2) / features.blend
    answers, log_votes = training.target[rows], np.zeros(rows.shape)
    if balanced and training.classes is not None:
        log_votes -= np.log(np.bincount(training.target)[answers])
    return Pairs(terms, answers, log_votes, test.target)


def _squared_errors(pairs: Pairs, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's squared error (of the vote shares, for classes), and its gradient by the weights."""
    votes = scipy.special.softmax(pairs.log_votes - np.einsum("ijk,k->ij", pairs.terms, weights), axis=1)
    if pairs.true.dtype.kind == "f":
        errors = (votes * pairs.answers).sum(axis=1) - pairs.true
        squares, by_vote = errors**2, 2 * errors[:, None] * pairs.answers
    else:
        queries, classes = np.arange(len(votes)), max(pairs.answers.max(), pairs.true.max()) + 1
        cells = queries[:, None] * classes + pairs.answers
        errors = np.bincount(cells.ravel(), votes.ravel(), len(votes) * classes).reshape(-1, classes)
        errors[queries, pairs.true] -= 1
        squares, by_vote = (errors**2).sum(axis=1), 2 * errors.take(cells)
    by_distance = votes * ((votes * by_vote).sum(axis=1, keepdims=True) - by_vote)
    return squares, np.einsum("ij,ijk->ik", by_distance, pairs.terms)


def fit_blend(folds: Sequence[Pairs], importance: np.ndarray) -> Blend:
    """The most likely weights under normal errors, held near the usual ones unless many rows disagree."""
    pairs, usual = Pairs(*map(np.concatenate, zip(*folds, strict=True))), np.array(Blend())
    if pairs.true.dtype.kind == "f":
        centre, unit = pairs.true.mean(), pairs.true.std() or 1.0
        pairs = pairs._replace(answers=(pairs.answers - centre) / unit, true=(pairs.true - centre) / unit)
        # Two estimates are far apart when they differ by more than the error that they usually make.
        for _ in range(2):
            usual[2:] = np.array(Blend()[2:]) / (_squared_errors(pairs, usual)[0].mean() + 1e-6)
    one_row = _squared_errors(pairs, usual)[0].mean() + 1e-6  # keeps a perfect score's logarithm finite

    def loss(changes: np.ndarray) -> tuple[float, np.ndarray]:
        weights = usual * np.exp(changes)
        squares, gradients = _squared_errors(pairs, weights)
        total, half = (importance * squares).sum() + one_row, len(squares) / 2
        gradient = half / total * np.einsum("i,ik->k", importance, gradients) * weights
        return half * np.log(total) + PENALTY * changes @ changes, gradient + 2 * PENALTY * changes

    bounds, options = [(-MOST_CHANGE, MOST_CHANGE)] * len(usual), {"maxiter": 12, "ftol": 1e-5}
    changes = scipy.optimize.minimize(loss, np.zeros(len(usual)), jac=True, bounds=bounds, options=options).x
    return Blend(*(float(f"{weight:.3g}") for weight in usual * np.exp(changes)))
