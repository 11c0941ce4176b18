"""The files named on a command line, checked before any work is done."""

import glob
import os
from argparse import Namespace
from pathlib import Path

from knn_core.errors import InputError

OUTPUTS = ("output", "report", "script")


def settle_paths(args: Namespace) -> None:
    """Expand patterns such as `*.png`, which Windows leaves to the program, and refuse an unusable output."""
    inputs: list[Path] = []
    for name, value in vars(args).items():
        if isinstance(value, list) and value and isinstance(value[0], Path):
            value[:] = [match for path in value for match in _matches(path)]
            inputs += value
        elif isinstance(value, Path) and name not in OUTPUTS:
            inputs.append(value)
    outputs: list[Path] = []
    for path in filter(None, (getattr(args, name, None) for name in OUTPUTS)):
        _check_output(path, inputs, outputs)
        outputs.append(path)


def _matches(path: Path) -> list[Path]:
    if os.path.lexists(path):
        return [path]
    return sorted(map(Path, glob.glob(str(path)))) or [path]  # noqa: PTH207 (Path.glob takes no absolute pattern)


def _is_same(one: Path, other: Path) -> bool:
    both_exist = os.path.exists(one) and os.path.exists(other)  # noqa: PTH110 (Path's raises for a bad name)
    return one.samefile(other) if both_exist else os.path.realpath(one) == os.path.realpath(other)


def _check_output(path: Path, inputs: list[Path], outputs: list[Path]) -> None:
    if any(_is_same(path, source) for source in inputs):
        raise InputError(f"{path} is one of the input files, so choose another name for the output.")
    if any(_is_same(path, other) for other in outputs):
        raise InputError(f"{path} is given for two outputs, so choose another name for one of them.")
    try:
        if path.is_dir():
            raise InputError(f"{path} cannot be written: it is a folder.")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written: Permission denied.")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
