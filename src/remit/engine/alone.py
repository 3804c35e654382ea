"""With a ledger in SQLite, each process does the jobs of the runs that it follows, and of no others.

So none ever waits for another's seats. The rules share paths, seats and the merge queue between them.
"""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack

from remit.engine.performer import Performer
from remit.jobs.worker import Worker
from remit.rules.jobs import Job
from remit.rules.schedule import Schedule
from remit.rules.settings import Limits
from remit.rules.state import Run
from remit.store.journal import Journal
from remit.workspace import slots

TICK_SECONDS = 0.4
DAY_SECONDS = 86400


class _OwnRuns:
    """Of the runs that this process follows, those whose jobs it does. It takes the rest over when it can."""

    def __init__(self, journal: Journal, followed: Collection[int], held: ExitStack) -> None:
        self.presence = journal.ledger.presence
        self.followed = followed
        self.held = held
        self.numbers: set[int] = set()

    def take(self) -> set[int]:
        for number in set(self.followed) - self.numbers:
            if lock := self.presence.take_run(number):
                self.held.enter_context(lock)
                self.numbers.add(number)
        return self.numbers


def serve(worker: Worker, runs: Collection[int], tick: Callable[[], None]) -> None:
    """Return once these runs, which the caller follows and may add to, are at rest."""
    journal = worker.journal
    with ExitStack() as held:
        own = _OwnRuns(journal, runs, held)
        while not worker.cancel.is_set() and _busy(worker, runs):
            if not journal.ledger.shared and own.take():
                slots.require_space(journal.ledger.folder)
                with journal.ledger.presence.serving():
                    _run_until_rest(worker, own, tick)
            else:
                tick()
                worker.cancel.wait(TICK_SECONDS)
    # Also with nothing to serve: a Remit may have been killed between its last result and its tidying.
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
        if any(_has_to_look(worker, state[number], schedule) for number in runs):
            return True
        jobs = [context.job for context in list(worker.running.values())]
        return any(job.run in runs and not job.kind.only_looks for job in jobs)


def _has_to_look(worker: Worker, run: Run, schedule: Schedule) -> bool:
    """Someone who waits for the command gets their terminal back after one look, and a stop leaves nothing running."""
    forge = run.settings.forge
    seconds = forge.stale_days * DAY_SECONDS if forge.watch_seconds is None else forge.watch_seconds
    if worker.journal.ledger.shared:
        return False
    for job in schedule.looks(run):
        keeps_looking = worker.is_detached and not run.items[job.scope].is_stopped
        if not worker.has_waited(job, seconds if keeps_looking else 0):
            return True
    return False


def _run_until_rest(worker: Worker, own: _OwnRuns, tick: Callable[[], None]) -> None:
    journal = worker.journal
    runs = own.followed
    with journal.reading() as state:
        threads = _Threads(worker, state[max(runs)].settings.limits)
        _notice_followers(journal)
    worker.closed = False
    try:
        while not worker.cancel.is_set():
            threads.changed.clear()
            with journal.reading():
                if not _busy(worker, runs):
                    break
                _notice_followers(journal)
                ranked = journal.schedule().ranked
            numbers = own.take()
            for job, _ in sorted(ranked.values(), key=lambda ranked: (ranked[0].priority, ranked[1])):
                if job.run in numbers and threads.has_room_for(job) and worker.is_due(job):
                    threads.start(job)
            tick()
            threads.changed.wait(TICK_SECONDS)
    except BaseException:
        worker.cancel.set()
        raise
    finally:
        # Jobs under way are paid for, so they finish first, unless the worker is cancelled.
        worker.close()
    if threads.fault:
        raise threads.fault
    with journal.reading():
        journal.leave_dormant(set())
    journal.close_finished_runs()


class _Threads(Performer):
    """One for each job under way. The facts say what is still to do, so nothing is queued."""

    def __init__(self, worker: Worker, limits: Limits) -> None:
        super().__init__(worker)
        self._places = {"seats": limits.seats, "checks": limits.checks}
        self._started: dict[str, Job] = {}

    def has_room_for(self, job: Job) -> bool:
        alike = [other for other in list(self._started.values()) if other.kind.queue == job.kind.queue]
        return job.id not in self._started and len(alike) < self._places.get(job.kind.queue, 1)

    def start(self, job: Job) -> None:
        self._started[job.id] = job
        threading.Thread(target=self._in_a_thread, args=(job.id,), daemon=True).start()

    def _in_a_thread(self, job_id: str) -> None:
        try:
            self.perform(job_id)
        finally:
            del self._started[job_id]
            self.changed.set()


def _notice_followers(journal: Journal) -> None:
    schedule = journal.schedule()
    ledger = journal.ledger
    busy = (number for number, run in journal.state.items() if not schedule.at_rest(run))
    journal.leave_dormant({number for number in busy if not ledger.is_followed(number)})
