"""With a ledger in Postgres, every worker runs jobs, and the one with the oldest lease also hands them out."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from remit.engine.queues import SEATS, Queues, queue_of
from remit.errors import DatabaseGone
from remit.jobs.worker import Worker
from remit.rules import roster
from remit.rules.jobs import Job
from remit.rules.settings import Limits
from remit.store import leases
from remit.store.journal import Journal
from remit.store.leases import Lease, LeaseLost

TICK_SECONDS, POLL_SECONDS, REAP_SECONDS, TIDY_SECONDS = 0.2, 0.5, 1, 60
AGAIN_SECONDS = 2
"""Before a job that recorded nothing is handed out again."""


def work(worker: Worker, agents: Collection[str], limits: Limits, lease: Lease, tick: Callable[[], None]) -> None:
    """Until the worker is cancelled. Raises LeaseLost once its seats have ended, if others had to take it for dead."""
    journal, queues = worker.journal, Queues(worker)
    keeper = threading.Thread(target=lease.keep, args=(worker.cancel,), daemon=True)
    keeper.start()
    try:
        queues.launch(
            journal.ledger.engine.url.render_as_string(hide_password=False),
            limits,
            [f"{SEATS}:{agent}" for agent in agents],
            POLL_SECONDS,
            executor_id=lease.id,
            sys_db_pool_size=3,
            sys_db_idle_transaction_timeout_sec=lease.seconds,
        )
        dispatcher, tidied = _Dispatcher(journal, queues), time.monotonic()
        while not (worker.cancel.is_set() or lease.has_run_out()):
            # A look that a restart of the database cuts short is simply taken again.
            with suppress(DatabaseGone, DBAPIError):
                _look(journal, dispatcher if lease.is_oldest else None)
                tick()
                if time.monotonic() > tidied + TIDY_SECONDS:
                    tidied = time.monotonic()
                    _tidy(worker, queues if lease.is_oldest else None)
            queues.changed.wait(TICK_SECONDS)
            queues.changed.clear()
    except DBAPIError as error:
        raise LeaseLost(f"the database does not answer: {error.orig}") from None
    finally:
        worker.cancel.set()
        queues.close()
        keeper.join(lease.seconds)
        lease.give_up()
    if lease.lost:
        raise LeaseLost("its lease ran out")
    if queues.fault:
        raise queues.fault


def _look(journal: Journal, dispatcher: "_Dispatcher | None") -> None:
    with journal.reading() as state:
        journal.leave_dormant({number for number, run in state.items() if run.is_proof and not run.launched})
    if dispatcher:
        dispatcher.hand_out()


def _tidy(worker: Worker, queues: Queues | None) -> None:
    if queues:
        queues.forget_ended()
        worker.journal.close_finished_runs()
    with worker.journal.reading():
        worker.journal.forget_finished(
            {context.job.run for context in list(worker.running.values())} | worker.worked_on
        )
    worker.tidy_up()


class _Dispatcher:
    def __init__(self, journal: Journal, queues: Queues) -> None:
        self.journal, self.queues = journal, queues
        self.active: set[str] = set()
        self.handed: dict[str, float] = {}
        self.reaped = 0.0

    def hand_out(self) -> None:
        now = time.monotonic()
        if now > self.reaped + REAP_SECONDS:
            self._reap()
            self.reaped = now
        with self.journal.reading():
            ranked = self.journal.schedule().ranked
            self.handed = {id: until for id, until in self.handed.items() if until > now}
            new = [pair for id, pair in ranked.items() if id not in self.active and id not in self.handed]
            placed = [(job, rank, *self._place(job)) for job, rank in new]
        for job, rank, queue, pause in placed:
            self.queues.enqueue(job, queue, rank)
            self.handed[job.id] = now + pause

    def _place(self, job: Job) -> tuple[str, float]:
        run = self.journal.state[job.run]
        agent = roster.seat(run.items.get(job.scope, run), job.role).agent if job.kind.is_seat else None
        return queue_of(job, agent), run.settings.forge.poll_seconds if job.kind.only_looks else AGAIN_SECONDS

    def _reap(self) -> None:
        """A dead worker's lease goes first, so that it can record nothing once its jobs are someone else's."""
        active = self.queues.active()
        alive = leases.revoke_expired(self.journal.ledger)
        orphans = [workflow for workflow, _, worker in active if worker and worker not in alive]
        if orphans:
            self.queues.cancel(orphans)
        self.active = {job for workflow, job, _ in active if workflow not in orphans}
