"""Commands and their flags. Each imports what it needs when it runs, so that `--help` stays quick."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands import (
    agents,
    audit,
    board,
    calibrate,
    chat,
    decide,
    export,
    inspect,
    learn,
    mcp,
    prove,
    work,
    workers,
)

app = typer.Typer(
    help="Run a team of coding agents on this repository. Nothing lands without evidence that Remit ran itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for group in (work, decide, board, chat, mcp, inspect, learn, audit, export, agents, prove, calibrate, workers):
    app.add_typer(group.app)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"remit {version('remit')}")
        raise typer.Exit


@app.callback()
def _top(_: Annotated[bool, Option("--version", callback=_version, help="Print the version.")] = False) -> None:
    pass
