"""What all decisions share: one is recorded only if the rules allow it, and its reply says what will follow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from remit.app.project import Project
from remit.errors import Refusal
from remit.git import landing
from remit.jobs import land
from remit.rules.facts import CutShort, Started
from remit.rules.item import decisions
from remit.rules.item.actions import Action, Verb
from remit.rules.jobs import JobKind
from remit.rules.state import Item, Run, family, run_of
from remit.store import leases
from remit.store.ledger import Writer

LANDING_SECONDS = 30


@dataclass(frozen=True)
class Decided:
    run: int
    what_follows: str
    has_work: bool
    """Something in the run can now go on without the owner."""
    recorded: str = ""
    """What was decided, where the owner could have been misread."""
    next_command: str = ""

    @property
    def reply(self) -> str:
        next_step = f"Next: {self.next_command}" if self.next_command else ""
        return " ".join(filter(None, (self.recorded, self.what_follows, next_step)))


@contextmanager
def deciding(project: Project, scope: Run | Item, verb: Verb, about: str = "") -> Iterator[Writer]:
    """Refuse a decision that the rules do not allow. Otherwise hold the write lock while it is recorded."""
    require(project, scope, verb, about)
    with project.journal.writing() as writer:
        _require(scope, Action(verb, scope.id, about))
        yield writer


def require(project: Project, scope: Run | Item, verb: Verb, about: str = "") -> None:
    """Refuse a decision that the rules do not allow, before any work is done for it."""
    # A retry leaves an open landing to its job.
    if verb != "retry":
        settle_landings(project, scope)
    with project.journal.reading():
        _require(scope, Action(verb, scope.id, about))


def _require(scope: Run | Item, action: Action) -> None:
    if refusal := decisions.refusal(scope, action):
        raise Refusal(*refusal, fix_in_a_form="The page now shows what you can do.")


def decided(project: Project, scope: Run | Item) -> Decided:
    run = run_of(scope)
    with project.journal.reading():
        schedule = project.journal.schedule()
        follows, command = decisions.what_follows(scope, schedule)
        return Decided(run.number, follows, not schedule.at_rest(run), next_command=command)


def settle_landings(project: Project, scope: Run | Item) -> None:
    """Wait for a landing that is under way, and find out how one ended that a crash has left open."""
    with project.journal.reading():
        intended = [member for member in family(scope) if isinstance(member, Item) and member.intent]
    for item in intended:
        with landing.turn(project.repo, LANDING_SECONDS):
            if not _a_worker_is_still_landing(project, item):
                _settle(project, item)


def _a_worker_is_still_landing(project: Project, item: Item) -> bool:
    deadline = time.monotonic() + LANDING_SECONDS
    while project.ledger.shared:
        with project.journal.reading():
            entry = item.running.get(JobKind.LAND.task) if item.intent else None
        worker = entry.fact.worker if entry and isinstance(entry.fact, Started) else None
        if worker not in leases.revoke_expired(project.ledger):
            return False
        if time.monotonic() > deadline:
            return True
        time.sleep(0.1)
    return False


def _settle(project: Project, item: Item) -> None:
    with project.journal.reading():
        before = item.snapshot()
    if not before.intent:
        return
    ending = land.settle(project.repo, before, project.repo.commit_at(project.target_ref(item.run)))
    with project.journal.writing() as writer:
        if item.intent == before.intent:
            writer.append(item.run.number, [CutShort(item=item.id, task=JobKind.LAND.task), ending])
