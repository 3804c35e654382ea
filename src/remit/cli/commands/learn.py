"""Memory, retrospectives and standards."""

import typer

app = typer.Typer()
