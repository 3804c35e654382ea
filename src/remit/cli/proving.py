"""`stress`, `trial` and `calibrate`: state the seats, run them, and report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from remit.app.project import Project
from remit.cli import asking, follow, terminal
from remit.cli.terminal import line
from remit.lab import frame
from remit.lab.frame import P, Proof, R
from remit.rules.values import Value


@dataclass(frozen=True)
class Options:
    budget_usd: float | None
    resume: bool
    dry_run: bool
    as_json: bool


class DryRun(Value):
    seats: int
    plan: str
    """The path of the plan that --resume would run."""


def prove(
    command: str,
    here: Project,
    options: Options,
    kind: type[P],
    prepare: Callable[[], P],
    report: Callable[[P, Project], tuple[R, str]],
) -> R | None:
    """Set a proof up, run it and print its report. Returns None after a dry run, or if the owner declines."""
    frame.require_budget(options.budget_usd)
    proof = Proof.newest(here, command) if options.resume else Proof.new(here, command, prepare())
    plan = proof.plan(kind)
    plan = plan.but(budget_usd=options.budget_usd or plan.budget_usd)
    proof.save(plan)
    project = frame.project_of(plan, here)
    frame.announce(plan, project, terminal.say)
    asks = terminal.attended() and not (options.as_json or plan.scripted)
    if options.dry_run or (asks and not asking.confirm("Go ahead?")):
        view = DryRun(seats=plan.seats, plan=str(proof.folder / "plan.json"))
        advice = line(f"Nothing has run. Start it with: remit {command} --resume")
        terminal.emit(view.model_dump(mode="json"), options.as_json, lambda: [advice])
        return None
    for runs in frame.turns(plan, project):
        if not follow.serve(project, runs, quietly=True):
            break
    written = proof.write(*report(plan, project))
    text = Path(written.report).read_text(encoding="utf-8")
    ending = line(f"This report, and its JSON, are in {proof.folder}", "dim")
    terminal.emit(written.model_dump(mode="json"), options.as_json, lambda: [*map(line, text.split("\n")), ending])
    return written
