"""The record, in another tool's layout."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import LEARNING, Json

app = typer.Typer()


@app.command(rich_help_panel=LEARNING)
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

    data = export(Project.here(), run, to, lambda entry, run: (text.plain for text in narrate(entry, run)))
    lines = [terminal.line(f"Run {data['run']} is in {data['folder']}")]
    lines += [terminal.line(f"{one['id']}: {one['verdict']} (item {one['item']})", indent=2) for one in data["tasks"]]
    terminal.emit(data, json, lambda: lines)
