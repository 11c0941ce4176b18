"""Turning loops into machine code."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Decorates a kernel, which then runs without the GIL and is cached on disk between runs."""
    compile_with = partial(njit, function, nogil=True, error_model="numpy", **options)
    try:
        return compile_with(cache=True)
    except RuntimeError:  # a read-only install, run by a user with no home folder
        return compile_with(cache=False)
