"""Exact k-nearest neighbours whose answers never depend on the order of the rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knn_core.api import fit, load
    from knn_core.estimators import KNNClassifier, KNNRegressor
    from knn_core.evaluation import sweep_k
    from knn_core.model.pipeline import Model
    from knn_core.table_estimators import TableClassifier, TableRegressor
    from knn_core.tables import NO_TARGET

__all__ = [
    "NO_TARGET",
    "KNNClassifier",
    "KNNRegressor",
    "Model",
    "TableClassifier",
    "TableRegressor",
    "fit",
    "load",
    "sweep_k",
]

_MODULES = {
    "api": ("fit", "load"),
    "estimators": ("KNNClassifier", "KNNRegressor"),
    "evaluation": ("sweep_k",),
    "model.pipeline": ("Model",),
    "table_estimators": ("TableClassifier", "TableRegressor"),
    "tables": ("NO_TARGET",),
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and the home page do not wait for scikit-learn and numba.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"knn_core.{module}"), name)
    raise AttributeError(f"module 'knn_core' has no attribute {name!r}")
