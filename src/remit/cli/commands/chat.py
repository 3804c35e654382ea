"""Talking with the planner."""

import typer

app = typer.Typer()
