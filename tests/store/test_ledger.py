import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from support.story import Story

from remit.errors import Refusal
from remit.rules import facts
from remit.rules.settings import Workers
from remit.store import migrating, schema
from remit.store.journal import Journal
from remit.store.ledger import Altered, Ledger


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(tmp_path / "odd? name%")
    started, *rest = Story().build("a").check().entries
    with ledger.writing() as writer:
        run = writer.start_run(started.fact)
        for entry in rest:
            writer.append(run, [entry.fact], entry.job)
    ledger.store("a brief")
    return ledger


def tamper(ledger, statement):
    with closing(sqlite3.connect(ledger.folder / "ledger.db")) as connection, connection:
        connection.execute(statement)


def tables_of(file):
    inspector = sa.inspect(sa.create_engine(sa.URL.create("sqlite", database=str(file))))
    return {
        table: (
            [(column["name"], str(column["type"]), column["nullable"]) for column in inspector.get_columns(table)],
            inspector.get_pk_constraint(table)["constrained_columns"],
            [(index["column_names"], index["unique"]) for index in inspector.get_indexes(table)],
            [unique["column_names"] for unique in inspector.get_unique_constraints(table)],
        )
        for table in inspector.get_table_names()
    }


def test_the_migrations_make_todays_tables(ledger, tmp_path):
    migrating.migrate_sqlite(tmp_path / "ledger.db")
    assert tables_of(tmp_path / "ledger.db") == tables_of(ledger.folder / "ledger.db")
    with Ledger(tmp_path).database.reading() as connection:
        assert connection.value("SELECT version_num FROM remit_version") == schema.REVISION


def test_a_long_ledger_is_read_in_parts(ledger, monkeypatch):
    whole = list(ledger.entries())
    monkeypatch.setattr("remit.store.ledger._ENTRIES_AT_ONCE", 2)
    assert len(whole) > 4
    assert list(ledger.entries()) == list(ledger.entries(run=1)) == whole
    assert list(ledger.entries(after=1, until=5)) == whole[1:5]


def test_a_job_has_one_result_whoever_writes_it(ledger):
    before = ledger.last_seq()

    def write(number):
        with Ledger(ledger.folder).writing() as writer:
            writer.append(1, [facts.Retried(), facts.Retried()], f"1/lead/{number % 10}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(40)))
    assert ledger.audit() == before + 20


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE remit_facts SET body = CAST(replace(body, 'Clamp', 'Erase') AS BLOB) WHERE seq = 1",
        "UPDATE remit_facts SET body = replace(body, 'Clamp', 'Erase') WHERE seq = 1",
        "DELETE FROM remit_facts WHERE seq = 3",
        "DELETE FROM remit_facts WHERE seq > 4",
        "UPDATE remit_facts SET run = 2 WHERE seq = 3",
        "UPDATE remit_blobs SET data = x'00'",
    ],
)
def test_a_change_to_the_record_is_detected(ledger, statement):
    tamper(ledger, statement)
    with pytest.raises(Altered):
        ledger.audit()


def test_no_command_works_from_an_altered_fact(ledger):
    tamper(ledger, "DELETE FROM remit_facts WHERE seq = 3")
    with pytest.raises(Altered):
        Journal(ledger)


def test_a_postgres_that_is_down_is_named_as_the_owner_wrote_it(tmp_path):
    shared = Workers(database=f"postgresql://remit:private-word@/cart?host={tmp_path}")
    with pytest.raises(
        Refusal, match=r"ledger postgresql://remit:\*\*\*@/cart cannot be opened: .*\nSee that Postgres"
    ):
        Ledger(tmp_path / "remit", shared)


def test_a_newer_ledger_is_refused(ledger):
    tamper(ledger, "UPDATE remit_version SET version_num = '999'")
    with pytest.raises(Refusal, match="newer Remit"):
        Ledger(ledger.folder)
