"""The model: a schema, fitted features, the training rows, the settings and k."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from knn_core.errors import InputError
from knn_core.model import digits, model_file
from knn_core.model.explanations import Explanation
from knn_core.model.fitted import Fitted
from knn_core.model.frames import as_frame
from knn_core.model.similar import similar_rows
from knn_core.model.state import State
from knn_core.runtime.files import read_file, write_file
from knn_core.tables import Queries, ReadOptions, frame_queries, read_queries
from knn_core.wording import count_of


def lowered_k(k: int, training_rows: int) -> tuple[int, tuple[str, ...]]:
    """A k that the training rows can serve, and a note if that is not the k asked for."""
    if k <= training_rows:
        return k, ()
    return training_rows, (f"k was lowered from {k} to {training_rows}, the number of training rows.",)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Fitted):
    """The only route to an answer. `knn_core.fit` makes one, and `knn_core.load` opens one.

    `predict`, `predict_proba`, `explain` and `similar` take a path, a DataFrame, or one row as a dictionary.
    A model of digits takes one path or several; with `single`, each picture is one character.
    """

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
        is_one_row = isinstance(new, pd.Series) or (
            isinstance(new, Mapping) and not any(map(is_list_like, new.values()))
        )
        return frame_queries(as_frame([dict(new)] if is_one_row else new), training)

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
        if self.training.task == "regression":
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
        if len(queries.dataset) != 1:
            raise InputError(f"explain takes one row, not {len(queries.dataset):,}.")
        if queries.unanswerable[0]:
            raise InputError("The row has no values, so there is no answer to explain.")
        self.check_target()
        return self.why(queries.dataset)

    def similar(self, new: Any = None, k: int = 5, *, to: Any = None) -> pd.DataFrame:
        """The k nearest training rows of each new row, of the row with the id `to`, or of every row."""
        ids = [] if to is None else np.atleast_1d(to).tolist()
        return similar_rows(self, k, None if new is None else self.read(new), ids).frame()
