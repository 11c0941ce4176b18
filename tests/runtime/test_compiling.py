import importlib
import sys

import numba
import numpy as np
import pytest
from numba.core import caching, extending
from numba.core.registry import cpu_target

from knn_core.runtime.compiling import compiled
from knn_core.search import lanes


def test_a_kernel_with_nowhere_to_be_cached_still_compiles():
    # Numba finds no cache folder for code that has no file, just as for a read-only install with no home.
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert compiled(namespace["double"])(21) == 42


KERNEL = """
import pieces
from knn_core.runtime.compiling import compiled

@compiled
def total(pair: pieces.Pair):
    return pieces.scaled(pair.first)
"""
PIECES = """
from typing import NamedTuple
from numba import njit

FACTOR = 2
UNUSED = 1

class Pair(NamedTuple):
    first: int; second: int

@njit
def scaled(number):
    return number * FACTOR
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports both files afresh. Gives the kernel's result, and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def run(pieces=PIECES, kernel=KERNEL, name="total"):
        for module, text in ("pieces", pieces), ("kernels", kernel):
            (tmp_path / f"{module}.py").write_text(text)
            monkeypatch.delitem(sys.modules, module, raising=False)
        importlib.invalidate_caches()
        function = getattr(importlib.import_module("kernels"), name)
        return function(sys.modules["pieces"].Pair(first=3, second=4)), bool(function.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("UNUSED = 1", "UNUSED = 5", (6, True)),
        ("FACTOR = 2", "FACTOR = 5", (15, False)),
        ("number * FACTOR", "number + FACTOR", (5, False)),
        ("first: int; second: int", "second: int; first: int", (6, False)),
    ],
)
def test_a_kernel_is_compiled_again_just_when_something_that_it_uses_changes(run, old, new, expected):
    assert run() == (6, False)
    assert run(PIECES.replace(old, new)) == expected


def test_stale_files_are_deleted(run, tmp_path):
    run()
    run(PIECES.replace("FACTOR = 2", "FACTOR = 5"))
    assert len(list(tmp_path.glob("__pycache__/*"))) == 2
    run(kernel=KERNEL.replace("total", "renamed"), name="renamed")
    assert [path.name[:15] for path in tmp_path.glob("__pycache__/*")] == ["kernels.renamed"] * 2


def test_the_private_parts_of_numba_are_where_we_expect_them():
    # Setting an attribute or an option that numba no longer reads would fail in silence.
    assert isinstance(numba.njit(lambda: 0)._cache, caching.NullCache)
    assert isinstance(caching.FunctionCache(compiled)._cache_file, caching.IndexDataCacheFile)
    assert isinstance(lanes.load, extending._Intrinsic)
    assert len(cpu_target.target_context.codegen().magic_tuple()) == 3
    with pytest.raises(Exception, match="NRT"):
        lanes.kernel(lambda: np.zeros(1))()
