"""With a ledger in Postgres, every worker runs jobs, and the one with the oldest lease also hands them out."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from remit.engine.queues import Queues, queue_of
from remit.errors import DatabaseGone
from remit.jobs.worker import Worker
from remit.rules import roster
from remit.rules.jobs import Job
from remit.rules.settings import Limits
from remit.store import leases
from remit.store.journal import Journal
from remit.store.leases import Lease, LeaseLost
from remit.store.postgres import Postgres

TICK_SECONDS = 0.2
REAP_SECONDS = 1
TIDY_SECONDS = 60
AGAIN_SECONDS = 2
"""Before a job that recorded nothing is handed out again."""
AWAKE_SECONDS = 5
"""How long the queues stay open after the last job."""
ASLEEP_SECONDS = 10
"""The longest sleep. Time alone can bring a job, as when an agent's usage limit ends."""


def work(worker: Worker, agents: Collection[str], limits: Limits, lease: Lease, tick: Callable[[], None]) -> None:
    """Until the worker is cancelled. Raises LeaseLost once its seats have ended, if others had to take it for dead."""
    queues = Queues(worker, agents, limits, lease)
    shift = _Shift(worker, queues, lease, tick)
    keeper = threading.Thread(target=lease.keep, args=(worker.cancel,), daemon=True)
    keeper.start()
    try:
        queues.register()
        while shift.goes_on():
            shift.sleep_until_there_are_jobs()
            if shift.goes_on():
                queues.launch()
                shift.serve_while_there_are_jobs()
            if shift.goes_on():
                queues.close()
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


def has_jobs(journal: Journal) -> bool:
    with journal.reading() as state:
        journal.leave_dormant({number for number, run in state.items() if run.is_proof and not run.launched})
        return bool(journal.schedule().ranked)


class _Shift:
    """DBOS polls for as long as it runs, so a worker runs it only while some machine has a job to do."""

    def __init__(self, worker: Worker, queues: Queues, lease: Lease, tick: Callable[[], None]) -> None:
        self.worker = worker
        self.journal = worker.journal
        self.queues = queues
        self.lease = lease
        self.tick = tick
        self.tidied = time.monotonic()

    def goes_on(self) -> bool:
        return not (self.worker.cancel.is_set() or self.lease.has_run_out())

    def sleep_until_there_are_jobs(self) -> None:
        database = self.journal.ledger.database
        assert isinstance(database, Postgres)
        while self.goes_on():
            with suppress(DatabaseGone, DBAPIError), database.listening() as has_news:
                while self.goes_on():
                    if self._look():
                        return
                    latest = time.monotonic() + ASLEEP_SECONDS
                    while self.goes_on() and time.monotonic() < latest and not has_news(TICK_SECONDS):
                        pass
            self.worker.cancel.wait(TICK_SECONDS)

    def serve_while_there_are_jobs(self) -> None:
        dispatcher = _Dispatcher(self.journal, self.queues)
        last_busy = time.monotonic()
        while self.goes_on():
            # A look that a restart of the database cuts short is simply taken again.
            with suppress(DatabaseGone, DBAPIError):
                if self._look() or self.worker.running:
                    last_busy = time.monotonic()
                if self.lease.is_oldest:
                    dispatcher.hand_out()
                if time.monotonic() > last_busy + AWAKE_SECONDS:
                    self._tidy()
                    return
            self.queues.changed.wait(TICK_SECONDS)
            self.queues.changed.clear()

    def _look(self) -> bool:
        """Whether there are jobs, for this worker or another."""
        is_busy = has_jobs(self.journal)
        self.tick()
        if time.monotonic() > self.tidied + TIDY_SECONDS:
            self._tidy()
        return is_busy

    def _tidy(self) -> None:
        worker = self.worker
        self.tidied = time.monotonic()
        if self.lease.is_oldest:
            self.queues.forget_ended()
            self.journal.close_finished_runs()
        with self.journal.reading():
            under_way = {context.job.run for context in list(worker.running.values())}
            self.journal.forget_finished(under_way | worker.worked_on)
        worker.tidy_up()


class _Dispatcher:
    def __init__(self, journal: Journal, queues: Queues) -> None:
        self.journal = journal
        self.queues = queues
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
