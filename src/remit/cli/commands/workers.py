"""Many machines."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Config, Json, owners_project

app = typer.Typer()


@app.command()
def worker(
    agent: Annotated[list[str] | None, Option(metavar="NAME", help="Offer only this agent. May be repeated.")] = None,
    config: Config = None,
) -> None:
    """Serve jobs from a shared ledger, until you end it."""
    from remit.app.serving import workers
    from remit.cli import terminal, working

    project = owners_project()
    working.as_a_worker(project, workers.offer(project, config, agent or (), terminal.say))


@app.command()
def migrate(config: Config = None, json: Json = False) -> None:
    """Move this clone's ledger to the configured Postgres, or join it."""
    from remit.app.serving import workers
    from remit.cli import terminal
    from remit.rules.words import counted

    count = workers.migrate(owners_project(), config)
    moved = f"Moved {counted(count, 'fact')}. The old ledger.db is kept, and no longer used. " if count else ""
    text = f"{moved}This clone now uses the database. Start workers with: remit worker"
    terminal.emit({"facts": count}, json, lambda: [terminal.line(text)])
