"""The tables as they are today. `migrations/` brings any earlier database here."""

from pathlib import Path

import sqlalchemy as sa

from remit.errors import Refusal

REVISION = "3"

metadata = sa.MetaData()

facts = sa.Table(
    "remit_facts",
    metadata,
    sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("run", sa.Integer, nullable=False, index=True),
    sa.Column("job", sa.Text, unique=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.Column("hash", sa.Text, nullable=False),
)
# One row. Writers lock it first, which puts all appends in one order on any database.
head = sa.Table(
    "remit_head",
    metadata,
    sa.Column("seq", sa.BigInteger, nullable=False),
    sa.Column("hash", sa.Text, nullable=False),
)
# An index over the facts, so that finished runs need not be read.
runs = sa.Table(
    "remit_runs",
    metadata,
    sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("unfinished", sa.Boolean, nullable=False, index=True),
    sa.Column("undoes", sa.Integer),
    sa.Column("listed", sa.Boolean),
)
# Another index, for searching the items of finished runs. A run that lacks its rows gets them at the next search.
listings = sa.Table(
    "remit_listings",
    metadata,
    sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("place", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("at", sa.Float, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("commit", sa.Text),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("folded", sa.Text, nullable=False),
    sa.Column("lines", sa.Text, nullable=False),
)
blobs = sa.Table(
    "remit_blobs",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
# Results that can be made again. They are no part of the record.
cache = sa.Table(
    "remit_cache",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("at", sa.Float, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)
# Only in Postgres, and no part of the record either.
workers = sa.Table(
    "remit_workers",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("agents", sa.JSON, nullable=False),
    sa.Column("since", sa.Float, nullable=False),
    sa.Column("expires", sa.Float, nullable=False),
)
NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Float)


def is_current(connection: sa.Connection) -> bool:
    if not sa.inspect(connection).has_table("remit_version"):
        return False
    return bool(connection.scalar(sa.text("SELECT version_num FROM remit_version")) == REVISION)


def create(connection: sa.Connection) -> None:
    """What the migrations would make of an empty database, without the time that Alembic takes to load."""
    metadata.create_all(connection)
    connection.execute(head.insert().values(seq=0, hash=""))
    connection.exec_driver_sql("CREATE TABLE remit_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.execute(sa.text("INSERT INTO remit_version VALUES (:revision)"), {"revision": REVISION})


def migrate(connection: sa.Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise Refusal("The ledger was written by a newer Remit.", "Upgrade Remit.") from None


def copy(source: sa.Connection, target: sa.Connection) -> None:
    """The record, byte for byte."""
    target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    target.execute(blobs.delete())
    for table in (facts, runs, listings, blobs):
        for rows in source.execute(table.select()).mappings().partitions(200):
            target.execute(table.insert(), [dict(row) for row in rows])
    target.execute(head.update().values(dict(source.execute(head.select()).mappings().one())))
