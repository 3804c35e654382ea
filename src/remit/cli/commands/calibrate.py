"""How good the gates are."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Budget, Config, DryRun, Json, Resume, owners_project

app = typer.Typer()


@app.command()
def calibrate(
    agent: Annotated[list[str] | None, Option(metavar="NAME", help="Seat this agent at each gate. Repeatable.")] = None,
    gate: Annotated[
        list[str] | None, Option("--gate", metavar="GATE", help="Only this gate, or examples. Repeatable.")
    ] = None,
    cases: Annotated[int, Option(min=2, max=200, metavar="N", help="How many changes; half are good.")] = 20,
    seed: Annotated[int, Option(metavar="N", help="Chooses the cases and their order.")] = 1,
    history: Annotated[int, Option(min=1, max=100_000, metavar="N", help="Use the last N commits.")] = 300,
    minutes: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Stop looking for cases after this.")] = 15,
    budget: Budget = None,
    resume: Resume = False,
    dry_run: DryRun = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Measure what your gates catch and wrongly block, on changes from this repository's history."""
    from remit.cli import proving, terminal
    from remit.lab.calibrate import page
    from remit.lab.calibrate.search import Bounds
    from remit.lab.calibrate.start import Ask, Calibration, prepare

    here = owners_project()
    options = proving.Options(budget, resume, dry_run, json)
    ask = Ask(Bounds(cases, seed, history, minutes), tuple(agent or ()), tuple(gate or ()), config, budget)
    result = proving.prove(
        "calibrate", here, options, Calibration, lambda: prepare(here, ask, terminal.say), page.report
    )
    return 0 if result is None else page.exit_code(result)
