import os
import subprocess
import sys

SCRIPT = """
import pickle
import numpy as np
from numba.core.registry import CPUDispatcher
from knn_core.search import Index, warm_up

warm_up()
CPUDispatcher.compile = None
for columns in (1, 9, 40):
    for dtype in (bool, np.uint8, np.int64, np.float32, np.float64):
        sizes = np.random.default_rng(0).random((3000, 1))
        rows = (sizes * np.arange(2, columns + 2) // 1).astype(dtype, "F")
        rows.flags.writeable = False
        nominal = np.arange(columns) % 2
        for metric, mismatch in (("euclidean", None), ("cosine", None), ("manhattan", nominal)):
            index = pickle.loads(pickle.dumps(Index(rows, metric, mismatch)))
            for queries in (rows[:1], rows[::2] / 2, None):
                index.nearest_rows(queries, np.int32(3))
"""


def test_nothing_is_compiled_after_warming_up():
    subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
    )
