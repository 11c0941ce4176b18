"""The command line that repeats a sweep, quoted for a POSIX shell."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from knn_core.evaluation import Job, Plan
from knn_core.evaluation.wording import spell_ks
from knn_core.export.origin import DigitsOrigin, Origin, TableOrigin, changed, format_only
from knn_core.settings import Decision


def _flag(name: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        return [flag]
    # Joined by "=", a name that starts with a dash cannot be taken for a flag.
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _data(origin: Origin, plan: Plan) -> Iterator[str]:
    if isinstance(origin, DigitsOrigin):
        yield from map(_path, origin.files)
        yield from ["--digits"] + ["--pixels"] * origin.pixels + ["--test-folder"] * (plan.kind == "file")
        return
    yield _path(origin.name)
    if origin.test:
        yield from ("-t", _path(origin.test))
        if origin.test_options.sheet:
            yield from _flag("test_sheet", origin.test_options.sheet)
    for name, value in changed(origin.options).items():
        if name == "header":
            value = "yes" if value else "no"
        for item in value if isinstance(value, tuple) else [value]:
            yield from _flag(name, item)


def _split(plan: Plan) -> Iterator[str]:
    yield from {
        "folds": _flag("folds", plan.folds) + _flag("repeats", plan.repeats) * (plan.repeats > 1),
        "holdout": _flag("holdout", plan.share),
        "first": _flag("first-rows", plan.share),
        "loo": ["--loo"],
        "textbook": ["--textbook"],
        "file": [],
    }[plan.kind]
    if plan.seed:
        yield from _flag("seed", plan.seed)


def _is_read_alike(origin: TableOrigin) -> bool:
    """One set of flags serves both files, but for the sheet."""
    training, test = format_only(origin.options), origin.test_options
    has_its_sheet = test.sheet or not training.sheet or origin.test == origin.name
    return bool(has_its_sheet) and replace(test, sheet=training.sheet, missing=training.missing) == training


def _decision(decision: Decision) -> Iterator[str]:
    yield from _flag("positive", decision.positive)
    if decision.costs:
        yield from _flag("cost", ":".join(map(repr, decision.costs)))
    elif decision.threshold is not None:
        yield from _flag("threshold", decision.threshold)


def command_line(origin: Origin, job: Job) -> str:
    if isinstance(origin, TableOrigin) and origin.test and not _is_read_alike(origin):
        return (
            "# Use the script: the command cannot read the test file in another way than the training file."
        )
    words = [
        "knn-workbench",
        "sweep",
        *_data(origin, job.plan),
        "-k",
        spell_ks(job.ks, "-", ","),
        *_split(job.plan),
        *(_decision(job.decision) if job.decision else ()),
    ]
    settings = changed(job.settings)
    if isinstance(origin, DigitsOrigin):
        settings.pop("scaling", None)  # digits are never scaled
    elif job.settings.metric == "cosine":  # which has another default
        settings["scaling"] = job.settings.scaling
    for name, value in (
        *settings.items(),
        ("score", job.score),
        ("tune", job.tune),
        ("baselines", job.baselines),
    ):
        words += _flag(name, value) if value else []
    for name in job.compare:
        words += _flag("compare", name)
    return shlex.join(words)
