"""Seeing to it that some Remit acts on a decision that was made in a front which stays open."""

import threading

from remit.app.project import Project
from remit.app.serving import attention

LOOKS = 240
PAUSE_SECONDS = 0.25


class Handover:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.lock = threading.Lock()
        """Hold this to ask whether a run is followed. Asking takes the run's lock, so two that ask see each other."""
        self._closed = threading.Event()

    def carry_on(self, run: int) -> None:
        with self.lock:
            if self.project.exchange or not self.project.ledger.is_followed(run):
                attention.detach(self.project, run)
                return
        threading.Thread(target=self._watch, args=(run, self.project.ledger.last_seq()), daemon=True).start()

    def _watch(self, run: int, decision_seq: int) -> None:
        """Take the run over if its follower was just leaving at the decision. A new fact shows that it stayed."""
        ledger = self.project.ledger
        journal = self.project.journal
        for _ in range(LOOKS):
            self._closed.wait(PAUSE_SECONDS)
            with self.lock, journal.reading() as state:
                if self._closed.is_set() or list(ledger.entries(run=run, after=decision_seq)):
                    return
                if not ledger.is_followed(run):
                    if not journal.schedule().at_rest(state[run]):
                        attention.detach(self.project, run)
                    return

    def close(self) -> None:
        with self.lock:
            self._closed.set()
