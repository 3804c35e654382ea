"""What the proofs share: a folder to resume from, a budget, throw-away repositories, and a report."""

import json
import secrets
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from platformdirs import user_data_path

from remit.app.project import Project
from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.git.repo import Repo, run_git
from remit.rules import budget, questions
from remit.rules.facts import AnyFact, Configured, Retried, SeatEnded
from remit.rules.retro import OUTAGES
from remit.rules.settings import Project as ProjectSettings
from remit.rules.settings import Settings
from remit.rules.state import Item, Run, run_of
from remit.rules.text import safe
from remit.rules.values import Value
from remit.rules.words import counted

AgentsKind = Literal["scripted", "real", "mixed", "none"]
Number = int | float
"""As a plain float, a 0 would be printed as 0.0."""


class Plan(Value):
    """All that is needed to go on after an interruption. No seat can read it."""

    root: str
    """The repository whose ledger holds the runs."""
    runs: tuple[int, ...]
    seats: int
    """How many seats are planned, without the retries of failed ones."""
    at_most: bool = False
    budget_usd: float | None = None
    scripted: bool = False
    """The agents are Remit's own scripted stand-ins."""


class Report(Value):
    """The fields that every report has. Scripts read them as JSON, so fields are only ever added."""

    agents: AgentsKind
    models: tuple[str, ...]
    unfinished: str | None
    """Why not everything has run."""
    seats: int
    cost_usd: Number | None
    known_cost_usd: Number
    repository: str
    runs: tuple[int, ...]
    report: str = ""
    """The path of the Markdown page, once it is written."""


P = TypeVar("P", bound=Plan)
R = TypeVar("R", bound=Report)


@dataclass(frozen=True)
class Proof:
    command: str
    folder: Path

    @staticmethod
    def new(project: Project, command: str, plan: Plan) -> "Proof":
        number = max(Proof._numbers(project, command), default=0) + 1
        proof = Proof(command, project.ledger.folder / "lab" / f"{command}-{number}")
        proof.folder.mkdir(parents=True, exist_ok=True)
        proof.save(plan)
        return proof

    @staticmethod
    def newest(project: Project, command: str) -> "Proof":
        if not (numbers := Proof._numbers(project, command)):
            raise Refusal(f"There is no {command} to resume.", f"Start one with: remit {command}")
        return Proof(command, project.ledger.folder / "lab" / f"{command}-{max(numbers)}")

    @staticmethod
    def _numbers(project: Project, command: str) -> list[int]:
        plans = (project.ledger.folder / "lab").glob(f"{command}-*/plan.json")
        endings = (plan.parent.name.rpartition("-")[2] for plan in plans)
        return [int(ending) for ending in endings if ending.isdigit()]

    def save(self, plan: Plan) -> None:
        (self.folder / "plan.new").write_text(plan.model_dump_json(indent=1), encoding="utf-8")
        (self.folder / "plan.new").replace(self.folder / "plan.json")

    def plan(self, kind: type[P]) -> P:
        return kind.model_validate_json((self.folder / "plan.json").read_bytes())

    def write(self, report: R, markdown: str) -> R:
        written = report.but(report=str(self.folder / "report.md"))
        as_json = json.dumps(written.model_dump(mode="json"), indent=2)
        (self.folder / "report.md").write_text(safe(markdown).rstrip() + "\n", encoding="utf-8")
        (self.folder / "report.json").write_text(as_json + "\n", encoding="utf-8")
        return written


def project_of(plan: Plan, here: Project) -> Project:
    if not Path(plan.root).is_dir():
        raise Refusal(f"{plan.root} is gone, and the record with it.", "Start again, without --resume.")
    return here if Path(plan.root) == here.repo.root else Project(Repo.find(Path(plan.root)))


def runs_of(plan: Plan, project: Project) -> list[Run]:
    return [run_of(project.find(str(number))) for number in plan.runs]


def require_budget(budget_usd: float | None) -> None:
    if budget_usd is not None and not 0 < budget_usd < float("inf"):
        raise Refusal("--budget must be more than 0.", "Give it in dollars, such as: --budget 20")


def announce(plan: Plan, project: Project, say: Say) -> None:
    seats = f"at most {plan.seats}" if plan.at_most else str(plan.seats)
    if done := sum(len(run.all_seats) for run in runs_of(plan, project)):
        seats += f", of which {done} have run"
    say(Line("Seats", seats))
    if plan.budget_usd:
        say(Line("Budget", f"${plan.budget_usd:.2f} in all"))
    else:
        say(Line("Budget", "each run has its own; set one for all with --budget"))


def turns(plan: Plan, project: Project) -> Iterator[list[int]]:
    """The runs to serve next. With a budget they go one by one, each with all that is left of it."""
    runs = runs_of(plan, project)
    groups = [[run] for run in runs] if plan.budget_usd else [runs]
    for group in groups:
        with project.journal.writing() as writer:
            left = max(0, (plan.budget_usd or 0) - _spent(runs))
            for run in group:
                facts: list[AnyFact] = [Retried(item=item.id) for item in run.leaves if _outage(item)]
                if plan.budget_usd and (facts or run.for_owner or not project.journal.schedule().at_rest(run)):
                    facts.append(_with_budget(run, budget.known_cost(run.all_seats) + left))
                writer.append(run.number, facts)
        yield [run.number for run in group]


def _spent(runs: Sequence[Run]) -> float:
    """What the runs have cost in dollars, with an estimate for the tokens whose price is unknown."""
    seats = [seat for run in runs for seat in run.all_seats]
    unpriced = sum(seat.tokens.total for seat in seats if seat.tokens and seat.cost_usd is None)
    return budget.known_cost(seats) + unpriced / budget.TOKENS_PER_DOLLAR


def _with_budget(run: Run, dollars: float) -> Configured:
    limits = run.settings.limits.but(budget_usd=dollars)
    return Configured(settings=run.settings.but(limits=limits), standards=run.configured.standards)


def _outage(item: Item) -> str | None:
    latest = (failures[-1] for failures in item.failures.values())
    return next((failure.text for failure in latest if failure.kind in OUTAGES), None)


def unfinished(runs: Sequence[Run], project: Project) -> str | None:
    """Why not everything has run."""
    with project.journal.reading():
        if any(inquiry.asked.about == questions.BUDGET for run in runs for inquiry in run.open_inquiries):
            return "the budget ran out; go on with --resume and a larger --budget"
        if not all(map(project.journal.schedule().at_rest, runs)):
            return "it was interrupted; go on with --resume"
        outages = filter(None, (_outage(item) for run in runs for item in run.leaves))
        return next((f"{text} Then go on with --resume" for text in outages), None)


def base_report(plan: Plan, runs: Sequence[Run], project: Project) -> Report:
    seats: list[SeatEnded] = [seat for run in runs for seat in run.all_seats]
    return Report(
        agents=_kind_of_agents(runs),
        models=tuple(sorted({seat.model for seat in seats})),
        unfinished=unfinished(runs, project),
        seats=len(seats),
        cost_usd=budget.cost(seats),
        known_cost_usd=budget.known_cost(seats),
        repository=plan.root,
        runs=plan.runs,
    )


def _kind_of_agents(runs: Sequence[Run]) -> AgentsKind:
    """Remit cannot see whether a `command` agent calls a model, so it does not count as real."""
    kinds = {run.settings.agents[seat.seat.agent].kind for run in runs for seat in run.all_seats}
    if not kinds:
        return "none"
    if "command" not in kinds:
        return "real"
    return "scripted" if len(kinds) == 1 else "mixed"


def preamble(title: str, report: Report) -> list[str]:
    who = {
        "scripted": "The agents were scripted, or were `command` agents. This says nothing of any model's judgment.",
        "real": "The agents were real agent programs.",
        "mixed": "Some agents were real agent programs, and some were scripted or `command` agents.",
        "none": "No agent has run.",
    }[report.agents]
    cost = "an unknown cost" if report.cost_usd is None else f"${report.cost_usd:.2f}"
    lines = [f"# {title}", "", f"{who} {counted(report.seats, 'seat')} ran, at {cost}.", ""]
    if report.unfinished:
        lines += [f"**Unfinished: {report.unfinished}.**", ""]
    return lines


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """A Markdown table whose columns line up, since the report is also read at a terminal."""
    texts = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["-" * width for width in widths])
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in texts] + [""]


def sample_repository(name: str, files: Mapping[str, str] | Path) -> Project:
    """Makes a throw-away repository. Its path, which seats see, says nothing of what it is for."""
    root = user_data_path("remit").resolve() / "projects" / secrets.token_hex(4) / name
    if isinstance(files, Path):
        shutil.copytree(files, root, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
    else:
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")
    return start_repository(root, "Start the project")


def start_repository(root: Path, message: str) -> Project:
    run_git(root, "init", "--quiet", "--initial-branch=main")
    for key, value in (("user.name", "Owner"), ("user.email", "owner@localhost"), ("commit.gpgSign", "false")):
        run_git(root, "config", key, value)
    run_git(root, "-c", "core.excludesFile=", "add", "--all")
    run_git(root, "commit", "--quiet", "--allow-empty", "--message", message)
    return Project(Repo.find(root))


def interpreter() -> str:
    return str(Path(sys.executable).resolve())


def python() -> str:
    """Python, as a shell command."""
    return "python3" if shutil.which("python3") else shlex.quote(interpreter())


def settings_for_sample(settings: Settings, here: Project, test: str | None) -> Settings:
    """The owner's agents, limits and sandbox, for a repository that is not theirs."""

    def absolute(listed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(here.repo.root / Path(name).expanduser()) for name in listed)

    sandbox = settings.sandbox
    sandbox = sandbox.but(read=(*absolute(sandbox.read), sys.base_prefix), write=absolute(sandbox.write))
    return settings.but(
        project=ProjectSettings(test=test),
        sandbox=sandbox,
        limits=settings.limits.but(mutant_seconds=0, behaviour_seconds=0),
    )
