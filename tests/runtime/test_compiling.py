from knn_core.runtime.compiling import compiled


def test_a_kernel_with_nowhere_to_be_cached_still_compiles():
    # Numba finds no cache folder for code that has no file, just as for a read-only install with no home.
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert compiled(namespace["double"])(21) == 42
