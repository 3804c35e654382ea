"""Whether a job's result still counts. One that does not is recorded as late, and changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from remit.rules import facts, pulls
from remit.rules.gaps import needs_a_builder
from remit.rules.item.hold import Quarantined
from remit.rules.jobs import Job, JobKind
from remit.rules.state import Item, Run

_DONE_ON_THE_FORGE = facts.Published | facts.Merged | facts.Posted | facts.Settled | facts.Dequeued


class Result(NamedTuple):
    counted: list[facts.ItemFact]
    late: list[facts.ItemFact]


def is_late(job: Job, scope: Run | Item) -> bool:
    """Whether the scope has moved on since the job was started."""
    if isinstance(scope, Item) and scope.intent:
        return job.kind is not JobKind.LAND
    if isinstance(scope, Item) and job.kind is JobKind.BUILD and not needs_a_builder(scope):
        return True
    return job.terms != scope.terms


def keeps_files(item: Item, began_at: str | None) -> bool:
    """Whether the files of a builder that began at that commit become the item's work, even if its reply is late.

    They do not once the owner has accepted the earlier change as it is.
    """
    if item.is_sealed or item.parts or pulls.is_merged(item) or isinstance(item.hold, Quarantined):
        return False
    return item.head == began_at and (needs_a_builder(item) or item.checks is None)


def judge(job: Job, began_at: str | None, scope: Run | Item, produced: Sequence[facts.ItemFact]) -> Result:
    """`began_at` is the item's work commit when the job began. What a seat has cost always counts."""
    if not is_late(job, scope) or any(_has_happened(fact, scope) for fact in produced):
        return Result(list(produced), [])
    result = Result([], [])
    for fact in produced:
        files = fact.change if isinstance(fact, facts.Built | facts.Saved) else None
        if files and isinstance(scope, Item) and files != scope.change and keeps_files(scope, began_at):
            result.counted.append(facts.Saved(item=scope.id, change=files))
        elif isinstance(fact, facts.SeatEnded | facts.CutShort | facts.LeftOut):
            result.counted.append(fact)
        else:
            result.late.append(fact)
    return result


def _has_happened(fact: facts.ItemFact, scope: Run | Item) -> bool:
    """What was done outside Remit is true, whatever has become of the item meanwhile."""
    if isinstance(fact, facts.Observed):
        return fact.is_queued
    if isinstance(fact, facts.Landed):
        return isinstance(scope, Item) and pulls.is_merged(scope) and not scope.landed
    return isinstance(fact, _DONE_ON_THE_FORGE | facts.Acted)
