"""Which workers are alive, by the database's clock. A worker whose row is gone can append nothing."""

import itertools
import secrets
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from remit.errors import DatabaseGone
from remit.store.ledger import Ledger
from remit.store.schema import NOW, workers

_PROCESS = f"{socket.gethostname()}-{secrets.token_hex(3)}"
_numbers = itertools.count(1)


class LeaseLost(Exception):
    pass


class Lease:
    def __init__(self, ledger: Ledger, agents: Collection[str], seconds: float) -> None:
        self.ledger = ledger
        self.seconds = seconds
        self.id = f"{_PROCESS}-{next(_numbers)}"
        self.is_oldest = self.lost = False
        self._until = time.monotonic() + seconds
        with ledger.engine.begin() as connection:
            # An earlier lease of this process may have outlived an outage, and nothing runs under it now.
            connection.execute(workers.delete().where(workers.c.id.startswith(f"{_PROCESS}-", autoescape=True)))
            row = {"id": self.id, "agents": sorted(agents), "since": NOW, "expires": NOW + seconds}
            connection.execute(workers.insert().values(row))
        ledger.fence = self._require

    def has_run_out(self) -> bool:
        """By this machine's own clock, for when the database cannot be asked."""
        self.lost |= time.monotonic() > self._until
        return self.lost

    def keep(self, cancel: threading.Event) -> None:
        while not self.has_run_out():
            with suppress(DatabaseGone):
                self._renew()
            if cancel.wait(self.seconds / 6):
                return
        cancel.set()

    def _renew(self) -> None:
        began = time.monotonic()
        oldest = sa.select(workers.c.id).where(workers.c.expires > NOW).order_by(workers.c.since)
        with self.ledger.engine.begin() as connection:
            renewed = connection.execute(
                workers.update().where(workers.c.id == self.id).values(expires=NOW + self.seconds)
            )
            self.lost |= not renewed.rowcount
            self.is_oldest = connection.scalar(oldest.limit(1)) == self.id
        self._until = began + self.seconds

    def _require(self, connection: sa.Connection) -> None:
        """Under the ledger's write lock, which revoking a lease takes too."""
        if connection.scalar(sa.select(workers.c.id).where(workers.c.id == self.id)) is None:
            self.lost = True
            raise LeaseLost("its lease ran out")

    def give_up(self) -> None:
        with suppress(DatabaseGone), self.ledger.engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.id == self.id))
        self.ledger.fence = None


def alive(ledger: Ledger) -> list[dict[str, Any]]:
    query = sa.select(workers.c.id, workers.c.agents).where(workers.c.expires > NOW).order_by(workers.c.since)
    with ledger.engine.connect() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]


def revoke_expired(ledger: Ledger) -> set[str]:
    """Returns the workers that still hold a lease."""
    with ledger.engine.connect() as connection:
        held = {row[0]: row[1] for row in connection.execute(sa.select(workers.c.id, workers.c.expires > NOW))}
    if all(held.values()):
        return set(held)
    with ledger.writing() as writer:
        writer.connection.execute(workers.delete().where(workers.c.expires <= NOW))
        return set(writer.connection.scalars(sa.select(workers.c.id)))
