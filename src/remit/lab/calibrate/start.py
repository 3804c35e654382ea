"""Makes the cases into items of review runs. Only the plan knows which is which.

Cases are reviewed at the `full` tier, and so by that tier's agents. To measure only the gates that guard a light
change, the owner passes `--gate quality,security`.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from remit.app.examining.examine import NO_GOAL
from remit.app.project import Project
from remit.app.starting import preflight
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import first_free_number, gates_named
from remit.charter import files
from remit.checks.baseline import IN_CONFIG
from remit.checks.command_runner import CommandRunner
from remit.errors import Refusal
from remit.lab.calibrate import checks
from remit.lab.calibrate.cases import Case
from remit.lab.calibrate.search import Bounds, Search
from remit.lab.frame import Plan
from remit.rules import examples, gates, modes
from remit.rules.facts import Adopted, Checked, Planned, RunStarted, Supplied
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.settings import Gate, Settings
from remit.rules.values import CheckResult

# A brief names the tier, and a diff can raise any tier but the highest.
_ITEM = ItemPlan(title="A change to review", delivers=NO_GOAL, kind="fix", tier="full")
_CHECKS = (CheckResult(name="tests", status="pass", detail="the tests pass"),)


class Calibration(Plan):
    cases: tuple[Case, ...]
    """The cases, in the order of each run's items."""
    seed: int
    search: str
    examples_run: int | None = None
    """The one of `runs` in which the lead writes examples. In the others, gates review."""


@dataclass(frozen=True)
class Ask:
    bounds: Bounds
    agents: tuple[str, ...] = ()
    gates: tuple[str, ...] = ()
    config: Path | None = None
    budget_usd: float | None = None


def prepare(project: Project, ask: Ask, say: Say) -> Calibration:
    repo = project.repo
    head = preflight.head(repo)
    written = files.read_settings(repo.root, ask.config)
    standards = files.read_standards(repo.root)
    named = [name.strip() for names in ask.gates for name in names.split(",")]
    has_examples = not named or examples.NAME in named
    chosen = written.all_gates
    if named:
        chosen = gates_named(tuple(name for name in named if name != examples.NAME), written)
    without = tuple(gate for gate in written.all_gates if gate not in chosen)
    seated = (*chosen, "lead") if has_examples else chosen
    tables = [_seated(written, name, seated, say) for name in dict.fromkeys(ask.agents) or (None,)]
    spec = preflight.spec(project, tables[0], head, say)
    if not spec.settings.project.all_suites:
        raise Refusal("There is no test command, and each case must pass the tests.", f"Set test {IN_CONFIG}.")
    preflight.base_tests(spec, project.ledger, head, say)
    budget_usd = ask.budget_usd or written.limits.dollars
    if budget_usd:
        for table in tables:
            preflight.prices(table, say)

    search = Search(CommandRunner(spec, project.ledger), ask.bounds, say)
    cases = [checks.with_behaviour(search.runner, case) for case in search.run()]
    labels = Counter(case.label for case in cases)
    say(Line("Cases", f"good: {labels['good']}; reversed fixes: {labels['reversed-fix']}; mutants: {labels['mutant']}"))

    run_count = len(tables) + 1 if has_examples else len(tables)
    started = RunStarted(
        request=NO_GOAL,
        target="",
        base=head,
        root=str(repo.root),
        installed_for=head,
        settings=spec.settings,
        standards=standards,
        mode=modes.Calibration(without=without),
        budget_usd=budget_usd / run_count if budget_usd else budget_usd,
    )
    # As a gate of the owner's, the contrarian sits on every case, and not only on those that the others passed.
    everywhere = spec.settings.but(gates={**written.gates, "contrarian": Gate(paths=(".",))})
    reviews = [started.but(settings=everywhere.but(agents=table.agents, roles=table.roles)) for table in tables]
    runs = _start_runs(project, reviews, cases, spec.sandbox.name)
    items = (project.item(f"{run}.{number}") for run in runs for number in range(1, len(cases) + 1))
    seats = sum(len(gates.required(item)) for item in items)
    examples_run = checks.start_examples(project, started, cases) if has_examples else None
    return Calibration(
        root=str(repo.root),
        runs=(*runs, examples_run) if examples_run else runs,
        examples_run=examples_run,
        seats=seats + len(cases) if examples_run else seats,
        budget_usd=budget_usd,
        cases=tuple(cases),
        seed=ask.bounds.seed,
        search=search.account,
    )


def _seated(written: Settings, agent: str | None, chosen: tuple[str, ...], say: Say) -> Settings:
    if agent is None:
        return preflight.agents(written, (), say, roles=chosen)
    try:
        return preflight.agents(written.but(roles={"default": agent}), (), say, roles=chosen)
    except Refusal as refusal:
        raise Refusal(str(refusal).replace("[roles] names", "--agent names")) from None


def _start_runs(project: Project, reviews: list[RunStarted], cases: list[Case], sandbox: str) -> tuple[int, ...]:
    planned = Planned(reply=LeadReply(items=(_ITEM,) * len(cases)), by="owner", infer_kind=True)
    with project.journal.writing() as writer:
        runs = tuple(
            writer.start_run(started, planned, Adopted(), at_least=first_free_number(project.repo))
            for started in reviews
        )
        for run in runs:
            for number, change in enumerate((case.change for case in cases), 1):
                item = f"{run}.{number}"
                project.repo.git("update-ref", f"refs/remit/work/{item}", change.head)
                checked = Checked(item=item, head=change.head, results=_CHECKS, sandbox=sandbox)
                writer.append(run, [Supplied(item=item, change=change, commit=change.head), checked])
    return runs
