"""The project docs against the repository, and the record in the shape of a `.bemyagent/` workspace."""

import typer

app = typer.Typer()
