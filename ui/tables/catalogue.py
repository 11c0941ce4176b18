"""The tables that every visitor can choose and a link can name: the built-in ones, and the host's."""

import logging
import os
import threading
from collections import defaultdict
from functools import cache
from pathlib import Path

from knn_core.errors import InputError
from knn_core.runtime.files import read_file
from knn_core.runtime.paths import DASHBOARD
from knn_core.tables import BUILT_IN, ReadOptions, built_in_table
from ui.tables.source import Source
from ui.workspace import Choices

_log = logging.getLogger(__name__)
_read: dict[str, tuple[object, Source]] = {}  # by name, with the version of its file
_reading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def _folder() -> Path:
    return Path(os.environ.get("KNN_TABLES") or DASHBOARD / "tables")


def _hosted() -> dict[str, Path]:
    """A suffix keeps their names apart from the built-in ones. Notes and Office's locks are skipped."""
    paths = sorted(_folder().glob("*.*"), key=lambda path: path.name.casefold())
    return {
        path.name: path
        for path in paths
        if path.is_file() and not path.name.startswith((".", "~$")) and path.suffix.lower() != ".md"
    }


def titles() -> dict[str, str]:
    """By the name that a link gives."""
    return {name: name for name in _hosted()} | BUILT_IN


def _load(name: str, path: Path | None) -> Source:
    if path is None:
        source = Source(*built_in_table(name), Choices(), example=name)
    else:
        try:
            source = Source(name, read_file(path), Choices())
        except InputError as error:  # its sentence would tell visitors the server's paths
            _log.warning("%s", error)
            problem = f"{name} is too large for this server, or cannot be opened; its host has been told."
            return Source(name, b"", Choices(), problem=problem, read_with=ReadOptions())
    source.read_quietly()
    if source.contents:  # all who share the file share its fit
        source.contents = source.contents._replace(first_fit=cache(source.contents.first_fit))
    else:
        _log.warning("In %s: %s", _folder(), source.problem)
    return source


def shared(name: str) -> Source:
    """One of `titles`, read once for all, and again if the host replaces it. Visitors change copies."""
    path = _hosted().get(name)
    version = path and (path, path.stat().st_mtime_ns, path.stat().st_size)
    with _reading[name]:
        if name not in _read or _read[name][0] != version:
            _read[name] = version, _load(name, path)
        return _read[name][1]


def read_hosted() -> None:
    """So that the host hears of a bad file at the start, and no visitor waits for a good one."""
    if os.environ.get("KNN_TABLES") and not _folder().is_dir():
        _log.warning("KNN_TABLES names %s, which is not a folder.", _folder())
    for name in _hosted():
        shared(name)
