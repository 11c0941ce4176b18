"""Calling the class to catch from its probability, in place of the vote's winner."""

from dataclasses import replace

import numpy as np

from knn_core.dataset import Dataset
from knn_core.errors import InputError
from knn_core.model.voting import NOBODY, Answers
from knn_core.settings import Decision
from knn_core.tables import Schema
from knn_core.wording import quote, quote_all

RISK_ROUNDING = 1e-6  # risks are float32, and 3 votes of 10 must reach a threshold of 0.3


def positive_code(decision: Decision | None, training: Dataset) -> int:
    return NOBODY if decision is None else (training.classes or ()).index(decision.positive)


def checked_decision(
    decision: Decision | None, training: Dataset, schema: Schema | None = None, score: str | None = None
) -> Decision | None:
    """With the class to catch as training names it. To score two classes by AUC, that is the rarer one."""
    classes = training.classes
    if decision is None:
        if score == "auc" and classes and len(classes) == 2:
            return Decision(classes[np.bincount(training.target).argmin()])
        return None
    if classes is None:
        raise InputError(
            f"{quote(training.target_name)} is not a column of classes, so there is none to catch."
        )
    if decision.positive in classes:
        return decision
    shown, wanted = dict(schema.shown_classes) if schema else {}, _meaning(decision.positive)
    alike = [label for label in classes if wanted in (_meaning(label), _meaning(shown.get(label, label)))]
    if len(alike) != 1:
        raise InputError(
            f"There is no class {quote(decision.positive)} to catch; there are {quote_all(classes)}."
        )
    return replace(decision, positive=alike[0])


def _meaning(label: str) -> str | float:
    """The same for `Yes` and `yes`, and for `1` and `1.0`."""
    try:
        return float(label)
    except ValueError:
        return label.strip().casefold()


def renamed(decision: Decision, training: Dataset, shown: Dataset) -> Decision:
    """For the same classes under other names."""
    return replace(decision, positive=(shown.classes or ())[positive_code(decision, training)])


def reaches(risk: np.ndarray, threshold: float | np.ndarray) -> np.ndarray:
    return risk >= threshold - RISK_ROUNDING


def decide(answers: Answers, positive: int, threshold: float | np.ndarray | None) -> np.ndarray:
    """(queries, ks) There may be one threshold for each k."""
    if threshold is None:
        return answers.predicted
    return np.where(reaches(answers.risk, threshold), np.int32(positive), answers.otherwise)
