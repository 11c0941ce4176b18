"""Keeping results in a process that many visitors share."""

from contextlib import nullcontext
from functools import cached_property  # noqa: TID251
from typing import TypeVar

Result = TypeVar("Result")
Cache = TypeVar("Cache", dict, list)

_shared: list[dict | list] = []


class lazy(cached_property[Result]):
    """Without the one lock that Python 3.11 keeps for all instances, so two threads may both work it out.

    That lock would make visitors wait for each other, and stall the pool while its holder waits for the pool.
    """

    lock = property(lambda self: nullcontext(), lambda self, lock: None)


def shared(cache: Cache) -> Cache:
    """Marks a module's cache of work on users' data, so that a server can empty it when a visitor leaves."""
    _shared.append(cache)
    return cache


def forget_shared() -> None:
    for cache in _shared:
        cache.clear()
