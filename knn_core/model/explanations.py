"""Why one row gets its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from knn_core.dataset import Dataset
from knn_core.model.frames import decoded, feature_columns, number_text, side_by_side
from knn_core.model.pipeline import Model, Voters
from knn_core.model.predictions import USUAL_SHARE
from knn_core.model.voting import vote_weight

# Ties can bring in any number of voters. All of them vote; this many are listed or measured.
MOST_LISTED = 300
MOST_NAMED_COLUMNS = 5


class ClassVote(NamedTuple):
    code: int
    voters: int
    share: float


@dataclass(frozen=True, eq=False)
class Explanation:
    query: np.ndarray
    k: int
    answer: float  # a class code, or a number in regression
    voters: Voters
    weights: np.ndarray | None  # of the listed voters, where votes are weighted by distance
    votes: tuple[ClassVote, ...]  # the winner first; empty in regression
    column_shares: np.ndarray  # each column's part in the distances to the voters; all 0 at distance 0
    ks: Sequence[int]
    answer_by_k: np.ndarray
    doubts: tuple[str, ...]  # sentences: reasons to trust the answer less
    remarks: tuple[str, ...]  # sentences: what else shaped it

    @property
    def listed(self) -> np.ndarray:
        return self.voters.rows[:MOST_LISTED]

    def voter_table(self, training: Dataset, lines: np.ndarray) -> pd.DataFrame:
        """The listed voters with their original values. `lines` holds each training row's file line."""
        voters = training.take(self.listed)
        return side_by_side(
            {"line": lines[self.listed], "distance": self.voters.distances[:MOST_LISTED]},
            {} if self.weights is None else {"weight": self.weights},
            {training.target_name: decoded(voters.target, training.classes)},
            feature_columns(voters),
        )

    def stretches(self) -> list[tuple[str, float]]:
        """Each run of k with one answer, such as ("1–4", answer)."""
        runs = groupby(zip(self.ks, self.answer_by_k.tolist(), strict=True), key=lambda pair: pair[1])
        spans = [([k for k, _ in run], answer) for answer, run in runs]
        return [(f"{ks[0]}–{ks[-1]}" if len(ks) > 1 else str(ks[0]), answer) for ks, answer in spans]


class Inquiry:
    """One search for one row, which then explains the answer at every k up to `most_k`.

    If the row is training row `own_row`, it is explained without its own vote.
    """

    def __init__(self, model: Model, query: np.ndarray, most_k: int, own_row: int | None = None) -> None:
        self._model, self._query, self._own_row = model, query, own_row
        left_out = own_row is not None
        self._ks = range(1, min(most_k, len(model.training) - left_out) + 1)
        found = model.neighbours(query, self._ks[-1] + left_out)
        self._found = found._replace(queries=np.array([own_row], np.int64)) if left_out else found
        self._answer_by_k = model.vote(self._found, np.array(self._ks, np.int64), left_out)[0].predicted[0]

    def explain(self, k: int, usual_reach: float) -> Explanation:
        model, k = self._model, min(k, self._ks[-1])
        answers, shares = model.vote(self._found, np.array([k], np.int64), self._own_row is not None, True)
        answer = answers.predicted.item()
        voters = model.voters(self._found, k, self._own_row)
        weights = None
        if model.settings.weights == "distance":
            weights = np.array(
                [vote_weight(d, voters.distances[0], True) for d in voters.distances[:MOST_LISTED]]
            )
        return Explanation(
            query=self._query,
            k=k,
            answer=answer,
            voters=voters,
            weights=weights,
            votes=self._votes(voters, shares[0], answer),
            column_shares=self._column_shares(voters),
            ks=self._ks,
            answer_by_k=self._answer_by_k,
            doubts=self._doubts(answers.tied.item(), answers.reach.item(), usual_reach),
            remarks=self._remarks(voters, k),
        )

    def _votes(self, voters: Voters, shares: np.ndarray, winner: int) -> tuple[ClassVote, ...]:
        if self._model.training.classes is None:
            return ()
        codes, counts = np.unique(self._model.training.target[voters.rows], return_counts=True)
        votes = map(ClassVote, codes.tolist(), counts.tolist(), shares[codes].tolist())
        return tuple(sorted(votes, key=lambda vote: (vote.code != winner, -vote.share)))

    def _column_shares(self, voters: Voters) -> np.ndarray:
        rows = voters.rows[:: -(-len(voters.rows) // MOST_LISTED)]
        gaps = self._model.space.gaps(self._query, self._model.training.values[rows])
        gaps = gaps / (gaps.max() or 1)  # so that no square overflows or vanishes
        # Euclidean distance adds up squares, so those are what the columns share.
        parts = (gaps**2 if self._model.settings.metric == "euclidean" else gaps).sum(axis=0)
        return parts / (parts.sum() or 1)

    def _names(self, chosen: np.ndarray) -> str:
        names = [self._model.training.columns[column] for column in np.flatnonzero(chosen)]
        more = len(names) - MOST_NAMED_COLUMNS
        return ", ".join(names[:MOST_NAMED_COLUMNS]) + (f" and {more} more" if more > 0 else "")

    def _doubts(self, tied: bool, reach: float, usual_reach: float) -> tuple[str, ...]:
        outside, nominal = self._model.space.outside(self._query[None])[0], self._model.training.nominal
        clipped = ", so clipped to it" if self._model.settings.clip else ""
        doubts = {
            "The vote was a tie. It goes to the class with the nearest voter, then to the larger class, "
            "then to the first by name.": tied,
            f"This row is unlike the training rows: its farthest voter is {number_text(reach)} away, while "
            f"{USUAL_SHARE:.0%} of them have all their voters within {number_text(usual_reach)}.": reach
            > usual_reach,
            f"Outside the training range{clipped}: {self._names(outside & ~nominal)}.": (
                outside & ~nominal
            ).any(),
            f"A category that training never saw: {self._names(outside & nominal)}.": (
                outside & nominal
            ).any(),
        }
        return tuple(sentence for sentence, holds in doubts.items() if holds)

    def _remarks(self, voters: Voters, k: int) -> tuple[str, ...]:
        count, missing, settings = len(voters.rows), np.isnan(self._query), self._model.settings
        remarks = {
            f"{count:,} rows vote at k = {k}, because those as near as the last one vote too.": count > k,
            "Rows at distance 0 decide alone.": settings.weights == "distance" and voters.distances[0] == 0,
            "Each vote is divided by the size of its class.": settings.balanced
            and self._model.training.classes,
            f"Missing, so taken as the training median: {self._names(missing)}.": missing.any(),
        }
        return tuple(sentence for sentence, holds in remarks.items() if holds)
