"""Turning loops into machine code, which is kept on disk for as long as all that went into it is unchanged.

Numba alone checks only a kernel's own file, though pieces and constants from other files are compiled in.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.extending import _Intrinsic
from numba.extending import is_jitted

_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Decorates a kernel, which then runs without the GIL and is cached on disk between runs."""
    kernel: Any = njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # a read-only install, run by a user with no home folder
        kernel._cache = _KernelCache(kernel)
    for value in function.__globals__.values():
        if isinstance(value, _Intrinsic):
            _source_of(value.__module__)  # now, while the file is still the one that was imported
    return kernel


class _KernelCache(FunctionCache):
    """Has the kernel's fingerprint in the names of its files, so that a stale one is never even opened."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel, self._module = kernel, Path(inspect.getfile(kernel.py_func)).stem

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not in `__init__`: a kernel may use pieces that stand below it in its file.
        fingerprint = hashlib.sha256(repr(list(_ingredients(self._kernel, set()))).encode()).hexdigest()
        self._name_now = f"{self._module}.{self._kernel.__name__}-{fingerprint[:16]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self._name_now}.{_PYTHON}", fingerprint)
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        """Also deletes this kernel's earlier versions, and the kernels that its file no longer has."""
        with suppress(OSError):  # a full disk only costs the next run some time
            super().save_overload(signature, code)
            for path in Path(self.cache_path).glob(f"{self._module}.*-*.{_PYTHON}.*nb[ic]"):
                name = path.name.partition("-")[0].partition(".")[2]
                is_earlier = name == self._kernel.__name__ and not path.name.startswith(self._name_now)
                if is_earlier or name not in self._kernel.py_func.__globals__:
                    path.unlink(missing_ok=True)


@cache
def _source_of(module: str) -> str:
    return inspect.getsource(sys.modules[module])


def _ingredients(value: Any, seen: set[int]) -> Iterator[object]:
    """All that `value` brings into a kernel's machine code, in a form that is the same in every process."""
    if is_jitted(value):
        if id(value) not in seen:
            seen.add(id(value))
            function = value.py_func
            used = _globals_used(function.__code__, function.__globals__)
            annotations = function.__annotations__.values()
            parts = (
                function.__code__,
                function.__defaults__,
                *value.targetoptions.items(),
                *annotations,
                *used,
            )
            yield from _ingredients(parts, seen)
    elif isinstance(value, _Intrinsic):
        yield _source_of(value.__module__)  # its file also gives meaning to the types that it returns
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, type) and hasattr(value, "_fields"):  # a named tuple
        yield value.__module__, value.__name__, value._fields
        yield from _ingredients(tuple(value.__annotations__.values()), seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | bytes | np.generic | None):
        yield value


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """What the code may name, directly or as `module.name`."""
    for name in code.co_names:
        value = namespace.get(name)
        if isinstance(value, ModuleType):
            yield from (vars(value)[attribute] for attribute in code.co_names if attribute in vars(value))
        elif name in namespace:
            yield value
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_used(inner, namespace)
