"""Counting the different texts in a column of names or ids, where a hash table takes ten times as long."""

import numpy as np
import pyarrow as pa

from knn_core.runtime.compiling import compiled


@compiled
def _fingerprints(offsets: np.ndarray, letters: np.ndarray) -> np.ndarray:
    """Each text's FNV-1a hash. At 64 bits, two among a million agree about once in 30 million files."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        mixed = np.uint64(0xCBF29CE484222325)
        for letter in letters[offsets[row] : offsets[row + 1]]:
            mixed = (mixed ^ np.uint64(letter)) * np.uint64(0x100000001B3)
        hashes[row] = mixed
    return hashes


def count_texts(texts: pa.Array, counted: np.ndarray) -> int:
    """How many different texts there are in the rows where `counted` is True."""
    _, offsets, letters = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    return count_numbers(_fingerprints(bounds, np.frombuffer(letters, np.uint8))[counted])


def count_numbers(numbers: np.ndarray) -> int:
    """How many different numbers there are, NaN aside, given at least one. Sorts them in place."""
    numbers.sort()
    return int(np.count_nonzero(numbers[1:] > numbers[:-1])) + 1
