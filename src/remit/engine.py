"""Runs what the rules ask for, as one short DBOS workflow per job. One process at a time serves a repository."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from filelock import Timeout

from remit.jobs.worker import Worker
from remit.rules.settings import Limits
from remit.rules.steps import Job, JobKind
from remit.workspace import slots

TICK_SECONDS = 0.2
HURRY_SECONDS = 0.15

# Queue and priority; a lower number goes first. Judging finished work comes before starting more.
_PLACES: dict[JobKind, tuple[str, int]] = {
    "review": ("seats", 1),
    "plan": ("seats", 2),
    "attack": ("seats", 2),
    "rethink": ("seats", 2),
    "compare": ("seats", 2),
    "build": ("seats", 3),
    "research": ("seats", 3),
    "document": ("seats", 3),
    "act": ("seats", 3),
    "score": ("checks", 2),
    "retro": ("seats", 4),
    "baseline": ("checks", 1),
    "report": ("refs", 2),
    "probe": ("checks", 1),
    "check": ("checks", 2),
    "ask": ("refs", 1),
    "land": ("refs", 2),
    "publish": ("refs", 2),
    "shepherd": ("seats", 2),
    "talk": ("seats", 1),
    # One at a time, so that each merge is of a change that was tested on the tip that it goes onto.
    "post": ("forge", 1),
    "watch": ("forge", 2),
}


def serve(worker: Worker, runs: Collection[int], tick: Callable[[], None]) -> None:
    """Return once these runs, which the caller follows and may add to, are at rest.

    While another process serves, follow it, and take over when it ends.
    """
    journal = worker.journal
    lock = journal.ledger.serving_lock()
    while not worker.cancel.is_set() and _busy(worker, runs):
        try:
            lock.acquire()
        except Timeout:
            tick()
            worker.cancel.wait(TICK_SECONDS)
            continue
        try:
            slots.require_space(journal.ledger.folder)
            _Engine(worker, tick).run_until_rest(runs)
        finally:
            lock.release()
    # Also with nothing to serve: a Remit may have been killed between its last result and its tidying.
    with suppress(Timeout), lock:
        worker.tidy_up()


def _busy(worker: Worker, runs: Collection[int]) -> bool:
    """A run that has only watched its pull requests for as long as the owner allows is left for `resume`."""
    with worker.journal.reading() as state:
        schedule = worker.journal.schedule()
        for run in (state[number] for number in runs if not schedule.at_rest(state[number])):
            seconds = run.settings.forge.watch_seconds
            jobs = [] if seconds is None else [job for job in schedule.jobs if job.run == run.number]
            if not jobs or not all(worker.has_waited(job, seconds) for job in jobs):
                return True
        return False


class _Engine:
    def __init__(self, worker: Worker, tick: Callable[[], None]) -> None:
        self.worker, self.journal, self.tick = worker, worker.journal, tick
        self.enqueued: set[str] = set()
        self.changed = threading.Event()
        self.fault: Exception | None = None

    def run_until_rest(self, runs: Collection[int]) -> None:
        from dbos import DBOS

        with self.journal.reading() as state:
            limits = state[max(runs)].settings.limits
            self._notice_followers()
        self._launch(limits)
        try:
            hurry = 0.0
            while not self.worker.cancel.is_set() and (_busy(self.worker, runs) or self._works_on(runs)):
                with self.journal.reading():
                    self._notice_followers()
                    steps = self.journal.schedule().steps.values()
                    ranked = {job: rank for rank, step in enumerate(steps) for job in step.jobs}
                jobs = [job for job in ranked if job.id not in self.enqueued and self.worker.is_due(job)]
                for job in jobs:
                    self._enqueue(job, ranked[job])
                # A queue frees a finished job's place just after the job returns, so one wake-up is not enough.
                hurrying = bool(jobs) or time.monotonic() < hurry
                if hurrying and self.enqueued - self.worker.running.keys():
                    for queue in {queue for queue, _ in _PLACES.values()}:
                        DBOS.wake_queue(queue)
                self.tick()
                if self.changed.wait(0.02 if hurrying else TICK_SECONDS) or jobs:
                    self.changed.clear()
                    hurry = time.monotonic() + HURRY_SECONDS
        except BaseException:
            self.worker.cancel.set()
            raise
        finally:
            self._drain()
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=0)
        if self.fault:
            raise self.fault
        with self.journal.reading():
            self.journal.leave_dormant(set())
        self.journal.close_finished_runs()

    def _notice_followers(self) -> None:
        schedule, ledger = self.journal.schedule(), self.journal.ledger
        busy = (number for number, run in self.journal.state.items() if not schedule.at_rest(run))
        self.journal.leave_dormant({number for number in busy if not ledger.is_followed(number)})

    def _works_on(self, runs: Collection[int]) -> bool:
        return any(context.job.run in runs for context in list(self.worker.running.values()))

    def _drain(self) -> None:
        """Jobs that other runs have under way are paid for, so they finish here."""
        with self.journal.reading():
            self.worker.closed = True
        while self.worker.running:
            time.sleep(0.02)

    def _launch(self, limits: Limits) -> None:
        from dbos import DBOS, DBOSClient

        url = f"sqlite:///{self.journal.ledger.job_database()}"
        # Queues that exist before the launch are polled at once, and not a second later.
        DBOS.migrate(url)
        client = DBOSClient(system_database_url=url)
        for queue, size in (("seats", limits.seats), ("checks", limits.checks), ("refs", 1), ("forge", 1)):
            client.register_queue(queue, worker_concurrency=size)
        client.destroy()
        DBOS(
            config={
                "name": "remit",
                "system_database_url": url,
                "application_version": "1",
                "log_level": "CRITICAL",
                "notification_listener_polling_interval_sec": 0.1,
                "max_executor_threads": limits.seats + limits.checks + 8,
            }
        )

        @DBOS.step(name="perform")
        def perform(job_id: str) -> None:
            try:
                self.worker.perform(job_id)
            except Exception as error:
                # Not even the failure could be recorded, so going on would only repeat the job.
                self.fault = error
                self.worker.cancel.set()
            finally:
                self.enqueued.discard(job_id)
                self.changed.set()

        @DBOS.workflow(name="job")
        def workflow(job_id: str) -> None:
            perform(job_id)

        self.workflow = workflow
        self.worker.closed = False
        DBOS.launch()

    def _enqueue(self, job: Job, rank: int) -> None:
        """The job's id keeps it from being queued twice. It is no workflow id, since those can never run again."""
        from dbos import DBOS, SetEnqueueOptions, error

        queue, priority = _PLACES[job.kind]
        self.enqueued.add(job.id)
        try:
            with SetEnqueueOptions(deduplication_id=job.id, priority=priority * 1_000_000 + rank):
                DBOS.enqueue_workflow(queue, self.workflow, job.id)
        except error.DBOSQueueDeduplicatedError:
            self.enqueued.discard(job.id)
        except Exception:
            slots.require_space(self.journal.ledger.folder)
            raise
