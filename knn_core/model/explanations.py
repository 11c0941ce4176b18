"""Why one row gets its answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.dataset import TEXT, Dataset
from knn_core.features import Features
from knn_core.model.frames import (
    answer_text,
    decoded,
    feature_columns,
    frame_lines,
    number_text,
    row_names,
    side_by_side,
)
from knn_core.model.intervals import COVERAGE
from knn_core.model.knn import KNN, WEIGHTINGS, Poll, Voters
from knn_core.model.predictions import USUAL_SHARE
from knn_core.model.state import State
from knn_core.model.voting import Answers, vote_weight
from knn_core.runtime.caching import lazy
from knn_core.wording import listing

# Ties can bring in any number of voters. All of them vote; this many are listed or measured.
MOST_LISTED = 300
MOST_VOTERS_PRINTED, MOST_COLUMNS_PRINTED = 30, 10
MOST_COLUMNS_TRIED = 200
TYPICAL_SAMPLE = 2_000
MOST_ROWS_RELEARNED = 5_000  # to explain one of them by a distance that never saw it


class ClassVote(NamedTuple):
    code: int
    voters: int
    share: float


class Influence(NamedTuple):
    """What would happen if one column held its typical value, and the others stayed."""

    column: int
    typical: float  # the training median, or the code of the commonest category; for a text, NaN: none at all
    predicted: float
    change: float  # in the present answer's share of the vote; in regression, in the answer


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    model: State
    features: Features
    knn: KNN
    row: Dataset
    own_row: int | None
    k: int
    answers: Answers  # at every k from 1 up
    shares: np.ndarray  # (classes,)
    all_voters: Voters
    usual_reach: Callable[[], float]  # costs a search, so only on request

    @lazy
    def training(self) -> Dataset:
        """Under the names to show."""
        return self.model.named(self.model.training)

    @lazy
    def predicted_by_k(self) -> np.ndarray:
        return self.model.decided(self.answers)[0]

    @property
    def ks(self) -> range:
        return range(1, len(self.predicted_by_k) + 1)

    @property
    def predicted(self) -> Any:
        """A class code, or a number in regression."""
        return self.predicted_by_k[self.k - 1].item()

    @property
    def answer(self) -> Any:
        """The label as training wrote it, or a number."""
        return self.predicted if self.training.classes is None else self.model.classes_[self.predicted]

    @property
    def listed(self) -> np.ndarray:
        return self.all_voters.rows[:MOST_LISTED]

    @property
    def distances(self) -> np.ndarray:
        return self.all_voters.distances[:MOST_LISTED]

    @property
    def weights(self) -> np.ndarray | None:
        """Of the listed voters, unless votes are equal."""
        if self.model.settings.weights == "uniform":
            return None
        weighting = WEIGHTINGS[self.model.settings.weights]
        return np.array([vote_weight(distance, self.distances[0], weighting) for distance in self.distances])

    @property
    def voters(self) -> pd.DataFrame:
        """The listed voters, nearest first, with their original values."""
        voters, weights = self.training.take(self.listed), self.weights
        return side_by_side(
            row_names(voters),
            {"distance": self.distances},
            {} if weights is None else {"weight": weights},
            {voters.target_name: decoded(voters.target, voters.classes)},
            feature_columns(voters),
        )

    @property
    def votes(self) -> tuple[ClassVote, ...]:
        """The answer's first; empty in regression."""
        if self.training.classes is None:
            return ()
        codes, counts = np.unique(self.training.target[self.all_voters.rows], return_counts=True)
        votes = map(ClassVote, codes.tolist(), counts.tolist(), self.shares[codes].tolist())
        return tuple(sorted(votes, key=lambda vote: (vote.code != self.predicted, -vote.share)))

    @lazy
    def column_shares(self) -> np.ndarray:
        """(columns,) Each column's part in the distances to the voters; all 0 at distance 0."""
        rows = self.all_voters.rows
        voters = self.model.training.take(rows[:: -(-len(rows) // MOST_LISTED)])
        parts = self.features.contributions(self.row, voters, self.model.settings).sum(axis=0)
        return parts / (parts.sum() or 1)

    @lazy
    def influences(self) -> list[Influence]:
        """The columns whose values, if they were typical, would change the vote: the most first."""
        if self.training.holds_bitmaps or self.training.kinds == (TEXT,):
            return []
        columns, typical, changed = _with_typical_values(self.row, self.model.training, self.knn)
        if not len(columns):
            return []
        left_out = None if self.own_row is None else np.full(len(columns), self.own_row)
        poll = Poll([self.k], self.model.positive, True, left_out)
        answers, shares = self.knn.predict(self.features.transform(changed), poll)
        predicted = self.model.decided(answers)[:, 0]
        if self.training.classes is None:
            changes = predicted - self.predicted
        else:
            changes = shares[:, self.predicted] - self.shares[self.predicted]
        found = map(Influence, columns.tolist(), typical.tolist(), predicted.tolist(), changes.tolist())
        scale = abs(self.predicted) if self.training.classes is None else 1
        return sorted(
            (each for each in found if abs(each.change) > 1e-9 * scale), key=lambda i: -abs(i.change)
        )

    def stretches(self) -> list[tuple[str, float]]:
        """Each run of k with one answer, such as ("1–4", answer)."""
        runs = groupby(zip(self.ks, self.predicted_by_k.tolist(), strict=True), key=lambda pair: pair[1])
        spans = [([k for k, _ in run], answer) for answer, run in runs]
        return [(f"{ks[0]}–{ks[-1]}" if len(ks) > 1 else str(ks[0]), answer) for ks, answer in spans]

    def _names(self, chosen: np.ndarray) -> str:
        return listing([self.training.columns[column] for column in np.flatnonzero(chosen)])

    @property
    def doubts(self) -> Iterator[str]:
        """Reasons to trust the answer less."""
        if self.answers.tied[0, self.k - 1] and self.model.threshold is None:
            yield (
                "The vote was a tie. It goes to the class with the nearest voter, then to the larger class, "
                "then to the first by name."
            )
        if (reach := self.answers.reach[0, self.k - 1]) > self.usual_reach():
            yield (
                f"This row is unlike the training rows: its farthest voter is {number_text(reach)} away, "
                f"while {USUAL_SHARE:.0%} of them have all their voters within "
                f"{number_text(self.usual_reach())}."
            )
        outside, nominal = self.features.outside(self.row)[0], self.training.nominal
        is_text = np.array(self.training.kinds) == TEXT
        if (outside & ~nominal).any():
            clipped = ", so clipped to it" if self.model.settings.clip else ""
            yield f"Outside the training range{clipped}: {self._names(outside & ~nominal)}."
        if (outside & nominal & ~is_text).any():
            yield f"A category that training never saw: {self._names(outside & nominal & ~is_text)}."
        if (outside & is_text).any():
            yield f"Training knows no word or letter sequence in: {self._names(outside & is_text)}."

    @property
    def remarks(self) -> Iterator[str]:
        """What else shaped it."""
        model, classes, count = self.model, self.training.classes, len(self.all_voters.rows)
        if classes and model.threshold is not None:
            yield (
                f"The answer is {classes[model.positive]} from a probability of {model.threshold:.1%} up; "
                f"this row's is {self.shares[model.positive]:.1%}."
            )
        if model.margins:
            low, high = map(number_text, model.margins.around(np.array([self.predicted]))[0])
            yield f"Likely between {low} and {high}: such a range holds for {COVERAGE:.0%} of new rows."
        if self.own_row is not None and model.settings.learns and len(model.training) > MOST_ROWS_RELEARNED:
            yield "The distance was learned from this row too, so its answer here is a little optimistic."
        if count > self.k:
            yield f"{count:,} rows vote at k = {self.k}, because those as near as the last one vote too."
        if model.settings.weights == "distance" and self.distances[0] == 0:
            yield "Rows at distance 0 decide alone."
        if model.settings.balanced and classes:
            yield "Each vote is divided by the size of its class."
        if (missing := np.isnan(self.row.values[0])).any():
            yield f"Missing, so taken as the training median: {self._names(missing)}."

    def lines(self) -> Iterator[str]:
        """All of it as plain text, but for the answer itself."""
        classes, columns = self.training.classes, self.training.columns
        most = max(self.k, MOST_VOTERS_PRINTED)
        yield from frame_lines(self.voters.head(most))
        if (more := len(self.all_voters.rows) - most) > 0:
            yield f"and {more:,} more"
        if self.votes:
            yield "Vote: " + ", ".join(
                f"{answer_text(code, classes)} {share:.0%}" for code, _, share in self.votes
            )
        shares = sorted(zip(self.column_shares, columns, strict=True), reverse=True)[:MOST_COLUMNS_PRINTED]
        if not self.training.holds_bitmaps:
            yield "Share of the distances: " + ", ".join(f"{name} {share:.0%}" for share, name in shares)
        if influences := self.influences[:MOST_COLUMNS_PRINTED]:
            form, what = ("+.0%", "answer's share") if classes else ("+,.4g", "answer")
            changes = ", ".join(f"{columns[each.column]} {each.change:{form}}" for each in influences)
            yield f"Change in the {what} if a value were typical: {changes}"
        yield "By k: " + ", ".join(
            f"{answer_text(answer, classes)} at {ks}" for ks, answer in self.stretches()
        )
        yield from (*self.doubts, *self.remarks)

    def __repr__(self) -> str:
        opening = f"The answer is {answer_text(self.predicted, self.training.classes)}. Its voters:"
        return "\n".join([opening, *self.lines()])


def explain_row(
    model: State,
    features: Features,
    knn: KNN,
    row: Dataset,
    own_row: int | None,
    most_k: int,
    usual_reach: Callable[[], float],
) -> Explanation:
    others = len(model.training) - (own_row is not None)
    k, point = min(model.k, others), features.transform(row)
    poll = Poll([k], model.positive, True)
    every_k = poll._replace(ks=range(1, min(max(k, most_k), others) + 1))
    voters, ((_, shares), (answers, _)) = knn.inquire(point, k, own_row, [poll, every_k])
    return Explanation(model, features, knn, row, own_row, k, answers, shares[0], voters, usual_reach)


def _with_typical_values(row: Dataset, training: Dataset, knn: KNN) -> tuple[np.ndarray, np.ndarray, Dataset]:
    """The columns that are not typical, their typical values, and the row with each of them changed."""
    sample = training.values[knn.spread_rows(TYPICAL_SAMPLE)]
    typical, oddness = np.full(sample.shape[1], np.nan), np.zeros(sample.shape[1])
    for column, (values, own) in enumerate(zip(sample.T, row.values[0], strict=True)):
        values = values[~np.isnan(values)]
        if training.kinds[column] == TEXT:
            oddness[column] = 1
        elif training.categories[column] is not None:
            typical[column] = np.bincount(values.astype(int)).argmax()
            oddness[column] = np.mean(values != own) * (own != typical[column])
        elif len(values) and not np.isnan(own):
            typical[column] = np.median(values)
            oddness[column] = abs(np.mean(np.sign(own - values))) + 1e-9 if own != typical[column] else 0
    columns = np.argsort(-oddness, kind="stable")[: min(MOST_COLUMNS_TRIED, np.count_nonzero(oddness))]
    values, categories = np.repeat(row.values, len(columns), axis=0), list(row.categories)
    for place, column in enumerate(columns.tolist()):
        values[place, column] = typical[column]
        if training.kinds[column] == TEXT:
            texts = categories[column] or ()
            values[place, column], categories[column] = len(texts), (*texts, "")
    return columns, typical[columns], replace(row.with_values(values), categories=tuple(categories))
