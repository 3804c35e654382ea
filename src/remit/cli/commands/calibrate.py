"""How good the gates are."""

import typer

app = typer.Typer()
