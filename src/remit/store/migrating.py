"""Brings the tables of any earlier release up to date, with the steps in `migrations/`."""

from pathlib import Path

import sqlalchemy as sa

from remit.errors import Refusal


def migrate(connection: sa.Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(settings, "head")
    except util.CommandError:
        raise Refusal("The ledger was written by a newer Remit.", "Upgrade Remit.") from None


def migrate_sqlite(file: Path) -> None:
    url = sa.URL.create("sqlite", database=str(file))
    engine = sa.create_engine(url, connect_args={"timeout": 60}, poolclass=sa.NullPool)
    try:
        with engine.begin() as connection:
            # The driver would otherwise commit after each table, and a crash would leave half of them.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            migrate(connection)
    except sa.exc.DatabaseError as error:
        raise Refusal(f"The ledger {file} cannot be opened: {error.orig}.") from None
