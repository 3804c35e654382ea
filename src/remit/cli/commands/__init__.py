"""Commands and their flags. Each imports what it needs when it runs, so that it pays for no other."""

from importlib import import_module
from typing import Annotated

import typer
from typer import Option

from remit.cli import usage


def app_for(first_argument: str) -> typer.Typer:
    """The app with only that command's module. Any other word loads them all, so that a typo gets a suggestion."""
    app = typer.Typer(
        help=usage.ABOUT,
        callback=_top,
        add_completion=False,
        pretty_exceptions_enable=False,
        # Typer's boxed help shows a switch as `--json <bool>`, as if it took a value.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if first_argument in usage.MODULES:
        modules = [usage.MODULES[first_argument]]
    else:
        modules = list(dict.fromkeys(usage.MODULES.values()))
    for module in modules:
        app.add_typer(import_module(f"{__name__}.{module}").app)
    return app


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"remit {version('remit')}")
        raise typer.Exit


def _top(_: Annotated[bool, Option("--version", callback=_version, help="Print the version.")] = False) -> None:
    pass
