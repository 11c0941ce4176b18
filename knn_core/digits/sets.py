"""Named, labelled bitmaps, and the set that ships with the product."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Self

import numpy as np

from knn_core.digits.bitmaps import SIDE
from knn_core.runtime.paths import DATA

BUILT_IN_FILE = DATA / "digits.npz"


@dataclass(frozen=True, eq=False)
class DigitSet:
    bits: np.ndarray  # (digits, 32, 4) uint8, eight pixels to a byte: every visitor keeps their sets
    labels: tuple[str, ...]  # "" where the answer is not known
    names: tuple[str, ...]

    @classmethod
    def of(cls, bitmaps: np.ndarray, labels: Sequence[str], names: Sequence[str]) -> Self:
        return cls(np.packbits(bitmaps, axis=2), tuple(labels), tuple(names))

    @classmethod
    def empty(cls) -> Self:
        return cls.of(np.zeros((0, SIDE, SIDE), np.uint8), (), ())

    @classmethod
    def join(cls, parts: Sequence["DigitSet"]) -> Self:
        return cls(
            np.concatenate([cls.empty().bits, *(part.bits for part in parts)]),
            tuple(label for part in parts for label in part.labels),
            tuple(name for part in parts for name in part.names),
        )

    def __len__(self) -> int:
        return len(self.bits)

    @property
    def bitmaps(self) -> np.ndarray:
        """(digits, 32, 32) uint8, 1 for ink. They are unpacked anew each time."""
        return np.unpackbits(self.bits, axis=2)

    def bitmap(self, row: int) -> np.ndarray:
        return np.unpackbits(self.bits[row], axis=1)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.labels) - {""}))

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return type(self)(
            self.bits[np.asarray(rows, dtype=np.intp)],
            tuple(self.labels[row] for row in rows),
            tuple(self.names[row] for row in rows),
        )

    def updated(self, newer: "DigitSet") -> Self:
        """Both sets together. Where they hold the same bitmap, the newer label stands."""
        both = self.join([self, newer])
        return both.take(sorted({bytes(bits): row for row, bits in enumerate(both.bits)}.values()))

    def without(self, others: "DigitSet") -> Self:
        unwanted = set(map(bytes, others.bits))
        return self.take([row for row, bits in enumerate(self.bits) if bytes(bits) not in unwanted])

    def labelled(self) -> Self:
        return self.take([row for row, label in enumerate(self.labels) if label])


@cache
def built_in_digits() -> DigitSet:
    """5,000 MNIST and 1,797 UCI digits, and a few generated ones. data/README.md credits them."""
    with np.load(BUILT_IN_FILE) as stored:
        bits = stored["bits"]
        labels = tuple(map(str, stored["labels"].tolist()))
        sources = stored["sources"].tolist()
    bits.flags.writeable = False  # every visitor shares it
    names = (f"{source} {n}" for source, group in groupby(sources) for n, _ in enumerate(group, 1))
    return DigitSet(bits, labels, tuple(names))
