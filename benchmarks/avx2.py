"""Holds every library to AVX2, which is the most that most computers have."""

import os
import subprocess
import sys
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

NATIVE = "--native"
ENVIRONMENT = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NUMBA_CACHE_DIR": str(Path(__file__).parent / "__pycache__" / "avx2"),
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    # Also keeps faiss's older OpenBLAS from taking a CPU that it does not know for a very old one.
    "OPENBLAS_CORETYPE": "Haswell",
}


def hold_to_avx2() -> None:
    """Run this command again with the settings, which libraries read as they load, unless told NATIVE."""
    if NATIVE in sys.argv:
        sys.argv.remove(NATIVE)
    elif get_host_cpu_features().get("avx2") and not ENVIRONMENT.items() <= os.environ.items():
        sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=os.environ | ENVIRONMENT))
