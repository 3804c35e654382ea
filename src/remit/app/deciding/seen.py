"""O2 and O4 for a page that may be out of date: a decision holds only for what the owner saw."""

import hashlib

from remit.app.deciding import owner
from remit.app.project import Project
from remit.app.starting.preflight import Say
from remit.errors import Refusal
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
    return owner.waive(project, id, gap, why, lambda item: _require(item, seen))


def retry(project: Project, id: str, note: str, seen: str, say: Say) -> int:
    scope = project.find(id)
    with project.journal.reading():
        _require(scope, seen)
    return owner.retry(project, scope.id, note, None, say)
