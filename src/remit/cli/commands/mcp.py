"""Remit as tools for the owner's own agent."""

import typer

app = typer.Typer()
