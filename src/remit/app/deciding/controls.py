"""O4 and O7: waiving a gap, trying again, redirecting work, and carrying it on."""

from collections.abc import Callable
from pathlib import Path

from remit.app.deciding import configuration, takeover
from remit.app.deciding.decision import Decided, decided, deciding, require
from remit.app.project import Project
from remit.app.starting.preflight import Say
from remit.errors import Refusal
from remit.rules.facts import AnyFact, Retried, Waived
from remit.rules.gaps import gaps
from remit.rules.item import decisions
from remit.rules.item.actions import Action, allowed
from remit.rules.item.landing import Obstructed
from remit.rules.schedule import Schedule
from remit.rules.state import Item, Run, run_of

Guard = Callable[[Run | Item], None]
"""A last test that may raise Refusal. It runs under the write lock, so no result comes between it and the decision."""


def waive(project: Project, id: str, gap: str, why: str, guard: Guard = lambda _: None) -> Decided:
    item = project.item(id)
    if not why.strip():
        raise Refusal(
            "A waiver needs a reason.", 'Give one with --why "..."', fix_in_a_form="Say why it may land like this."
        )
    with project.journal.reading():
        guard(item)
    with deciding(project, item, "waive", gap) as writer:
        guard(item)
        assert item.change
        waived = Waived(item=item.id, change=item.change.id, gap=gap, why=why.strip(), owner=item.run.owner)
        writer.append(item.run.number, [*decisions.stepping_in(item), waived])
    return decided(project, item)


def retry(
    project: Project, id: str, note: str, config: Path | None, say: Say, guard: Guard = lambda _: None
) -> Decided:
    scope = project.find(id)
    run = run_of(scope)
    with project.journal.reading():
        guard(scope)
    require(project, scope, "retry")
    configured = configuration.read_again(project, run, config, say, run.without)
    taken = takeover.with_unreturned_edits(project, [scope] if isinstance(scope, Item) else run.leaves)
    with deciding(project, scope, "retry") as writer:
        guard(scope)
        if note.strip():
            _require_a_reader(scope)
        facts: list[AnyFact] = [*decisions.retry(scope, note.strip()), *taken]
        if configured:
            facts.append(configured)
        writer.append(run.number, facts)
    return decided(project, scope)


def _require_a_reader(scope: Run | Item) -> None:
    """A note goes into briefs, and an item that lacks nothing lands without another seat."""
    retried = decisions.retriable(scope)
    if all(isinstance(member, Item) and member.run.lands and not (gaps(member) or member.pull) for member in retried):
        id = retried[0].id
        raise Refusal(
            f"Nobody would read your note: {id} has passed, and would land as it is.",
            f'Retry without a note, or have it changed with: remit tell {id} "..."',
            fix_in_a_form="Retry without a note, or choose Amend to have it changed.",
        )


def resume(project: Project) -> list[int]:
    """Try each obstructed landing again, and return the numbers of the unfinished runs."""
    journal = project.journal
    with journal.writing() as writer:
        for run in journal.state.values():
            obstructed = [item for item in run.leaves if isinstance(item.landing, Obstructed)]
            for item in obstructed:
                if Action("resume", item.id) in allowed(item):
                    writer.append(run.number, [Retried(item=item.id, owner=run.owner)])
    with journal.reading() as state:
        schedule = journal.schedule()
        runs = [run for run in state.values() if not (run.is_talk or run.is_proof)]
        return sorted(run.number for run in runs if not _is_finished(run, schedule))


def _is_finished(run: Run, schedule: Schedule) -> bool:
    is_done = schedule.over(run) if run.lands else schedule.at_rest(run)
    return is_done and not schedule.looks(run)


def resume_item(project: Project, id: str) -> Decided:
    item = project.item(id)
    with deciding(project, item, "resume") as writer:
        if isinstance(item.landing, Obstructed):
            writer.append(item.run.number, [Retried(item=item.id, owner=item.run.owner)])
    return decided(project, item)


def last_run(project: Project) -> list[int]:
    """The newest run, for `resume` to report when nothing is unfinished. A talk or a proof must not be set going."""
    for number in reversed(project.ledger.runs()):
        run = run_of(project.find(str(number)))
        if not (run.is_talk or run.is_proof):
            return [run.number]
    return []
