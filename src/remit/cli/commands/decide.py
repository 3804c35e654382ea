"""The owner's decisions and controls."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import (
    Config,
    ItemId,
    Json,
    owners_project,
)

app = typer.Typer()


@app.command()
def answer(
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as q3.")],
    choice: Annotated[
        str | None, Argument(metavar="[CHOICE]", help="An option's number from 1, or your own words.")
    ] = None,
    words: Annotated[str | None, Option(metavar="TEXT", help="Your own words, even if they are a number.")] = None,
    option: Annotated[int | None, Option(metavar="N", help="An option, even if another's text is that number.")] = None,
    json: Json = False,
) -> int:
    """Answer a question."""
    from remit.app.deciding import answers
    from remit.cli import follow, terminal

    if [choice, words, option].count(None) != 2:
        raise typer.BadParameter("Give one answer: CHOICE, --words or --option.")
    given: answers.Choice = answers.Typed(choice or "")
    if words is not None:
        given = answers.Words(words)
    if option is not None:
        given = answers.Option(option)
    project = owners_project()
    return follow.after_decision(project, answers.answer(project, question, given, terminal.say), json)


@app.command()
def waive(
    item: ItemId,
    gap: Annotated[str, Argument(metavar="GAP", help="As status lists it, such as gate:security.")],
    why: Annotated[str, Option(metavar="TEXT", help="Your reason, for the record.")],
    json: Json = False,
) -> int:
    """Let one change land despite one gap."""
    from remit.app.deciding import controls
    from remit.cli import follow

    project = owners_project()
    return follow.after_decision(project, controls.waive(project, item, gap, why), json)


@app.command()
def retry(
    item: Annotated[str, Argument(metavar="ITEM", help="An item, or a run for all its parked items.")],
    note: Annotated[str, Option(metavar="TEXT", help="What to do differently.")] = "",
    config: Config = None,
    json: Json = False,
) -> int:
    """Give a parked item a fresh set of attempts."""
    from remit.app.deciding import controls
    from remit.cli import follow, terminal

    project = owners_project()
    return follow.after_decision(project, controls.retry(project, item, note, config, terminal.say), json)


@app.command()
def resume(
    only: Annotated[int | None, Option(hidden=True)] = None,
    config: Annotated[Path | None, Option(hidden=True, help="A run keeps its own configuration.")] = None,
    json: Json = False,
) -> int:
    """Carry on all unfinished work."""
    from remit.app.deciding import controls
    from remit.cli import follow, terminal

    project = owners_project()
    if config:
        terminal.progress(terminal.line("Each run keeps its own configuration; remit retry reads a new one.", "dim"))
    runs = [int(project.find(str(only)).id)] if only else controls.resume(project)
    if not runs:
        runs = controls.last_run(project)
    return follow.to_the_end(project, runs, json, is_detached=only is not None)


@app.command()
def tell(
    id: Annotated[str, Argument(metavar="ID", help="A run or an item.")],
    text: Annotated[str, Argument(metavar="TEXT")],
    json: Json = False,
) -> int:
    """Change your mind. The lead brings the plan in line."""
    from remit.app.deciding import steering
    from remit.cli import follow, terminal

    project = owners_project()
    return follow.after_decision(project, steering.tell(project, id, text, terminal.say), json)


@app.command()
def edit(
    item: ItemId,
    plan: Annotated[Path | None, Option(metavar="FILE", help="Take the item's plan from this file.")] = None,
    json: Json = False,
) -> int:
    """Edit an item's plan yourself, without the lead."""
    from remit.cli import asking, follow

    project = owners_project()
    return follow.after_decision(project, asking.edit_item(project, item, plan), json)


@app.command()
def take(item: ItemId, json: Json = False) -> int:
    """Open an item's work for editing by hand."""
    from remit.app.deciding import takeover
    from remit.cli import follow

    project = owners_project()
    run, folder = takeover.take(project, item)
    activate = " && . .venv/bin/activate" if (folder / ".venv/bin/activate").exists() else ""
    text = f"Edit the files in {folder}\nTo run the tests there, first: cd {shlex.quote(str(folder))}{activate}\n"
    text += f"Then send them through the checks and gates with: remit return {item}"
    return follow.only_report(project, run, json, text, path=str(folder))


@app.command("return")
def give_back(item: ItemId, json: Json = False) -> int:
    """Send your edits through the checks and gates."""
    from remit.app.deciding import takeover
    from remit.cli import follow

    project, decided = takeover.give_back(owners_project(), item)
    return follow.after_decision(project, decided, json)


@app.command()
def stop(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A run or an item; else all.")] = None, json: Json = False
) -> int:
    """End the seats, and keep the work."""
    from remit.app.deciding import stopping
    from remit.app.views.runs import run_views
    from remit.cli import terminal

    project = owners_project()
    stop = stopping.stop(project, id)
    terminal.emit({"runs": run_views(project, stop.runs)}, json, lambda: map(terminal.line, stop.reply.splitlines()))
    return 1 if stop.too_late else 0


@app.command()
def undo(
    item: ItemId,
    why: Annotated[str, Option(metavar="TEXT", help="Your reason, for the commit and the steward.")] = "",
    config: Config = None,
    json: Json = False,
) -> int:
    """Revert a landed item. The revert is tested before it lands."""
    from remit.app.deciding.undo import undo
    from remit.cli import follow, terminal

    project = owners_project()
    return follow.to_the_end(project, [undo(project, item, config, terminal.say, why)], json)
