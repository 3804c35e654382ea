"""Which workers are alive, by the database's clock. A worker whose row is gone can append nothing."""

import itertools
import json
import secrets
import socket
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from remit.errors import DatabaseGone
from remit.store.database import Connection
from remit.store.ledger import Ledger
from remit.store.schema import NOW

_PROCESS = f"{socket.gethostname()}-{secrets.token_hex(3)}"
_numbers = itertools.count(1)
_ALIVE_OLDEST_FIRST = f"FROM remit_workers WHERE expires > {NOW} ORDER BY since"


class LeaseLost(Exception):
    pass


class Lease:
    def __init__(self, ledger: Ledger, agents: Collection[str], seconds: float) -> None:
        self.ledger = ledger
        self.seconds = seconds
        self.id = f"{_PROCESS}-{next(_numbers)}"
        self.is_oldest = self.lost = False
        self._until = time.monotonic() + seconds
        with ledger.database.writing() as connection:
            # An earlier lease of this process may have outlived an outage, and nothing runs under it now.
            connection.run("DELETE FROM remit_workers WHERE starts_with(id, ?)", f"{_PROCESS}-")
            insert = f"INSERT INTO remit_workers VALUES (?, CAST(? AS JSON), {NOW}, {NOW} + ?)"
            connection.run(insert, self.id, json.dumps(sorted(agents)), seconds)
        ledger.fence = self._require

    def has_run_out(self) -> bool:
        """Whether the lease has expired by this machine's own clock, for when the database cannot be asked."""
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
        renew = f"UPDATE remit_workers SET expires = {NOW} + ? WHERE id = ? RETURNING id"
        with self.ledger.database.writing() as connection:
            self.lost |= not connection.run(renew, self.seconds, self.id)
            self.is_oldest = connection.value(f"SELECT id {_ALIVE_OLDEST_FIRST} LIMIT 1") == self.id
        self._until = began + self.seconds

    def _require(self, connection: Connection) -> None:
        """Under the ledger's write lock, which revoking a lease takes too."""
        if not connection.run("SELECT id FROM remit_workers WHERE id = ?", self.id):
            self.lost = True
            raise LeaseLost("its lease ran out")

    def give_up(self) -> None:
        with suppress(DatabaseGone), self.ledger.database.writing() as connection:
            connection.run("DELETE FROM remit_workers WHERE id = ?", self.id)
        self.ledger.fence = None


def alive(ledger: Ledger) -> list[dict[str, Any]]:
    with ledger.database.reading() as connection:
        rows = connection.run(f"SELECT id, agents {_ALIVE_OLDEST_FIRST}")
    return [{"id": id, "agents": agents} for id, agents in rows]


def revoke_expired(ledger: Ledger) -> set[str]:
    """Revokes the leases that have run out, and returns the workers that still hold one."""
    with ledger.database.reading() as connection:
        holds_a_lease: dict[str, bool] = dict(connection.run(f"SELECT id, expires > {NOW} FROM remit_workers"))
    if all(holds_a_lease.values()):
        return set(holds_a_lease)
    with ledger.writing() as writer:
        writer.connection.run(f"DELETE FROM remit_workers WHERE expires <= {NOW}")
        return set(writer.connection.column("SELECT id FROM remit_workers"))
