"""What is chosen together: an item is the set of its choosers, and two items are as alike as their cosine."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy

from knn_core import limits
from knn_core.errors import InputError
from knn_core.model.frames import decoded
from knn_core.runtime.parallel import Progress, no_progress, run_tasks
from knn_core.tables.baskets import Baskets
from knn_core.wording import quote

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # items, others, shared choosers, cosines
VOTE_POWER = 4  # a basket's vote is its cosine to this power, so that the nearest ones decide
_BLOCK_STEPS = 1_000_000
_MOST_SPELLINGS_TRIED = 20_000


class SimilarItems:
    """Results are frames of `item`, `rank`, `neighbour`, `distance` (1 - cosine), `shared` and `choosers`.

    Items that share nobody are not listed. Of equally near ones, the more chosen comes first, then the
    first by name.
    """

    def __init__(self, baskets: Baskets) -> None:
        self.baskets, self.names = baskets, baskets.names
        chosen = scipy.sparse.csr_array(
            (np.ones(len(baskets.items), bool), (baskets.items, baskets.choosers))
        )
        self._choosers_of = chosen.astype(np.int32)  # (items, choosers)
        self._items_of = self._choosers_of.T.tocsr()
        self.popularity = np.diff(self._choosers_of.indptr)  # (items,) how many chose each
        self.choosers = chosen.shape[1]

    def find(self, name: str) -> int:
        """An item's code. Letter case and outer spaces count only where they tell two items apart."""
        if name in self.names:
            return self.names.index(name)
        folded, wanted = [each.casefold() for each in self.names], " ".join(name.split()).casefold()
        if wanted in folded:
            return folded.index(wanted)
        close = get_close_matches(wanted[:100], folded[:_MOST_SPELLINGS_TRIED], 1)
        hint = f"; the nearest spelling is {quote(self.names[folded.index(close[0])])}" if close else ""
        raise InputError(f"{self.baskets.name} has no item {quote(name)}{hint}.")

    def name_of(self, basket: Sequence[int]) -> str:
        return " + ".join(self.names[item] for item in sorted(set(basket)))

    def _nearest(self, items: np.ndarray, k: int) -> Pairs:
        together = (self._choosers_of[items] @ self._items_of).tocoo()
        differ = items[together.row] != together.col
        own, others, shared = items[together.row[differ]], together.col[differ], together.data[differ]
        # One division of whole numbers, so that equal cosines are equal to the last bit.
        sizes = self.popularity[own].astype(float) * self.popularity[others]
        cosines = np.sqrt(shared.astype(float) ** 2 / sizes)
        best = self._best(own, others, cosines, k)
        return own[best], others[best], shared[best], cosines[best]

    def _listed(self, blocks: list[Pairs]) -> pd.DataFrame:
        items, *pairs = map(np.concatenate, zip(*blocks, strict=True))
        return self._frame(decoded(items, self.names), _ranks(items), *pairs)

    def _best(self, queries: np.ndarray, others: np.ndarray, cosines: np.ndarray, k: int) -> np.ndarray:
        """The places of each query's k best pairs, in order."""
        order = np.lexsort([others, -self.popularity[others], -cosines, queries])
        return order[_ranks(queries[order]) <= k]

    def _frame(
        self, item: object, ranks: np.ndarray, others: np.ndarray, shared: np.ndarray, cosines: np.ndarray
    ) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "item": item,
                "rank": ranks,
                "neighbour": decoded(others, self.names),
                "distance": 1 - cosines,
                "shared": shared,
                "choosers": self.popularity[others],
            }
        )

    def of_every_item(self, k: int, progress: Progress = no_progress) -> pd.DataFrame:
        limits.CELLS.check(len(self.names) * k * 6, f"A list of {k} neighbours for {len(self.names):,} items")
        steps = np.cumsum(self._choosers_of @ np.diff(self._items_of.indptr).astype(np.int64))
        cuts = [0, *(np.flatnonzero(np.diff(steps // _BLOCK_STEPS)) + 1), len(steps)]
        blocks = [np.arange(start, stop) for start, stop in pairwise(cuts)]
        return self._listed(run_tasks(lambda items: self._nearest(items, k), blocks, progress))

    def for_basket(self, basket: Sequence[int], k: int) -> pd.DataFrame:
        """For one item, its nearest. For several, suggestions: baskets like this one vote for their items.

        Then `distance` is 1 - an item's share of that vote, and `shared` counts its voters.
        """
        items = np.unique(basket)
        if len(items) == 1:
            return self._listed([self._nearest(items, k)])
        overlaps = np.bincount(self._choosers_of[items].indices, minlength=self.choosers).astype(float)
        weights = (overlaps / np.sqrt(len(items) * np.diff(self._items_of.indptr).clip(1))) ** VOTE_POWER
        shares = (self._choosers_of @ weights / (weights.sum() or 1)).round(12)
        shares[items] = 0
        others = np.flatnonzero(shares)
        others = others[self._best(np.zeros(len(others), int), others, shares[others], k)]
        voters, ranks = self._choosers_of[others] @ (overlaps > 0), np.arange(1, len(others) + 1)
        return self._frame(self.name_of(basket), ranks, others, voters, shares[others])


def _ranks(queries: np.ndarray) -> np.ndarray:
    """From 1, within each run of a sorted array."""
    return np.arange(1, len(queries) + 1) - queries.searchsorted(queries)
