"""A step is where an item or a run stands, with the jobs that come next. These are the ways to make one."""

from dataclasses import dataclass
from typing import Literal

from remit.rules import budget, rounds
from remit.rules.facts import Asked, ItemFact
from remit.rules.item.hold import Taken
from remit.rules.jobs import Job, JobKind
from remit.rules.replies import Question
from remit.rules.state import Item, Run, run_of

Stage = Literal[
    "planning", "queued", "building", "checking", "reviewing", "landing", "watching",
    "waiting", "parked", "stopped", "landed", "reviewed", "split", "dropped",
]  # fmt: skip
DONE: tuple[Stage, ...] = ("landed", "reviewed", "split", "dropped")
AT_REST: tuple[Stage, ...] = (*DONE, "waiting", "parked", "stopped")


@dataclass(frozen=True)
class Step:
    stage: Stage
    jobs: tuple[Job, ...] = ()
    why: str = ""

    @property
    def at_rest(self) -> bool:
        """Nothing more happens here without the owner."""
        return self.stage in AT_REST and not self.jobs


def job(scope: Run | Item, kind: JobKind, task: str | None = None, records: ItemFact | None = None) -> Job:
    task = task or kind.task
    return Job(kind, scope.id, task, scope.results[task], scope.terms, records)


def do(scope: Run | Item, stage: Stage, kind: JobKind, task: str | None = None) -> Step:
    return do_all(scope, stage, [job(scope, kind, task)])


def do_all(scope: Run | Item, stage: Stage, jobs: list[Job]) -> Step:
    """The jobs that may still be tried. With none left the scope parks, or waits for more budget."""
    with_attempts_left = [job for job in jobs if not rounds.no_more_attempts(scope, job.task)]
    if not with_attempts_left:
        return Step("parked", why=rounds.no_more_attempts(scope, jobs[0].task) or "")
    run = run_of(scope)
    affordable = tuple(job for job in with_attempts_left if not (job.kind.is_seat and budget.exhausted(run)))
    if affordable:
        return Step(stage, affordable)
    return waiting(run) or Step("waiting", (job(run, JobKind.ASK, records=budget.question(run)),))


def ask(scope: Run | Item, question: Question, about: str) -> Step:
    asked = Asked(item=scope.id if isinstance(scope, Item) else None, question=question, by="remit", about=about)
    return Step("waiting", (job(scope, JobKind.ASK, records=asked),))


def waiting(scope: Run | Item) -> Step | None:
    ids = [inquiry.id for inquiry in scope.for_owner]
    return Step("waiting", why=f"needs your answer to {', '.join(ids)}") if ids else None


def held(scope: Run | Item) -> Step | None:
    if isinstance(scope.hold, Taken):
        return Step("waiting", why=f"you have it in {scope.hold.folder}")
    return Step("stopped", why=scope.hold.why) if scope.hold else None
