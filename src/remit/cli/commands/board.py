"""The board."""

import typer

app = typer.Typer()
