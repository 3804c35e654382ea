"""Agent files for other tools."""

import typer

app = typer.Typer()
