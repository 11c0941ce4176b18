"""Whether tuning helps, judged on rows that the search never saw."""

from dataclasses import dataclass, replace

import numpy as np

from knn_core.dataset import Dataset
from knn_core.evaluation.curve import Z
from knn_core.evaluation.measures import Measure
from knn_core.evaluation.splits import Plan, splits
from knn_core.evaluation.sweep import Sweep, sweep
from knn_core.evaluation.tuning import Tuning, tune
from knn_core.features import LearnedSpace, fit_space
from knn_core.runtime.parallel import Progress, part_of
from knn_core.settings import Settings


@dataclass(frozen=True, eq=False)
class Trial:
    """A whole search of its own in each split, and the answers of its choice on that split's test rows."""

    chosen: Tuning  # from all the training rows: the model to use
    feature_weights: np.ndarray  # (columns,) of that model, the heaviest being 1
    by_split: list[Settings]
    answers: Sweep  # two rows of answers: before tuning, and after


@dataclass(frozen=True, eq=False)
class Verdict:
    chosen: Tuning
    feature_weights: np.ndarray
    measure: Measure
    before: float
    after: float
    clear: bool  # whether the difference is beyond noise

    @property
    def improved(self) -> bool:
        return self.measure.sign * (self.before - self.after) > 0

    @property
    def sentences(self) -> tuple[str, ...]:
        measure = self.measure
        size = "too close to call" if not self.clear else "a clear gain" if self.improved else "a clear loss"
        return (
            *self.chosen.sentences,
            f"On rows that the search never saw, the {measure.name} is {measure.text(self.before)} before "
            f"tuning and {measure.text(self.after)} after: {size}.",
        )


def fair_plan(plan: Plan) -> tuple[Plan, tuple[str, ...]]:
    """The nearest plan under which tuning sees no test row, and a note if that is another plan."""
    if plan.kind == "loo":
        return Plan(seed=plan.seed), (
            "Tuning cannot be repeated for every row, so it is tested in 10 folds.",
        )
    if plan.kind == "textbook":
        note = "Tuning is tested on the textbook's split, but scaled on its training rows only."
        return replace(plan, kind="first", share=0.5), (note,)
    return plan, ()


def _at_own_k(
    dataset: Dataset, plan: Plan, settings: list[Settings], ks: list[int], progress: Progress
) -> Sweep:
    """Each split answered at the k that its own search chose."""
    swept = sweep(dataset, plan, settings, ks, progress)
    places = np.repeat([swept.ks.index(k) for k in ks], swept.split_sizes)
    return replace(swept, predicted=swept.predicted[places, np.arange(swept.tested)])


def try_tuning(dataset: Dataset, plan: Plan, plain: Settings, progress: Progress) -> Trial:
    count = plan.count(len(dataset))
    steps, tunings, training = count + 2 + (count > 1), [], dataset
    for number, split in enumerate(splits(dataset, plan)):
        training = dataset.take(split.train)
        tunings.append(tune(training, plain, plan.seed, part_of(progress, number, steps)))
    chosen = tunings[0]
    if count > 1:
        training, chosen = dataset, tune(dataset, plain, plan.seed, part_of(progress, count, steps))

    by_split = [tuning.settings for tuning in tunings]
    plain_ks, tuned_ks = [tuning.plain_k for tuning in tunings], [tuning.k for tuning in tunings]
    before = _at_own_k(dataset, plan, [plain] * count, plain_ks, part_of(progress, steps - 2, steps))
    after = _at_own_k(dataset, plan, by_split, tuned_ks, part_of(progress, steps - 1, steps))
    space = fit_space(training, chosen.settings)
    weights = space.column_weights if isinstance(space, LearnedSpace) else np.ones(len(dataset.columns))
    return Trial(
        chosen, weights, by_split, replace(after, predicted=np.stack([before.predicted, after.predicted]))
    )


def verdict_on(trial: Trial, measure: Measure) -> Verdict:
    answers = trial.answers
    before, after = (measure.of(answers.true, predicted) for predicted in answers.predicted)
    clear = abs(before.value - after.value) > Z * answers.standard_error(before.pulls - after.pulls)
    return Verdict(trial.chosen, trial.feature_weights, measure, before.value, after.value, clear)
