"""The record, in another tool's layout."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import Json

app = typer.Typer()


@app.command()
def export(
    run: Annotated[str | None, Argument(metavar="[RUN]", help="By default, the newest.")] = None,
    to: Annotated[Path | None, Option(metavar="DIR", help="Write here in place of .bemyagent/work.")] = None,
    json: Json = False,
) -> None:
    """Write a run's think, tasks, execute and verify files, in the .bemyagent layout."""
    from remit.app.project import Project
    from remit.app.upkeep.export import export
    from remit.cli import terminal
    from remit.cli.narrate import narrate

    exported = export(Project.here(), run, to, lambda entry, run: (text.plain for text in narrate(entry, run)))
    lines = [terminal.line(f"Run {exported.run} is in {exported.folder}")]
    lines += [terminal.line(f"{task.id}: {task.verdict} (item {task.item})", indent=2) for task in exported.tasks]
    terminal.emit(exported, json, lambda: lines)
