"""Imports point down the list in docs/architecture.md, and never run in a circle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
# From the top. Parts on one line may not use one another.
LAYERS = (
    "app pages",
    "ui knn_core.cli knn_core.__main__ knn_core.warm_up",
    "knn_core.export knn_core.estimators knn_core.table_estimators",
    "knn_core.api",
    "knn_core.evaluation",
    "knn_core.model",
    "knn_core.features",
    "knn_core.search",
    "knn_core.digits",
    "knn_core.tables",
    "knn_core.runtime",
)
ENTRY_POINTS = {("knn_core.__main__", "knn_core.cli"), ("ui", "knn_core.warm_up")}
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for pattern in ("app.py", "pages/*.py", "ui/**/*.py", "knn_core/**/*.py")
    for path in ROOT.glob(pattern)
}


def imported_by(module):
    """Also inside functions and under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(FILES[module].parent.relative_to(ROOT).parts)
            source = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else source for name in names)


# The package's own `__init__` only gathers the public names, and loads them on first use.
IMPORTS = {module: set(imported_by(module)) for module in FILES if module != "knn_core"}


def part_of(module):
    return next((part for part in DEPTHS if f"{module}.".startswith(f"{part}.")), None)


def test_imports_point_down():
    upward = [
        (module, used)
        for module, all_used in IMPORTS.items()
        for used in all_used & FILES.keys()
        if (parts := (part_of(module), part_of(used))) not in ENTRY_POINTS
        and (
            used == "knn_core"
            or (parts[0] != parts[1] and DEPTHS.get(parts[1], 99) <= DEPTHS.get(parts[0], 99))
        )
    ]
    assert upward == []


def test_no_import_runs_in_a_circle():
    assert {*TopologicalSorter(IMPORTS).static_order()} >= IMPORTS.keys()


def test_only_the_command_that_starts_the_dashboard_imports_streamlit():
    users = {module for module, used in IMPORTS.items() if any(name.startswith("streamlit") for name in used)}
    assert {module for module in users if module.startswith("knn_core")} == {"knn_core.cli.dashboard"}
