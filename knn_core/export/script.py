"""A short Python script that repeats a sweep. Users' names enter it only through `repr`, as literals."""

from dataclasses import is_dataclass

from knn_core.evaluation import Job
from knn_core.evaluation.wording import runs
from knn_core.export.origin import DigitsOrigin, Origin, TableOrigin, changed
from knn_core.settings import Decision

HOW_TO_INSTALL = (
    "This script needs kNN Workbench: run `pip install .` in its folder, "
    "or after `make run` use that folder's .venv/bin/python."
)
TEMPLATE = '''"""Repeats a sweep of k from kNN Workbench. Run it in the folder that holds your data."""

{path_import}try:
    import pandas as pd

    from knn_core.evaluation import Job, Plan, run_study
    from knn_core.settings import {settings}
    {reader}
except ModuleNotFoundError:
    raise SystemExit(
        {how_to_install!r}
    )
{loading}

job = Job(
{job}
)
study = run_study({data})

print(pd.DataFrame(study.text_columns()).to_string(index=False))
print(*study.sentences, *study.warnings, *study.notes, sep="\\n")
'''


def _literal(value: object) -> str:
    if isinstance(value, Decision) or not is_dataclass(value):
        return repr(value)
    return f"{type(value).__name__}({', '.join(f'{name}={part!r}' for name, part in changed(value).items())})"


def _load_table(origin: TableOrigin) -> list[str]:
    names = ["ReadOptions", *["built_in_table"] * bool(origin.example), *["read_queries"] * bool(origin.test)]
    lines = [f"from knn_core.tables import {', '.join(names)}, read_table", ""]
    if origin.example:
        lines.append(f"name, data = built_in_table({origin.example!r})")
    else:
        lines += [f"name = {origin.name!r}", "data = Path(name).read_bytes()"]
    lines += [f"table = read_table(data, name, {_literal(origin.options)})", "training = table.dataset"]
    if origin.test:
        options = _literal(origin.test_options)
        lines.append(f"test_name = {origin.test!r}")
        lines.append(
            f"test = read_queries(Path(test_name).read_bytes(), test_name, table, {options}).dataset"
        )
    return lines


def _load_digits(origin: DigitsOrigin, test_folder: bool) -> list[str]:
    return [
        "from knn_core.digits.files.paths import load_digits",
        "",
        f"digits = load_digits({list(origin.files)!r}, pixels={origin.pixels}, test_folder={test_folder})",
        "training, test = digits.training, digits.test",
    ]


def python_script(origin: Origin, job: Job) -> str:
    has_test = job.plan.kind == "file"
    reader, *lines = (
        _load_digits(origin, has_test) if isinstance(origin, DigitsOrigin) else _load_table(origin)
    )
    loading = "\n".join(lines)
    ks = f"range({job.ks[0]}, {job.ks[-1] + 1})" if len(runs(job.ks)) == 1 else repr(list(job.ks))
    choices = {"plan": job.plan, "settings": job.settings} | changed(job)
    arguments = {"ks": ks} | {name: _literal(value) for name, value in choices.items() if name != "ks"}
    return TEMPLATE.format(
        path_import="from pathlib import Path\n\n" * ("Path(" in loading),
        settings="Decision, Settings" if job.decision else "Settings",
        reader=reader,
        how_to_install=HOW_TO_INSTALL,
        loading=loading,
        job="\n".join(f"    {name}={value}," for name, value in arguments.items()),
        data="training, job" + ", test" * has_test + ", table=table" * isinstance(origin, TableOrigin),
    )
