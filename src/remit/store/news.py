"""Postgres tells the machines that wait when the ledger has a new fact."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import sqlalchemy as sa

from remit.errors import DatabaseGone
from remit.rules.text import one_line

_CHANNEL = "remit_facts"


def announce(connection: sa.Connection) -> None:
    """It is heard once the transaction has been committed."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"NOTIFY {_CHANNEL}")


@contextmanager
def listening(engine: sa.Engine) -> Iterator[Callable[[float], bool]]:
    """Gives a function that waits for at most so many seconds, and says whether there was news."""
    import psycopg

    pooled = engine.raw_connection()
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
