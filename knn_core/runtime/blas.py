"""Keeps NumPy's matrix products on one thread for a while.

Small products lose more in waking threads than they gain, and their rounding could depend on the number.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def single_threaded_products() -> Iterator[None]:
    """The limit holds for the whole process, so the first thread in sets it and the last one out lifts it."""
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
