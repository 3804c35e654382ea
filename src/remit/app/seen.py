"""O2 and O4 for a page that may be out of date: a decision holds only for what the owner saw."""

import hashlib

from remit.app import owner
from remit.app.preflight import Say
from remit.app.project import Project
from remit.errors import Refusal
from remit.rules.facts import Waived
from remit.rules.gaps import gaps
from remit.rules.retro import STEWARD
from remit.rules.state import Item, Run


def mark(scope: Run | Item) -> str:
    """Changes with an item's change and gaps, and with each new attempt. Call this while reading."""
    work = (scope.change and scope.change.id, gaps(scope)) if isinstance(scope, Item) else [*map(mark, scope.leaves)]
    attempts = sum(seat.task != STEWARD for seat in scope.seats)
    return hashlib.sha256(repr((scope.id, attempts, scope.stopped, work)).encode()).hexdigest()[:16]


def _require(scope: Run | Item, seen: str) -> None:
    if mark(scope) != seen:
        raise Refusal(f"{scope.id} has changed since you looked.", "Look at it again, and then decide.")


def waive(project: Project, id: str, gap: str, why: str, seen: str) -> int:
    item = project.item(id)
    if not why.strip():
        raise Refusal("A waiver needs a reason.", "Say why the change may land as it is.")
    # Under the write lock, so that no builder's result can come between the comparison and the waiver.
    with project.journal.writing() as writer:
        _require(item, seen)
        if item.change is None or not any(one.id == gap and one.waivable for one in gaps(item)):
            raise Refusal(f"{item.id} has no gap {gap!r} that can be waived.")
        fact = Waived(item=item.id, change=item.change.id, gap=gap, why=why.strip(), owner=item.run.owner)
        writer.append(item.run.number, [fact])
    return item.run.number


def retry(project: Project, id: str, note: str, seen: str, say: Say) -> int:
    scope = project.find(id)
    with project.journal.reading():
        _require(scope, seen)
    return owner.retry(project, scope.id, note, None, say)
