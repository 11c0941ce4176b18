"""Sharing the server's memory among its visitors' tables."""

import asyncio
import gc
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from time import sleep
from weakref import WeakSet

from knn_core import limits
from knn_core.errors import InputError

SHARE_OF_COMPUTER = 0.6
# What a file may take to read, fit and sweep, as a multiple of its size. A workbook is packed.
TIMES_ITS_SIZE, TIMES_IF_PACKED = 20, 60
# Once it is read: its bytes and cells, and its values as read, scaled, indexed and split.
COPIES_OF_FILE, COPIES_OF_VALUES = 2, 4
ALWAYS_FITS = 10 * limits.MEGABYTE  # so that large tables do not shut out a class's small ones
SHARE_ARRIVING = 0.1  # of the budget. A file on its way in is held twice.
SECONDS_BETWEEN_TRIES = 0.3


class NoRoom(InputError):
    """Whoever is refused should let go of the file, or the refused would fill the server."""


@dataclass(eq=False)
class Claim:
    """The memory set aside for one file, for as long as anything holds this."""

    size: int = 0
    is_in: bool = False  # else it only waits
    is_reading: bool = False

    def settle(self, data: bytes, value_bytes: int) -> None:
        self.size = COPIES_OF_FILE * len(data) + COPIES_OF_VALUES * value_bytes


_claims: WeakSet[Claim] = WeakSet()
_deciding = threading.Lock()
_arriving: list[int] = []  # sizes; only the server's event loop touches it


def _budget() -> float:
    budget = limits.MEMORY_MB.value * limits.MEGABYTE
    if not hasattr(os, "sysconf"):  # Windows
        return budget
    return min(budget, SHARE_OF_COMPUTER * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))


def _admit(claim: Claim, size: int, held: int, name: str) -> bool:
    """False while the files being read may yet leave room. A file on its own is held to the limits alone."""
    with _deciding:
        others = [other for other in _claims if other is not claim and other.size > ALWAYS_FITS]
        taken = sum(other.size for other in others)
        if size <= ALWAYS_FITS or not any(other.is_in for other in others) or size + taken <= _budget():
            claim.size, claim.is_in, claim.is_reading = size, True, True
            _claims.add(claim)
            return True
        # Those who wait hold their bytes, so there must be room to wait too.
        if any(other.is_reading for other in others) and held + taken <= _budget():
            claim.size = max(claim.size, held)
            _claims.add(claim)
            return False
    raise NoRoom(
        f"The server's memory is taken by other large tables, so {name} does not fit just now; "
        "remove one of yours, or try again in a few minutes."
    )


@contextmanager
def room_to_read(claim: Claim, name: str, data: bytes, waiting: Callable[[], object]) -> Iterator[None]:
    """Wait for the memory to read a file, or refuse it. Call `claim.settle` inside, if it could be read."""
    size, before = len(data) * (TIMES_IF_PACKED if data.startswith(b"PK") else TIMES_ITS_SIZE), claim.size
    if size > ALWAYS_FITS:
        gc.collect()  # a removed table may be waiting for this
    try:
        while not _admit(claim, size, len(data), name):
            waiting()
            sleep(SECONDS_BETWEEN_TRIES)
        yield
    except BaseException:
        claim.size = max(before, COPIES_OF_FILE * len(data) * claim.is_in)
        raise
    finally:
        claim.is_reading = False


@asynccontextmanager
async def room_to_arrive(size: int) -> AsyncIterator[None]:
    """Hold a large upload back in its browser while too much else is on its way in."""
    while _arriving and size > ALWAYS_FITS and size + sum(_arriving) > SHARE_ARRIVING * _budget():
        await asyncio.sleep(SECONDS_BETWEEN_TRIES)
    _arriving.append(size)
    try:
        yield
    finally:
        _arriving.remove(size)
