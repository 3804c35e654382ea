"""The tables as they are today. `migrations/` brings any earlier database here."""

from remit.store.database import Connection, places_for

REVISION = "3"

_TABLES = """
CREATE TABLE remit_facts (
    seq BIGINT NOT NULL PRIMARY KEY, run INTEGER NOT NULL, job TEXT UNIQUE, body BLOB NOT NULL, hash TEXT NOT NULL
);
CREATE INDEX ix_remit_facts_run ON remit_facts (run);

-- One row. Writers lock it first, which puts all appends in one order on any database.
CREATE TABLE remit_head (seq BIGINT NOT NULL, hash TEXT NOT NULL);
INSERT INTO remit_head VALUES (0, '');

-- An index over the facts, so that finished runs need not be read.
CREATE TABLE remit_runs (run INTEGER NOT NULL PRIMARY KEY, unfinished BOOLEAN NOT NULL, undoes INTEGER, listed BOOLEAN);
CREATE INDEX ix_remit_runs_unfinished ON remit_runs (unfinished);

-- Another index, for searching the items of finished runs. A run that lacks its rows gets them at the next search.
CREATE TABLE remit_listings (
    run INTEGER NOT NULL, place INTEGER NOT NULL, id TEXT NOT NULL, at FLOAT NOT NULL, state TEXT NOT NULL,
    "commit" TEXT, title TEXT NOT NULL, folded TEXT NOT NULL, lines TEXT NOT NULL, PRIMARY KEY (run, place)
);

CREATE TABLE remit_blobs (hash TEXT NOT NULL PRIMARY KEY, data BLOB NOT NULL);

-- Results that can be made again. They are no part of the record.
CREATE TABLE remit_cache (key TEXT NOT NULL PRIMARY KEY, at FLOAT NOT NULL, data BLOB NOT NULL);

CREATE TABLE remit_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)
"""

WORKERS = """
CREATE TABLE IF NOT EXISTS remit_workers (
    id TEXT NOT NULL PRIMARY KEY, agents JSON NOT NULL, since FLOAT NOT NULL, expires FLOAT NOT NULL
)
"""
"""Only in Postgres, and no part of the record either."""
NOW = "CAST(EXTRACT(epoch FROM clock_timestamp()) AS FLOAT)"
"""The time by the clock of Postgres."""

_ROWS_AT_ONCE = 200


def create_in_sqlite(connection: Connection) -> None:
    """Creates the tables that the migrations would, without the time that Alembic takes to load."""
    for statement in _TABLES.split(";"):
        connection.run(statement)
    connection.run("INSERT INTO remit_version VALUES (?)", REVISION)


def copy(sqlite: Connection, postgres: Connection) -> None:
    """Copies the record to Postgres, byte for byte. The first search fills the index of finished runs again."""
    postgres.run("SET LOCAL idle_in_transaction_session_timeout = 0")
    postgres.run("DELETE FROM remit_blobs")
    _copy_rows(sqlite, postgres, "remit_facts", "seq, run, job, body, hash")
    _copy_rows(sqlite, postgres, "remit_blobs", "hash, data")
    for run, unfinished, undoes in sqlite.run("SELECT run, unfinished, undoes FROM remit_runs"):
        postgres.run("INSERT INTO remit_runs (run, unfinished, undoes) VALUES (?, ?, ?)", run, bool(unfinished), undoes)
    [head] = sqlite.run("SELECT seq, hash FROM remit_head")
    postgres.run("UPDATE remit_head SET seq = ?, hash = ?", *head)


def _copy_rows(sqlite: Connection, postgres: Connection, table: str, columns: str) -> None:
    query = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_ROWS_AT_ONCE}"
    last = 0
    while rows := sqlite.run(query, last):
        last = rows[-1][0]
        places = ", ".join(places_for(row[1:]) for row in rows)
        values = [value for row in rows for value in row[1:]]
        postgres.run(f"INSERT INTO {table} ({columns}) VALUES {places}", *values)
