"""A matrix that is worked out a few rows at a time, so that a large table needs no second copy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from knn_core.runtime.parallel import run_in_slices
from knn_core.search.grouping import read_only

Step = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Rows:
    """The `chosen` rows of `values`, or all of them, after each of the `steps`."""

    values: np.ndarray
    columns: int  # after the steps
    steps: tuple[Step, ...] = ()  # each treats every row on its own
    chosen: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values if self.chosen is None else self.chosen)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.columns

    def __getitem__(self, which: slice | np.ndarray) -> np.ndarray:
        which = which if self.chosen is None else self.chosen[which]
        rows = self.values[which] if isinstance(which, slice) else self.values.take(which, 0)
        for step in self.steps:
            rows = step(rows)
        return read_only(rows)

    def locate(self, which: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An array, and where `self[which]` stands in it. Unlike indexing, it copies only if it must."""
        if self.steps or (self.chosen is None and isinstance(which, slice)):
            rows = self[which]
            return rows, np.arange(len(rows), dtype=np.int32)
        places = np.asarray(which if self.chosen is None else self.chosen[which])
        return read_only(self.values), places.astype(np.int32, copy=False)

    def then(self, step: Step, columns: int) -> Self:
        return replace(self, columns=columns, steps=(*self.steps, step))

    def computed(self) -> Self:
        """The same rows, held whole."""
        whole = np.empty(self.shape, self[:1].dtype)
        run_in_slices(lambda part: np.copyto(whole[part], self[part]), *self.shape)
        return type(self)(read_only(whole), self.columns)
