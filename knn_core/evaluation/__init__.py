"""Splits, sweeps, scores and tuning."""

from knn_core.evaluation.arrays import sweep_k
from knn_core.evaluation.running import chosen_tuning, run_study
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.study import Job, Study
from knn_core.evaluation.sweep import Sweep

__all__ = ["Job", "Plan", "Study", "Sweep", "chosen_tuning", "run_study", "sweep_k"]
