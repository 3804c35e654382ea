"""Setting up, and looking closer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import (
    Config,
    Json,
    owners_project,
)

app = typer.Typer()


@app.command()
def init(
    docs: Annotated[bool, Option("--docs", help="Instead, have the lead write project docs, as a run.")] = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Write a commented configuration."""
    from remit.app.project import Project
    from remit.app.starting.order import Order
    from remit.app.starting.start import start
    from remit.app.upkeep import setup
    from remit.cli import follow, terminal

    if docs:
        project = owners_project()
        return follow.to_the_end(project, [start(project, Order(config=config, docs=True), terminal.say)], json)
    path = setup.init(Project.here())
    terminal.emit({"config": str(path)}, json, lambda: [terminal.line(f"Wrote {path}. Test it with: remit doctor")])
    return 0


@app.command()
def doctor(
    outside: Annotated[
        bool, Option("--outside", help="Also run the tests in your own tree, with no sandbox, and compare.")
    ] = False,
    pr: Annotated[bool, Option("--pr", help="Also test the forge, even with nothing under [forge].")] = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Test the agents, logins, sandbox and test command. Spends nothing."""
    from remit.app.project import Project
    from remit.app.starting.preflight import Line
    from remit.app.upkeep import setup
    from remit.cli import terminal

    lines: list[Line] = []

    def say(line: Line) -> None:
        lines.append(line)
        if not json:
            terminal.result([terminal.labelled(line)])

    has_agents = setup.doctor(Project.here(), config, say, outside=outside, pull_requests=pr)
    ok = all(line.status != "problem" for line in lines)
    if not ok:
        verdict = terminal.line("Not ready. Mend the problems above.", "red")
    elif has_agents:
        verdict = terminal.line("Ready.", "green")
    else:
        verdict = terminal.line("Ready for remit check. To use remit run or remit review, install an agent.", "green")
    terminal.emit({"ok": ok, "checks": [vars(line) for line in lines]}, json, lambda: [verdict])
    return 0 if ok else 2


@app.command()
def log(id: Annotated[str | None, Argument(metavar="ID", help="A run or an item.")] = None, json: Json = False) -> None:
    """The recorded facts, oldest first."""
    from remit.app.project import Project
    from remit.cli import story

    story.log(Project.here(), id, json)


@app.command()
def verify(
    revision: Annotated[str | None, Argument(metavar="[REV]", help="A commit or a range; else the ledger.")] = None,
    key: Annotated[list[Path] | None, Option(metavar="FILE", help="Trust only this public key.")] = None,
    same_change: Annotated[
        bool, Option("--same-change", help="Accept a rebased, picked or squashed copy of a change that passed.")
    ] = False,
    json: Json = False,
) -> int:
    """Check the receipts of landed commits, or the ledger."""
    from remit.app.examining import verify
    from remit.app.project import Project
    from remit.cli import evidence, terminal

    project = Project.here()
    if revision is None:
        ledger = verify.ledger(project, key or ())
        terminal.emit(ledger, json, lambda: evidence.ledger_verified(ledger))
        return 0 if ledger.ok else 1
    commits = verify.commits(project, revision, key or (), same_change_will_do=same_change)
    terminal.emit(commits, json, lambda: evidence.commits_verified(commits))
    return commits.exit_code


@app.command()
def key(json: Json = False) -> None:
    """Print the public key that verifies your receipts."""
    from remit.app.examining import verify
    from remit.cli import terminal

    text = verify.own_public_key()
    terminal.emit({"key": text}, json, lambda: map(terminal.line, text.splitlines()))
