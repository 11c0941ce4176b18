"""Where the dashboard and the built-in data are: inside an installed package, or beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
DATA = DASHBOARD / "data"
