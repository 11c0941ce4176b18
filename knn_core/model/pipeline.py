"""The model: a schema, fitted features, the training rows, the settings and k."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.features import Features, fit_features
from knn_core.model import digits, model_file
from knn_core.model.decisions import decide, positive_code
from knn_core.model.explanations import MOST_ROWS_RELEARNED, Explanation, explain_row
from knn_core.model.knn import KNN, Poll
from knn_core.model.predictions import USUAL_SHARE, Predictions, can_list_probabilities, flags_of
from knn_core.model.similar import similar_rows
from knn_core.model.state import State
from knn_core.model.voting import Answers
from knn_core.runtime.files import read_file, write_file
from knn_core.runtime.parallel import Progress, no_progress
from knn_core.settings import DEFAULT_K, TOLERANCE, Settings
from knn_core.tables import Queries, ReadOptions, frame_queries, read_queries
from knn_core.wording import count_of

USUAL_SAMPLE = 1_000
EXPLAINED_KS = 20
KS_JUDGED_TOGETHER = 30


def lowered_k(k: int, training_rows: int) -> tuple[int, tuple[str, ...]]:
    """A k that the training rows can serve, and a note if that is not the k asked for."""
    if k <= training_rows:
        return k, ()
    return training_rows, (f"k was lowered from {k} to {training_rows}, the number of training rows.",)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(State):
    """The only route to an answer. `knn_core.fit` makes one, and `knn_core.load` opens one.

    `predict`, `predict_proba`, `explain` and `similar` take a path, a DataFrame, or one row as a dictionary.
    A model of digits takes one path or several; with `single`, each picture is one character.
    The other methods take rows that are coded like the training rows. `dataclasses.replace` gives the same
    fit with another k or threshold, at no cost.
    """

    features: Features
    knn: KNN
    notes: tuple[str, ...] = ()  # on what was guessed, left out or lowered in fitting it
    _usual_reaches: dict[int, float] = field(default_factory=dict)  # by k
    _last_relearned: dict[int, tuple[Features, KNN]] = field(default_factory=dict)  # by row

    @classmethod
    def fit(
        cls,
        training: Dataset,
        settings: Settings,
        k: int = DEFAULT_K,
        features: Features | None = None,
        progress: Progress = no_progress,
        **state: Any,
    ) -> Self:
        """`features` take the place of those that the settings call for. `state` sets other fields."""
        features = features or fit_features(training, settings, progress)
        knn = KNN(features.index(training, settings), training, settings)
        return cls(training=training, settings=settings, k=k, features=features, knn=knn, **state)

    def __repr__(self) -> str:
        return (
            f"Model({count_of(len(self.training), 'row')}, target={self.training.target_name!r}, k={self.k})"
        )

    # Keeping it

    def to_bytes(self) -> bytes:
        state = State(**{each.name: getattr(self, each.name) for each in fields(State)})
        return model_file.pack(state, self.features, self.usual_reach)

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        state, features, usual_reach = model_file.unpack(data, name)
        return cls.fit(**vars(state), features=features, _usual_reaches={state.k: usual_reach})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, training rows included. If that fails, a file already there stays whole."""
        write_file(Path(path), self.to_bytes())

    # Files and DataFrames

    def read(self, new: Any, options: ReadOptions | None = None) -> Queries:
        """A second table, read the way the training table was."""
        if self.schema is None:
            raise InputError("This model was not fitted on a table, so it cannot read one.")
        training: Any = SimpleNamespace(schema=self.schema, dataset=self.training)
        if isinstance(new, str | PathLike):
            return read_queries(read_file(Path(new)), str(new), training, options or ReadOptions())
        frame = pd.DataFrame([dict(new)]) if isinstance(new, Mapping | pd.Series) else pd.DataFrame(new)
        return frame_queries(frame, training)

    def predict(self, new: Any, single: bool = False) -> np.ndarray:
        """(rows,) Labels as training wrote them, or numbers; None or NaN where there is no answer."""
        if self.training.holds_bitmaps:
            return digits.predict_paths(self, new, single)
        queries = self.read(new)
        predicted = self.decided(self.vote(queries.dataset)[0])[:, 0]
        if self.training.classes is None:
            return np.where(queries.unanswerable, np.nan, predicted)
        labels = self.classes_[predicted]
        return (
            np.where(queries.unanswerable, np.array(None), labels) if queries.unanswerable.any() else labels
        )

    def predict_proba(self, new: Any, single: bool = False) -> pd.DataFrame:
        """Each class's share of the vote, with a column per class."""
        if self.training.holds_bitmaps:
            return digits.probabilities_of_paths(self, new, single)
        if self.training.classes is None:
            raise InputError(
                f"The model predicts a number, {self.training.target_name!r}, and has no classes."
            )
        queries = self.read(new)
        shares = self.probabilities(queries.dataset)
        shares[queries.unanswerable] = np.nan
        return pd.DataFrame(shares, new.index if isinstance(new, pd.DataFrame) else None, self.classes_)

    def explain(self, row: Any, single: bool = False) -> Explanation:
        """Why one row gets its answer. Print the result, or see its `voters`."""
        if self.training.holds_bitmaps:
            return digits.explain_path(self, row, single)
        queries = self.read(row)
        if len(queries.dataset) != 1 or queries.unanswerable[0]:
            raise InputError(
                f"explain takes one row with values, not {count_of(len(queries.dataset), 'row')}."
            )
        return self.why(queries.dataset)

    def similar(self, new: Any = None, k: int = 5, *, to: Any = None) -> pd.DataFrame:
        """The k nearest training rows of each new row, of the row with the id `to`, or of every row."""
        ids = [] if to is None else np.atleast_1d(to).tolist()
        return similar_rows(self, k, None if new is None else self.read(new), ids).frame()

    # Coded rows. None stands for the training rows, each answered without its own vote.

    def _points(self, rows: Dataset | None) -> Any:
        return None if rows is None else self.features.transform(rows)

    def poll(self, with_shares: bool = False, ks: Sequence[int] = ()) -> Poll:
        if not self.training.target_name:
            raise InputError("This model has no column to predict; it can only find similar rows.")
        return Poll(ks or [self.k], positive_code(self.decision, self.training), with_shares)

    def vote(
        self,
        rows: Dataset | None,
        progress: Progress = no_progress,
        with_shares: bool = False,
        ks: Sequence[int] = (),
    ) -> tuple[Answers, np.ndarray]:
        """The bare vote at the model's k, or at each of the rising `ks`; and on request the shares."""
        return self.knn.predict(self._points(rows), self.poll(with_shares, ks), progress)

    def probabilities(self, rows: Dataset | None) -> np.ndarray:
        """(rows, classes) Vote shares. A tie's winner is raised by a rounding step, to be the argmax."""
        answers, shares = self.vote(rows, with_shares=True)
        tied = np.flatnonzero(answers.tied)
        shares[tied, answers.predicted[tied, 0]] = np.nextafter(shares[tied].max(axis=1), np.inf)
        return shares

    def stream(
        self,
        rows: Dataset | None,
        ks: Sequence[int],
        consume: Callable[..., object],
        progress: Progress = no_progress,
    ) -> None:
        """As `vote`, block by block."""
        self.knn.stream(self._points(rows), self.poll(ks=ks), consume, progress)

    def decided(self, answers: Answers) -> np.ndarray:
        """(rows, ks) The winners of the vote, overruled by the threshold if there is one."""
        return decide(answers, positive_code(self.decision, self.training), self.threshold)

    def answer(
        self,
        rows: Dataset,
        progress: Progress = no_progress,
        unanswerable: np.ndarray | None = None,
        voted: Answers | None = None,
    ) -> Predictions:
        """The answers, with their probabilities and the reasons to doubt each.

        `voted` is this k's column of an earlier `vote`. Only probabilities then cost a search.
        """
        lists = can_list_probabilities(len(rows), self.training)
        answers, shares = self.vote(rows, progress, lists) if voted is None else (voted, None)

        def shares_of(chosen: np.ndarray | slice) -> np.ndarray:
            return self.vote(rows.take(chosen), with_shares=lists)[1] if shares is None else shares[chosen]

        unusual = answers.reach[:, 0] > self.usual_reach
        outside = np.asarray(self.features.outside(rows).any(axis=1))
        flags = flags_of(answers.tied[:, 0], unusual, outside, unanswerable)
        return Predictions(self, self.named(rows), answers, shares_of, flags)

    def why(self, row: Dataset, most_k: int = EXPLAINED_KS, own_row: int | None = None) -> Explanation:
        """If the one row is training row `own_row`, it is explained without its own vote."""
        features, knn = self.features, self.knn
        if own_row is not None and self.settings.learns and 1 < len(self.training) <= MOST_ROWS_RELEARNED:
            features, knn = self._relearned_without(own_row)
        return explain_row(self, features, knn, row, own_row, most_k, lambda: self.usual_reach)

    def _relearned_without(self, row: int) -> tuple[Features, KNN]:
        """A learned distance has seen the row's answer, so leaving out only its vote would flatter."""
        if (relearned := self._last_relearned.get(row)) is None:
            others = self.training.take(np.delete(np.arange(len(self.training)), row))
            features = fit_features(others, self.settings)
            relearned = (
                features,
                KNN(features.index(self.training, self.settings), self.training, self.settings),
            )
            self._last_relearned.clear()
            self._last_relearned[row] = relearned
        return relearned

    @property
    def usual_reach(self) -> float:
        """The distance within which nearly all training rows find their own voters."""
        if self.k not in self._usual_reaches:
            first = (self.k - 1) // KS_JUDGED_TOGETHER * KS_JUDGED_TOGETHER + 1
            ks = range(first, first + KS_JUDGED_TOGETHER)
            sample = self.features.transform(self.training.take(self.knn.spread_rows(USUAL_SAMPLE)))
            # One more, since each finds itself first.
            reach = self.knn.predict(sample, Poll([k + 1 for k in ks]))[0].reach
            usual = np.quantile(reach, USUAL_SHARE, axis=0, method="higher") * (1 + TOLERANCE)
            self._usual_reaches.update(zip(ks, usual.tolist(), strict=True))
        return self._usual_reaches[self.k]
