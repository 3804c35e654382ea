"""Opening the ledger's database: a SQLite file, or a Postgres server that several machines share."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from remit.errors import Refusal
from remit.rules.settings import Workers
from remit.store import schema

_MIGRATION_LOCK = 0x72656D6974


def sqlite(folder: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(folder / "ledger.db"))
    return sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)


def postgres(shared: Workers) -> sa.Engine:
    try:
        url = sa.make_url(shared.database or "")
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refusal("database under [workers] is not a Postgres URL.", "Write it as postgresql://USER@HOST/NAME")
    # A machine that freezes in a transaction would otherwise keep the write lock from all others.
    options = f"-c idle_in_transaction_session_timeout={round(shared.lease_seconds * 500)}"
    arguments = {"options": options, "connect_timeout": 10, "tcp_user_timeout": round(shared.lease_seconds * 1000)}
    driver = url.set(drivername="postgresql+psycopg")
    return sa.create_engine(driver, connect_args=arguments, pool_size=3, max_overflow=-1, pool_pre_ping=True)


def wait_out_restarts(engine: sa.Engine, seconds: float) -> None:
    def connect(dialect: Any, _: object, args: Any, options: Any) -> Any:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(dialect.loaded_dbapi.OperationalError):
                return dialect.connect(*args, **options)
            time.sleep(0.5)
        return dialect.connect(*args, **options)

    sa.event.listen(engine, "do_connect", connect)


def prepare(engine: sa.Engine, folder: Path) -> None:
    """Bring its tables up to date."""
    try:
        with engine.connect() as connection:
            if schema.is_current(connection):
                return
            with FileLock(folder / "migrate.lock"):
                if engine.name == "sqlite":
                    connection.exec_driver_sql("PRAGMA journal_mode=wal")
                    # The driver would otherwise commit after each table, and a crash would leave half of them.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                    schema.workers.create(connection, checkfirst=True)
                (schema.migrate if sa.inspect(connection).has_table(schema.head.name) else schema.create)(connection)
                connection.commit()
    except sa.exc.DatabaseError as error:
        where = engine.url.database if engine.name == "sqlite" else engine.url.set(query={})
        raise Refusal(f"The ledger {where} cannot be opened: {str(error.orig).strip()}.") from None
