"""Remit as tools for the owner's own agent."""

from pathlib import Path

import typer

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve Remit's tools to your own Claude Code or Codex, which starts this command."""
    from remit.mcp.server import build

    build(Path.cwd()).run("stdio")
