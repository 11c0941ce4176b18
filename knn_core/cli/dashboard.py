"""`knn-workbench` with no command: start the dashboard."""

from argparse import Namespace

from streamlit.web import cli

from knn_core.runtime.paths import DASHBOARD


def run(args: Namespace) -> None:
    options = {"--server.port": args.port, "--server.address": args.address}
    given = [f"{flag}={value}" for flag, value in options.items() if value is not None]
    cli.main(["run", str(DASHBOARD / "app.py"), *given], prog_name="streamlit")
