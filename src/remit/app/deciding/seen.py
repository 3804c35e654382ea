"""O2 and O4 for a page that may be out of date: a decision holds only for what the owner saw."""

import hashlib

from remit.app.deciding import controls
from remit.app.deciding.decision import Decided
from remit.app.project import Project
from remit.app.starting.preflight import Say
from remit.errors import Refusal
from remit.rules.gaps import failures_of, gaps
from remit.rules.state import Item, Run
from remit.rules.values import STEWARD


def mark(scope: Run | Item) -> str:
    """A hash that changes with an item's change, gaps and attempts. Call this while the journal is being read."""
    if isinstance(scope, Item):
        lacking = [(gap, sorted(failures_of(scope, gap.id))) for gap in gaps(scope)]
        work: object = (scope.change and scope.change.id, lacking)
    else:
        work = [mark(item) for item in scope.leaves]
    attempts = sum(seat.task != STEWARD for seat in scope.seats)
    return hashlib.sha256(repr((scope.id, attempts, scope.hold, work)).encode()).hexdigest()[:16]


def _require_unchanged(scope: Run | Item, seen: str) -> None:
    if mark(scope) != seen:
        raise Refusal(f"{scope.id} has changed since you looked.", "Look at it again, and then decide.")


def waive(project: Project, id: str, gap: str, why: str, seen: str) -> Decided:
    return controls.waive(project, id, gap, why, lambda item: _require_unchanged(item, seen))


def retry(project: Project, id: str, note: str, seen: str, say: Say) -> Decided:
    return controls.retry(project, id, note, None, say, lambda scope: _require_unchanged(scope, seen))
