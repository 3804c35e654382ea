"""Serving a shared ledger's jobs as one worker among several."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from remit.app.project import Project
from remit.app.serving.announcing import Announcer
from remit.app.serving.following import stopping_on_signals
from remit.engine import fleet
from remit.errors import DatabaseGone, DiskFull, Refusal
from remit.jobs.context import Fleet
from remit.jobs.exchange import Exchange
from remit.jobs.worker import Worker
from remit.rules.facts import Entry, Started
from remit.rules.settings import Settings
from remit.rules.state import Run
from remit.store.leases import Lease, LeaseLost

LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Display:
    joined: Callable[[str], None]
    """Gets the worker's name."""
    began: Callable[[str, str], None]
    """Gets the item or run, and the task."""
    dropped: Callable[[str], None]
    """Gets the reason."""


def work(project: Project, machine: Settings, display: Display, announcer: Announcer) -> None:
    """Serve jobs until interrupted. If the lease is lost, end the seats and join again under a new name."""
    pause = 0.0
    while True:
        time.sleep(pause)
        try:
            _work_under_a_lease(Project(project.repo), machine, display, announcer)
            return
        except DiskFull:
            raise
        except (LeaseLost, Refusal) as trouble:
            is_rejoining = pause > 0
            if not (is_rejoining or isinstance(trouble, LeaseLost | DatabaseGone)):
                raise
            display.dropped(str(trouble))
            pause = min(LONGEST_PAUSE_SECONDS, max(1, 2 * pause))


def _work_under_a_lease(project: Project, machine: Settings, display: Display, announcer: Announcer) -> None:
    journal = project.journal
    assert project.exchange
    lease = Lease(project.ledger, machine.agents, machine.workers.lease_seconds)
    remote = replace(project.exchange.remote, waits=lambda seconds: not worker.cancel.wait(seconds))
    worker: Worker = Worker(project.repo, journal, Fleet(machine, Exchange(remote), lease))

    def hear(entry: Entry, run: Run) -> None:
        if isinstance(entry.fact, Started) and entry.fact.worker == lease.id:
            display.began(entry.fact.item or run.id, entry.fact.task)

    journal.listeners.append(hear)
    display.joined(lease.id)
    with stopping_on_signals(worker):
        fleet.work(worker, machine.agents, machine.limits, lease, lambda: announcer.announce(project, worker))
