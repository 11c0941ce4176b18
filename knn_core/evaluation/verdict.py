"""Whether tuning helps, judged on rows that the search never saw."""

from dataclasses import dataclass, replace

import numpy as np

from knn_core.evaluation.curve import Contest
from knn_core.evaluation.metrics import Results, Scorer
from knn_core.evaluation.splits import Plan
from knn_core.evaluation.tuning import Tuning


@dataclass(frozen=True, eq=False)
class Verdict:
    chosen: Tuning  # from all the training rows: the model to use
    feature_weights: np.ndarray  # (columns,) of that model, the heaviest being 1
    scorer: Scorer
    results: Results  # of a whole search of its own in each split, k included
    contest: Contest  # after tuning against before

    @property
    def after(self) -> float:
        return self.contest.first

    @property
    def before(self) -> float:
        return self.contest.second

    @property
    def clear(self) -> bool:
        return self.contest.clear

    @property
    def sentences(self) -> tuple[str, ...]:
        scorer, size = self.scorer, "a clear gain" if self.contest.first_is_better else "a clear loss"
        return (
            *self.chosen.sentences,
            f"On rows that the search never saw, the {scorer.name} is {scorer.text(self.before)} before "
            f"tuning and {scorer.text(self.after)} after: {size if self.clear else 'too close to call'}.",
        )


def fair_plan(plan: Plan) -> tuple[Plan, tuple[str, ...]]:
    """The nearest plan under which tuning sees no test row, and a note if that is another plan."""
    if plan.kind == "loo":
        note = "Tuning, baselines and costs need a new fit for every row, so they are tested in 10 folds."
        return Plan(seed=plan.seed), (note,)
    if plan.kind == "textbook":
        note = "This is the textbook's split, but scaled on its training rows only."
        return replace(plan, kind="first", share=0.5), (note,)
    return plan, ()
