"""Talking with the planner."""

from typing import Annotated

import typer
from typer import Argument

from remit.cli.commands.shared import Config, Json, owners_project

app = typer.Typer()


@app.command()
def chat(
    message: Annotated[str | None, Argument(metavar="[MESSAGE]", help="Your first message.")] = None,
    config: Config = None,
    json: Json = False,
) -> int:
    """Talk with the planner, which changes nothing and may propose a request."""
    from pathlib import Path

    from remit.app import talk
    from remit.charter import files
    from remit.cli import chat, terminal

    project = owners_project()
    if terminal.attended() and not json:
        chat.converse(project, message, config)
        return 0
    text = files.read_text(Path("-")) if message is None else message
    answer = chat.turn(project, talk.prepare(project, config, terminal.say), text, config)
    how = [terminal.line(f"Nothing has started. To start it: {answer.command}")] if answer.command else []
    terminal.emit(answer, json, lambda: [*chat.reply(answer), *how])
    return 1 if answer.text is None else 0
