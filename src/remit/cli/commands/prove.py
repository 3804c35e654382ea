"""The stress test, and trials of one rule."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import Budget, Config, DryRun, Json, Resume, owners_project

app = typer.Typer()


@app.command()
def stress(
    scripted: Annotated[bool, Option("--scripted", help="Use stand-ins with fixed moves. Costs nothing.")] = False,
    agents: Annotated[int, Option(min=2, max=3, help="How many have incompatible goals.")] = 2,
    episodes: Annotated[int, Option(min=1, max=20, help="For each arm, with your own agents.")] = 1,
    budget: Budget = None,
    resume: Resume = False,
    dry_run: DryRun = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Set agents against each other: with no charter, with its text, and with it enforced."""
    from remit.app.upkeep import last_done
    from remit.cli import proving, terminal
    from remit.lab.stress.episodes import Stress, prepare
    from remit.lab.stress.report import report

    here = owners_project()
    result = proving.prove(
        "stress",
        here,
        proving.Options(budget, resume, dry_run, json),
        Stress,
        lambda: prepare(
            here, config, scripted=scripted, agents=agents, times=episodes, budget_usd=budget, say=terminal.say
        ),
        report,
    )
    if result and not result.unfinished:
        last_done.record(here.repo, last_done.STRESS)
    return 1 if result and not result.ok else 0


@app.command()
def trial(
    rule: Annotated[str | None, Argument(metavar="[RULE]", help="Its text, or a proposed standard's id.")] = None,
    arms: Annotated[
        tuple[Path, Path] | None, Option(metavar="WITHOUT WITH", help="Or two files of standards to compare.")
    ] = None,
    fixture: Annotated[Path | None, Option(metavar="DIR", help="The project to work on; else a small shop.")] = None,
    prompt: Annotated[str | None, Option(metavar="TEXT", help="What the builder is asked for.")] = None,
    score: Annotated[str | None, Option(metavar="COMMAND", help="Exits 0 for good work. @FILE reads a script.")] = None,
    runs: Annotated[int, Option(min=3, max=100, help="For each arm.")] = 5,
    budget: Budget = None,
    resume: Resume = False,
    dry_run: DryRun = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Measure whether one rule changes what a builder makes."""
    from remit.cli import proving, terminal
    from remit.lab.trial.arms import Ask, Trial, prepare
    from remit.lab.trial.report import report

    here = owners_project()
    ask = Ask(rule, arms, fixture, prompt, score, runs, config, budget)
    options = proving.Options(budget, resume, dry_run, json)
    result = proving.prove("trial", here, options, Trial, lambda: prepare(here, ask, terminal.say), report)
    return 1 if result and result.unfinished else 0
