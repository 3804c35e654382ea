"""With a ledger in SQLite, each process does the jobs of the runs that it follows, and of no others.

So none ever waits for another's seats. The rules share paths, seats and the merge queue between them.
"""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack

from remit.engine.queues import SEATS, Queues, queue_of
from remit.jobs.worker import Worker
from remit.rules.jobs import JobKind
from remit.store import database
from remit.store.journal import Journal
from remit.workspace import slots

TICK_SECONDS = 0.4
HURRY_SECONDS = 0.15
POLL_SECONDS = 5
"""A queue is woken whenever it has work, so this is only a net below."""


class _OwnRuns:
    """Of the runs that this process follows, those whose jobs it does. It takes the rest over when it can."""

    def __init__(self, journal: Journal, followed: Collection[int], held: ExitStack) -> None:
        self.presence, self.followed, self.held = journal.ledger.presence, followed, held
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
        return any(
            context.job.run in runs and context.job.kind is not JobKind.WATCH
            for context in list(worker.running.values())
        )


def _run_until_rest(worker: Worker, own: _OwnRuns, tick: Callable[[], None]) -> None:
    journal, queues, runs = worker.journal, Queues(worker), own.followed
    with journal.reading() as state:
        limits = state[max(runs)].settings.limits
        _notice_followers(journal)
    folder = own.held.enter_context(slots.slot())
    queues.launch(f"sqlite:///{database.empty_job_database(folder)}", limits, [SEATS], POLL_SECONDS)
    try:
        hurry = 0.0
        while not worker.cancel.is_set():
            with journal.reading():
                if not _busy(worker, runs):
                    break
                _notice_followers(journal)
                ranked = journal.schedule().ranked
            numbers = own.take()
            new = [(job, rank) for id, (job, rank) in ranked.items() if id not in queues.enqueued]
            jobs = [(job, rank) for job, rank in new if job.run in numbers and worker.is_due(job)]
            for job, rank in jobs:
                queues.enqueue(job, queue_of(job), rank)
            # A queue frees a finished job's place just after the job returns, so one wake-up is not enough.
            hurrying = bool(jobs) or time.monotonic() < hurry
            for queue in _with_room(queues, {SEATS: limits.seats, "checks": limits.checks}):
                queues.wake(queue)
            tick()
            if queues.changed.wait(0.02 if hurrying else TICK_SECONDS) or jobs:
                queues.changed.clear()
                hurry = time.monotonic() + HURRY_SECONDS
    except BaseException:
        worker.cancel.set()
        raise
    finally:
        queues.close()
    if queues.fault:
        raise queues.fault
    with journal.reading():
        journal.leave_dormant(set())
    journal.close_finished_runs()


def _with_room(queues: Queues, sizes: dict[str, int]) -> set[str]:
    """The queues that have both a waiting job and a free place."""
    enqueued, running = dict(queues.enqueued), set(queues.worker.running)
    taken = [queue for id, queue in enqueued.items() if id in running]
    waiting = {queue for id, queue in enqueued.items() if id not in running}
    return {queue for queue in waiting if taken.count(queue) < sizes.get(queue, 1)}


def _notice_followers(journal: Journal) -> None:
    schedule, ledger = journal.schedule(), journal.ledger
    busy = (number for number, run in journal.state.items() if not schedule.at_rest(run))
    journal.leave_dormant({number for number in busy if not ledger.is_followed(number)})
