"""The project docs against the repository, and the record in the shape of a `.bemyagent/` workspace."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Json

app = typer.Typer()


@app.command()
def audit(
    days: Annotated[int, Option(min=1, metavar="N", help="How many days back a change counts as recent.")] = 30,
    json: Json = False,
) -> int:
    """Compare the project docs with the repository. Needs no agent."""
    from dataclasses import asdict

    from remit.app.project import Project
    from remit.app.upkeep import audit
    from remit.cli import drift, terminal

    results = audit.run(Project.here().repo, days)
    ok = all(result.status != "fail" for result in results)
    terminal.emit({"ok": ok, "days": days, "checks": list(map(asdict, results))}, json, lambda: drift.report(results))
    return 0 if ok else 1
