"""`knn-workbench` with no command: start the dashboard."""

import os
from argparse import Namespace

from streamlit.web import cli

from knn_core.errors import InputError
from knn_core.runtime.paths import DASHBOARD


def run(args: Namespace) -> None:
    if args.tables:
        if not args.tables.is_dir():
            raise InputError(f"--tables needs a folder, and {args.tables} is not one.")
        os.environ["KNN_TABLES"] = str(args.tables.resolve())
    options = {"--server.port": args.port, "--server.address": args.address}
    given = [f"{flag}={value}" for flag, value in options.items() if value is not None]
    # Watching every imported module for changes would slow each visitor's first page.
    cli.main(
        ["run", str(DASHBOARD / "app.py"), "--server.fileWatcherType=none", *given], prog_name="streamlit"
    )
