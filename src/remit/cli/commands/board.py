"""The board."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Config, Json, owners_project

app = typer.Typer()


@app.command()
def board(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, show_default=False, help="By default, a free one.")] = 0,
    config: Config = None,
    json: Json = False,
) -> None:
    """A live web page: what waits for you, and each item's evidence."""
    import gc
    import sys
    from contextlib import suppress

    from remit.board import server
    from remit.cli import terminal

    link, _, serve = server.listen(owners_project(), config, port)
    # The ledger's state stays for good, so the collector need not walk it while a page waits.
    gc.freeze()
    with suppress(KeyboardInterrupt):
        terminal.emit({"url": link}, json, lambda: [terminal.line(link)])
        sys.stdout.flush()
        note = "Whoever has this link can decide for you. Ctrl-C closes the board; work under way goes on."
        terminal.progress(terminal.line(note, "dim"))
        serve()
