"""Remit as tools for the owner's own agent."""

from pathlib import Path

import typer

from remit.cli.commands.shared import FRONTS

app = typer.Typer()


@app.command(rich_help_panel=FRONTS)
def mcp() -> None:
    """Serve Remit's tools to your own Claude Code or Codex, which starts this command."""
    from remit.mcp.server import build

    build(Path.cwd()).run("stdio")
