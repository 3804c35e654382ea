"""Serving runs in this process, until they come to rest or the owner interrupts."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from remit.app.project import Project
from remit.app.serving.announcing import Announcer
from remit.app.views.activity import RunActivity, activity
from remit.engine import alone
from remit.errors import DiskFull, Interrupted
from remit.git.place import reconnect_worktrees
from remit.jobs.worker import Worker
from remit.rules.facts import Answered, AnyFact, Entry, Retried, Supplied, Taken, Told, Waived
from remit.rules.state import Run, run_of


class Follower:
    """Follows the given runs, and any other that a decision wakes while nobody follows it."""

    def __init__(self, project: Project, runs: list[int], announcer: Announcer, *, is_detached: bool = False) -> None:
        self._project = project
        self._runs = list(runs)
        self._announcer = announcer
        self._worker = Worker(project.repo, project.journal)
        self._worker.is_detached = is_detached
        self._locks = ExitStack()

    def serve(self, on_fact: Callable[[Entry, Run], None], on_tick: Callable[[], None]) -> bool:
        """Returns False if it was interrupted. `on_fact` is called from any thread, with the journal locked."""
        reconnect_worktrees(self._project.repo)
        try:
            return self._serve(on_fact, on_tick)
        except Exception:
            # Any use of the old path may be the first to fail.
            self._worker.place.require_unmoved()
            raise

    def _serve(self, on_fact: Callable[[Entry, Run], None], on_tick: Callable[[], None]) -> bool:
        project = self._project
        journal = self._project.journal
        first_runs = list(self._runs)
        with journal.reading():
            for number in first_runs:
                journal.load(number)

        def hear(entry: Entry, run: Run) -> None:
            self._follow_if_woken(entry, run)
            if run.number in self._runs:
                on_fact(entry, run)

        def tick() -> None:
            on_tick()
            self._worker.place.require_unmoved()
            self._announcer.announce(project, self._worker)

        journal.listeners.append(hear)
        with stopping_on_signals(self._worker), self._locks:
            for number in first_runs:
                self._locks.enter_context(project.ledger.presence.following(number))
                project.hand_over(number)
            try:
                alone.serve(self._worker, self._runs, tick)
            except DiskFull as full:
                raise Interrupted(str(full)) from None
            journal.catch_up()
            tick()
        journal.listeners.remove(hear)
        self._announcer.finish()
        return not self._worker.cancel.is_set()

    def activity(self) -> list[RunActivity]:
        journal = self._project.journal
        with journal.glancing():
            return [activity(self._worker, journal.state[number]) for number in self._runs]

    def _follow_if_woken(self, entry: Entry, run: Run) -> None:
        ledger = self._project.ledger
        woken = _may_wake_its_run(entry.fact) and not self._worker.closed
        if woken and run.number not in self._runs and run.is_own_work and not ledger.is_followed(run.number):
            self._locks.enter_context(ledger.presence.following(run.number))
            self._runs.append(run.number)


def _may_wake_its_run(fact: AnyFact) -> bool:
    is_a_return = isinstance(fact, Taken) and fact.folder is None
    return is_a_return or isinstance(fact, Answered | Waived | Retried | Told | Supplied)


def will_be_picked_up(project: Project, number: int) -> bool:
    """Whether a Remit that is running will act on a decision about the run."""
    ledger = project.ledger
    run = run_of(project.find(str(number)))
    return ledger.is_followed(number) or (run.is_own_work and ledger.is_served())


@contextmanager
def stopping_on_signals(worker: Worker) -> Iterator[None]:
    """On Ctrl-C or a signal, end the seats and keep their files. A second Ctrl-C does not wait for that."""

    def stop(number: int, _: object) -> None:
        # The handler may have interrupted a wait on this very event, whose lock this thread then holds.
        threading.Thread(target=worker.cancel.set).start()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, stop) for number in endings if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
