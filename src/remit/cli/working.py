"""`remit worker` at a terminal."""

import time
from dataclasses import replace

from remit.app.project import Project
from remit.cli import terminal
from remit.cli.follow import announce, stopping_on_signals
from remit.cli.terminal import line
from remit.engine import fleet
from remit.errors import DatabaseGone, DiskFull, Refusal
from remit.jobs.context import Fleet
from remit.jobs.exchange import Exchange
from remit.jobs.worker import Worker
from remit.rules.facts import Entry, Started
from remit.rules.settings import Settings
from remit.rules.state import Run
from remit.rules.words import short
from remit.store.leases import Lease, LeaseLost


def as_a_worker(project: Project, machine: Settings) -> None:
    """One that others had to take for dead ends its seats, and joins again under a new name."""
    pause = 0.0
    while True:
        time.sleep(pause)
        try:
            _one_lease(Project(project.repo), machine)
            return
        except DiskFull:
            raise
        except (LeaseLost, Refusal) as trouble:
            if not (pause or isinstance(trouble, LeaseLost | DatabaseGone)):
                raise
            terminal.progress(
                line(f"This worker has ended its seats: {short(str(trouble))}. It joins again.", "yellow")
            )
            pause = min(30, 2 * pause or 1)


def _one_lease(project: Project, machine: Settings) -> None:
    journal, told = project.journal, set[str]()
    assert project.exchange
    lease = Lease(project.ledger, machine.agents, machine.workers.lease_seconds)
    remote = replace(project.exchange.remote, waits=lambda seconds: not worker.cancel.wait(seconds))
    worker: Worker = Worker(project.repo, journal, Fleet(machine, Exchange(remote), lease))

    def hear(entry: Entry, run: Run) -> None:
        if isinstance(entry.fact, Started) and entry.fact.worker == lease.id:
            terminal.progress(line(f"{entry.fact.item or run.id:<5} {entry.fact.task}"))

    journal.listeners.append(hear)
    terminal.progress(line(f"Working as {lease.id}. End it with Ctrl-C; its jobs then go to others."))
    with stopping_on_signals(worker):
        fleet.work(worker, machine.agents, machine.limits, lease, lambda: announce(project, worker, told))
