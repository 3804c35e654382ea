"""The state of all unfinished runs, kept in step with the ledger."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from remit.errors import DatabaseGone
from remit.rules import search
from remit.rules.facts import Entry, RunStarted
from remit.rules.fold import apply
from remit.rules.schedule import Schedule, next_jobs, outdate
from remit.rules.stages import Step
from remit.rules.state import Run, State
from remit.store import listings
from remit.store.ledger import Ledger, Writer


class Journal:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.state: State = {}
        self.listeners: list[Callable[[Entry, Run], None]] = []
        self._dormant: set[int] = set()
        self._lock = threading.RLock()
        self._depth = 0
        self._read_at = time.monotonic()
        self._steps: dict[str, Step] = {}
        self._schedule: Schedule | None = None
        ledger.check_tail()
        self._seq = ledger.last_seq()
        self._undos = ledger.undos()
        for run in ledger.runs(unfinished=True):
            self.load(run)

    def load(self, run: int) -> Run | None:
        """Reads a run, together with the one that it undoes and those that undo it."""
        with self._lock:
            if run not in self.state and run in self._undos:
                self.load(self._undos[run])
            if run not in self.state:
                self._read(run)
            return self.state.get(run)

    def _read(self, run: int) -> None:
        self._schedule = None
        for entry in self.ledger.entries(run=run, until=self._seq):
            apply(self.state, entry)
        for undo in sorted(undo for undo, undone in self._undos.items() if undone == run):
            self._read(undo)

    def catch_up(self) -> None:
        with self._lock:
            self._read_at = time.monotonic()
            if not self._depth and self.ledger.last_seq() != self._seq:
                for entry in list(self.ledger.entries(after=self._seq)):
                    if isinstance(entry.fact, RunStarted):
                        self._undos = self.ledger.undos()
                    self.load(entry.run)
                    apply(self.state, entry)
                    outdate(self._steps, self.state[entry.run], entry.fact)
                    self._seq = entry.seq
                    self._schedule = None
                    for listener in self.listeners:
                        listener(entry, self.state[entry.run])

    @contextmanager
    def reading(self) -> Iterator[State]:
        """The state as of now. It holds still until this ends."""
        with self._lock:
            self.catch_up()
            self._depth += 1
            try:
                yield self.state
            finally:
                self._depth -= 1

    @contextmanager
    def glancing(self) -> Iterator[State]:
        """The state as of a second ago at most, for what is done many times a second."""
        with self._lock:
            if time.monotonic() > self._read_at + 1:
                with suppress(DatabaseGone):
                    self.catch_up()
            yield self.state

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """For a decision and its facts: nothing can be appended between reading `state` and writing."""
        with self._lock, self.ledger.writing() as writer:
            assert not self._depth, "the state that is being read may be out of date"
            with self.reading():
                yield writer

    def schedule(self) -> Schedule:
        """Works out what should run now. Call this while reading or writing."""
        now = time.time()
        if self._schedule is None or now >= (self._schedule.wake or float("inf")):
            self._schedule = next_jobs(self.state, now, self._dormant, self._steps, one_machine=not self.ledger.shared)
        return self._schedule

    def leave_dormant(self, runs: set[int]) -> None:
        """Keeps these runs out of the schedule. Call this while reading."""
        if runs != self._dormant:
            self._dormant = runs
            self._schedule = None

    def forget_finished(self, keep: set[int]) -> None:
        """Drops finished runs from memory, to be read again when needed. Call this while reading."""
        schedule = self.schedule()
        keep = {*keep, *self._undos, *self._undos.values()}
        for number in [n for n, run in self.state.items() if n not in keep and schedule.finished(run)]:
            del self.state[number]
            self._schedule = None
            self._steps = {}

    def close_finished_runs(self) -> None:
        """Marks finished runs, so that later commands need not read them. Any new fact opens a run again."""
        with self.writing() as writer:
            schedule = self.schedule()
            unlisted = set(listings.unlisted(writer.connection))
            for number, run in self.state.items():
                if schedule.finished(run):
                    writer.mark_finished(number)
                # An undo changes the state of another run's item, and adds no fact to that run.
                if schedule.finished(run) and (number in unlisted or run.undos):
                    listings.replace(writer.connection, number, search.listings(run, schedule))
