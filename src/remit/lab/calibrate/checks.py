"""What `behaviour` and `examples` make of the cases."""

import re

from remit.app.project import Project
from remit.app.starting.start import first_free_number
from remit.checks import behaviour
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.lab.calibrate import cases
from remit.lab.calibrate.cases import Case
from remit.rules import examples, modes
from remit.rules.facts import Adopted, Planned, RunStarted, Supplied
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.state import Item

_KEEPS_BEHAVIOUR = re.compile(r"\W*(refactor|perf)", re.I)


def with_behaviour(runner: CommandRunner, case: Case) -> Case:
    """Only a refactor can be flagged, so no other good commit is run."""
    if not runner.spec.settings.limits.behaviour_seconds:
        return case
    if case.label == "good" and not _KEEPS_BEHAVIOUR.match(case.subject):
        return case.but(behaviour=False)
    change = case.change if case.label == "good" else cases.from_the_right_code(runner.repo, case)
    if change is None:
        return case
    result = behaviour.check(Subject(runner, change, "refactor"))
    if result.behaviour is None:
        return case
    if case.label == "good":
        return case.but(behaviour=result.status == "flag")
    return case.but(behaviour=bool(result.behaviour.differences))


def start_examples(project: Project, started: RunStarted, chosen: list[Case]) -> int:
    """The lead gets each commit's message as its request, and the code from before that commit."""
    repo = project.repo
    messages = [repo.git("log", "-1", "--no-show-signature", "--format=%B", case.commit).strip() for case in chosen]
    items = tuple(ItemPlan(title="Examples", delivers=text or "None.", kind="chore", tier="full") for text in messages)
    with project.journal.writing() as writer:
        planned = Planned(reply=LeadReply(items=items), by="owner")
        run = writer.start_run(
            started.but(mode=modes.ExampleTrial()), planned, Adopted(), at_least=first_free_number(repo)
        )
        for number, case in enumerate(chosen, 1):
            change = case.change.but(base=case.change.head) if case.label == "reversed-fix" else case.change
            repo.git("update-ref", f"refs/remit/work/{run}.{number}", change.head)
            writer.append(run, [Supplied(item=f"{run}.{number}", change=change, commit=change.head)])
    return run


def blocked_by_examples(item: Item) -> bool | None:
    """Whether an example fails. None if the lead wrote none, or only broken ones."""
    states = {run.state for run in examples.runs(item)} - {"is broken"}
    return "fails" in states if states else None
