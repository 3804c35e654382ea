"""The ledger's database as a Postgres server that several machines share."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
import sqlalchemy as sa

from remit.errors import DatabaseGone, Refusal
from remit.rules.settings import Workers
from remit.rules.text import one_line
from remit.store import migrating, schema
from remit.store.database import Connection, Row

_MIGRATION_LOCK = 0x72656D6974
_CHANNEL = "remit_facts"


def url_of(shared: Workers) -> sa.URL:
    try:
        url = sa.make_url(shared.database or "")
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refusal("database under [workers] is not a Postgres URL.", "Write it as postgresql://USER@HOST/NAME")
    return url.set(drivername="postgresql+psycopg")


class Postgres:
    def __init__(self, shared: Workers) -> None:
        self.url = url_of(shared)
        self._restart_seconds = shared.lease_seconds
        arguments = {
            # A machine that freezes in a transaction would otherwise keep the write lock from all others.
            "options": f"-c idle_in_transaction_session_timeout={round(shared.lease_seconds * 500)}",
            "connect_timeout": 10,
            "tcp_user_timeout": round(shared.lease_seconds * 1000),
        }
        self._engine = sa.create_engine(
            self.url, connect_args=arguments, pool_size=3, max_overflow=-1, pool_pre_ping=True
        )
        try:
            self._bring_up_to_date()
        except sa.exc.DatabaseError as error:
            address = self.url.set(drivername="postgresql", query={})
            why = str(error.orig).strip().partition("\n")[0]
            raise Refusal(
                f"The ledger {address} cannot be opened: {why}.",
                "See that Postgres runs there, and that PGPASSWORD or ~/.pgpass holds your password.",
            ) from None
        sa.event.listen(self._engine, "handle_error", _name_an_outage)
        sa.event.listen(self._engine, "do_connect", self._wait_out_a_restart)

    def _bring_up_to_date(self) -> None:
        with self._engine.begin() as connection:
            plain = _wrapped(connection)
            has_tables = plain.value("SELECT to_regclass('remit_version')")
            if has_tables and plain.value("SELECT version_num FROM remit_version") == schema.REVISION:
                return
            plain.run("SET LOCAL idle_in_transaction_session_timeout = 0")
            plain.run("SELECT pg_advisory_xact_lock(?)", _MIGRATION_LOCK)
            plain.run(schema.WORKERS)
            migrating.migrate(connection)

    def _wait_out_a_restart(self, dialect: Any, _: object, args: Any, options: Any) -> Any:
        deadline = time.monotonic() + self._restart_seconds
        while time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                return dialect.connect(*args, **options)
            time.sleep(0.5)
        return dialect.connect(*args, **options)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            yield _wrapped(connection)

    @contextmanager
    def writing(self, *, is_urgent: bool = True) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            yield _wrapped(connection)

    def announce(self, connection: Connection) -> None:
        connection.run(f"NOTIFY {_CHANNEL}")

    @contextmanager
    def listening(self) -> Iterator[Callable[[float], bool]]:
        """Gives a function that waits for at most so many seconds, and says whether a fact was announced."""
        pooled = self._engine.raw_connection()
        connection = pooled.driver_connection
        assert isinstance(connection, psycopg.Connection)
        pooled.detach()
        try:
            with closing(connection):
                connection.autocommit = True
                connection.execute(f"LISTEN {_CHANNEL}")
                yield lambda seconds: bool(list(connection.notifies(timeout=seconds, stop_after=1)))
        except psycopg.OperationalError as error:
            raise DatabaseGone(one_line(str(error), 300)) from None

    def give_back_space(self) -> None:
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM remit_blobs")


def _name_an_outage(error: sa.engine.ExceptionContext) -> None:
    is_gone = error.is_disconnect or isinstance(error.sqlalchemy_exception, sa.exc.OperationalError)
    if is_gone and not error.is_pre_ping:
        raise DatabaseGone(one_line(str(error.original_exception), 300))


def _wrapped(connection: sa.Connection) -> Connection:
    return Connection(partial(_execute, connection))


def _execute(connection: sa.Connection, statement: str, values: Sequence[object]) -> list[Row]:
    result = connection.exec_driver_sql(statement.replace("?", "%s"), tuple(values))
    return [tuple(row) for row in result] if result.returns_rows else []
