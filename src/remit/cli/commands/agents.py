"""Agent files for other tools."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Config, Json

app = typer.Typer()
agents = typer.Typer(help="Give the charters to Claude Code, Cursor and other tools.", no_args_is_help=True)
app.add_typer(agents, name="agents")


@agents.command(short_help="Write the agent files.")
def build(
    check: Annotated[
        bool, Option("--check", help="Write nothing; fail on drift or a charter past its limits.")
    ] = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Write Claude Code's agent files, and one marked block in AGENTS.md, CLAUDE.md and Cursor's rules."""
    from pathlib import Path

    from remit.app.upkeep import agent_files
    from remit.cli import terminal
    from remit.git.repo import Repo

    built = agent_files.build(Repo.find(Path.cwd()).root, config, check)
    lines = [terminal.line(f"Wrote {name}") for name in built.written]
    lines += [terminal.line(f"Removed {name}") for name in built.removed]
    lines += [terminal.line(str(problem), "red" if check else "yellow") for problem in built.problems]
    terminal.emit(built, json, lambda: lines or [terminal.line("The agent files are up to date.", "green")])
    return 1 if check and not built.ok else 0
