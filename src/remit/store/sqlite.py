"""The ledger's database on one machine. SQLAlchemy takes long to load, so only a migration uses it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from remit.errors import DiskFull, Refusal
from remit.store import schema
from remit.store.database import Connection

_WAIT_SECONDS = 60


class Sqlite:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "ledger.db"
        self._idle: list[sqlite3.Connection] = []
        try:
            if self._revision() != schema.REVISION:
                self._bring_up_to_date()
        except sqlite3.DatabaseError as error:
            raise Refusal(f"The ledger {self.file} cannot be opened: {error}.") from None

    def _revision(self) -> str | None:
        with self.reading() as connection:
            if not connection.value("SELECT name FROM sqlite_master WHERE name = 'remit_version'"):
                return None
            return str(connection.value("SELECT version_num FROM remit_version"))

    def _bring_up_to_date(self) -> None:
        from filelock import FileLock

        with FileLock(self.file.with_name("migrate.lock")):
            with self.reading() as connection:
                connection.run("PRAGMA journal_mode=wal")
            revision = self._revision()
            if revision is None:
                with self.writing() as connection:
                    schema.create_in_sqlite(connection)
            elif revision != schema.REVISION:
                from remit.store import migrating

                migrating.migrate_sqlite(self.file)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._borrowed() as connection:
            yield _wrapped(connection)

    @contextmanager
    def writing(self, *, is_urgent: bool = True) -> Iterator[Connection]:
        with self._borrowed() as connection, connection:
            # All connections share one log, so the next commit that waits for the disk brings the earlier ones there.
            connection.execute(f"PRAGMA synchronous = {'FULL' if is_urgent else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            yield _wrapped(connection)

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(self.file, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            yield connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
                raise DiskFull(str(self.file.parent)) from None
            raise
        finally:
            # A transaction that could not be ended would hold the write lock.
            if connection.in_transaction:
                connection.close()
            else:
                self._idle.append(connection)

    def announce(self, connection: Connection) -> None:
        """Does nothing, since no other machine shares this database."""

    def give_back_space(self) -> None:
        with self.reading() as connection:
            connection.run("VACUUM")
            connection.run("PRAGMA wal_checkpoint(TRUNCATE)")


def _wrapped(connection: sqlite3.Connection) -> Connection:
    return Connection(lambda statement, values: connection.execute(statement, values).fetchall())
