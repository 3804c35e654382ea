"""Takes a job from its id to its recorded result."""

import threading
import traceback
from collections.abc import Callable
from typing import assert_never

from remit.errors import Refusal
from remit.git.repo import Repo
from remit.jobs.build import build
from remit.jobs.check import check
from remit.jobs.context import Context, JobFailed
from remit.jobs.land import land
from remit.jobs.plan import plan
from remit.jobs.probe import probe
from remit.jobs.review import review
from remit.rules import roster
from remit.rules.facts import Failed, ItemFact, Started
from remit.rules.steps import SEATED, Job
from remit.rules.values import Failure
from remit.store.journal import Journal
from remit.workspace.workspace import Cancelled


def _ask(context: Context) -> list[ItemFact]:
    assert context.job.asks
    return [context.job.asks]


def _doer(job: Job) -> Callable[[Context], list[ItemFact]]:
    match job.kind:
        case "plan":
            return plan
        case "build":
            return build
        case "check":
            return check
        case "review":
            return review
        case "probe":
            return probe
        case "ask":
            return _ask
        case "land":
            return land
        case _:
            assert_never(job.kind)


class Worker:
    def __init__(self, repo: Repo, journal: Journal) -> None:
        self.repo, self.journal = repo, journal
        self.running: dict[str, Context] = {}
        self.closed = False
        """No further job is begun. Set it while reading the journal."""
        self.cancel = threading.Event()

    def perform(self, job_id: str) -> None:
        """Does nothing unless the rules still want the job, so asking twice runs it once."""
        context = self._claim(job_id)
        if context is None:
            return
        try:
            result = self._attempt(context)
            with self.journal.writing() as writer:
                writer.append(context.job.run, [*context.facts, *result], job_id if result else None)
        finally:
            del self.running[job_id]

    def _claim(self, job_id: str) -> Context | None:
        with self.journal.writing() as writer:
            job = next((job for job in self.journal.schedule().jobs if job.id == job_id), None)
            if job is None or self.closed or job_id in self.running:
                return None
            run = self.journal.state[job.run]
            scope = run.items[job.scope].snapshot() if job.scope in run.items else run
            seat = roster.seat(scope, job.task) if job.kind in SEATED else None
            context = Context(job, scope, seat, self.repo, self.journal, self.cancel.is_set)
            if job.kind != "ask":
                writer.append(job.run, [Started(item=context.item_id, task=job.task, seat=seat)])
            self.running[job_id] = context
            return context

    def _attempt(self, context: Context) -> list[ItemFact]:
        """No facts mean that the job was interrupted, and is still to do."""
        try:
            return _doer(context.job)(context)
        except Cancelled:
            return []
        except JobFailed as error:
            failure = error.failure
        except (Refusal, OSError) as error:
            failure = Failure(kind="crash", text=str(error))
        except Exception as error:
            trace = self.journal.ledger.store(traceback.format_exc())
            failure = Failure(kind="crash", text=f"a fault in Remit, {error!r}; see: remit show {trace[:12]}")
        agent = context.seat.agent if context.seat else None
        return [Failed(item=context.item_id, task=context.job.task, failure=failure, agent=agent)]
