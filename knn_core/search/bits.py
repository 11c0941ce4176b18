"""0/1 data: 32 columns to a word, and a distance that is a count of unequal bits."""

import numpy as np

from knn_core.search.rows import Rows
from knn_core.search.scan import scan
from knn_core.search.shortlist import Candidates, Margin
from knn_core.search.tiles import BITS, MOST_BIT_WORDS, Encoded, lay_out

_CHUNK_CELLS = 1 << 19
_EXACT = Margin(squared=False, growth=1.0, ceiling=1e30)


def pack(rows: np.ndarray | Rows) -> np.ndarray | None:
    """(rows, words) uint32, or None unless every value is 0 or 1."""
    packed = np.zeros((len(rows), -(-rows.shape[1] // 32) * 4), np.uint8)
    first, step = 0, 1  # other data is nearly always told from its first row
    while first < len(rows):
        chunk = rows[first : first + step]
        ones = chunk if chunk.dtype == np.uint8 else chunk == 1
        if chunk.max() > 1 if ones is chunk else (chunk != ones).any():
            return None
        packed[first : first + step, : -(-rows.shape[1] // 8)] = np.packbits(ones, axis=1, bitorder="little")
        first, step = first + step, _CHUNK_CELLS // rows.shape[1] + 1
    return packed.view(np.uint32)


def unpack(words: np.ndarray, columns: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=columns, bitorder="little")


def _encode(words: np.ndarray) -> Encoded:
    carried = np.require(words, requirements=["C", "W"]).view(np.float32)
    return Encoded(carried, carried, np.empty((len(words), 0), np.float32), np.ones(len(words), np.float32))


class BitScan:
    """Its scores are exact: the Manhattan distance, which is also the square of the Euclidean one."""

    def __init__(self, words: np.ndarray, squared: bool) -> None:
        self._squared, width = squared, words.shape[1]
        cuts = np.linspace(0, width, -(-width // MOST_BIT_WORDS) + 1).astype(np.int64)
        stages = np.column_stack([cuts[:-1], cuts[1:], np.full(len(cuts) - 1, BITS)])
        order = np.arange(len(words))
        self._blocks = lay_out(lambda part: _encode(words[part]), order, 0, np.zeros(width), stages)

    def arrange(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return words[:, :0], np.arange(len(words))

    def propose(
        self, queries: np.ndarray, placed: np.ndarray, k: int, room: int, crowded: bool
    ) -> Candidates:
        found = scan(self._blocks, _EXACT, _encode(queries), np.zeros((len(queries), 2)), k, room)
        if self._squared:
            counts = found.scores[: np.maximum(found.sizes, 0).sum()]
            np.sqrt(counts, out=counts)
        return found
