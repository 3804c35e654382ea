"""The append-only, hash-chained ledger (M1)."""

import hashlib
import json
import secrets
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from pydantic import ValidationError

from remit.errors import DatabaseGone, DiskFull, Refusal
from remit.rules.facts import AnyFact, Entry, RunStarted
from remit.rules.modes import Undo
from remit.rules.receipt import Anchor
from remit.rules.settings import Workers
from remit.rules.text import one_line
from remit.store import database, format_1, news, schema
from remit.store.presence import Presence
from remit.store.redaction import Redactor
from remit.store.schema import blobs, cache, facts, head, runs, workers

CACHE_SECONDS = 24 * 3600
# Built once, since every look at the state runs it.
_LAST_SEQ = sa.select(head.c.seq)
# A row that is empty tells a pruned blob from one that has gone missing.
_PRUNED = b""


class Altered(Refusal):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"The ledger was changed outside Remit: {where}.",
            "Restore remit/ledger.db in the git directory from a backup, or move that folder away to start afresh.",
        )


class Pruned(Refusal):
    def __init__(self, name: str) -> None:
        super().__init__(f"The text {name[:12]} has been dropped by remit prune.", "Its hash is still on the record.")


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Ledger:
    def __init__(self, folder: Path, shared: Workers | None = None) -> None:
        self.folder = folder
        self.shared = shared
        self.fence: Callable[[sa.Connection], None] | None = None
        """Raises if this process may no longer append."""
        folder.mkdir(mode=0o700, exist_ok=True)
        self.presence = Presence(folder)
        self.redactor = Redactor(folder / "vault")
        self.engine = database.postgres(shared) if shared else database.sqlite(folder)
        self.redactor.learn([self.engine.url.password or ""])
        database.prepare(self.engine, folder)
        sa.event.listen(self.engine, "handle_error", self._name_the_trouble)
        if shared:
            database.wait_out_restarts(self.engine, shared.lease_seconds)

    def _name_the_trouble(self, error: sa.engine.ExceptionContext) -> None:
        if getattr(error.original_exception, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            raise DiskFull(str(self.folder))
        gone = error.is_disconnect or isinstance(error.sqlalchemy_exception, sa.exc.OperationalError)
        if self.shared and gone and not error.is_pre_ping:
            raise DatabaseGone(one_line(str(error.original_exception), 300))

    def is_followed(self, run: int) -> bool:
        return self.is_served() if self.shared else self.presence.is_followed(run)

    def is_served(self) -> bool:
        if not self.shared:
            return self.presence.is_served()
        with self.engine.connect() as connection:
            return bool(connection.scalar(sa.select(sa.func.count()).where(workers.c.expires > schema.NOW)))

    def last_seq(self) -> int:
        with self.engine.connect() as connection:
            return int(connection.execute(_LAST_SEQ).scalar_one())

    def runs(self, *, unfinished: bool = False, newest: int | None = None) -> list[int]:
        query = sa.select(runs.c.run).order_by(runs.c.run.desc()).limit(newest)
        with self.engine.connect() as connection:
            return sorted(connection.scalars(query.where(runs.c.unfinished) if unfinished else query))

    def undos(self) -> dict[int, int]:
        """For each run that undoes an item, the run of that item."""
        query = sa.select(runs.c.run, runs.c.undoes).where(runs.c.undoes.is_not(None))
        with self.engine.connect() as connection:
            return {row.run: row.undoes for row in connection.execute(query)}

    def as_stored(self, run: int | None) -> dict[int, object]:
        """Each entry's JSON by its number, in the format that it was written in."""
        query = sa.select(facts.c.seq, facts.c.body)
        with self.engine.connect() as connection:
            rows = connection.execute(query if run is None else query.where(facts.c.run == run))
            return {seq: json.loads(body) for seq, body in rows}

    def entries(self, *, run: int | None = None, after: int = 0, until: int | None = None) -> Iterator[Entry]:
        """Each is held against its own hash and its predecessor's as it is read."""
        before = facts.alias()
        query = (
            sa.select(facts.c.seq, facts.c.run, facts.c.body, facts.c.hash, before.c.hash)
            .outerjoin(before, before.c.seq == facts.c.seq - 1)
            .where(facts.c.seq > after)
            .order_by(facts.c.seq)
        )
        query = query if run is None else query.where(facts.c.run == run)
        query = query if until is None else query.where(facts.c.seq <= until)
        with self.engine.connect() as connection:
            for seq, number, body, stored, previous in connection.execute(query):
                if not isinstance(body, bytes) or _hash(body) != stored:
                    raise Altered(f"fact {seq} does not match its hash")
                try:
                    entry = format_1.read(body) if body.startswith(format_1.PREFIX) else Entry.model_validate_json(body)
                except ValidationError:
                    raise Refusal(f"Fact {seq} of the ledger was written by a newer Remit.", "Upgrade Remit.") from None
                if (entry.seq, entry.run, entry.previous) != (seq, number, previous or ""):
                    raise Altered(f"fact {seq} does not follow the one before it")
                yield entry

    def results(self, task: str) -> list[Entry]:
        """The last fact of each job whose task begins like this, in any run."""
        query = sa.select(facts.c.seq).where(facts.c.job > "", facts.c.job.contains(f"/{task}", autoescape=True))
        with self.engine.connect() as connection:
            found = sorted(connection.scalars(query))
        return [entry for seq in found for entry in self.entries(after=seq - 1, until=seq)]

    def hash_at(self, seq: int) -> str:
        with self.engine.connect() as connection:
            return connection.scalar(sa.select(facts.c.hash).where(facts.c.seq == seq)) or ""

    def anchor(self) -> Anchor:
        """A ledger is known by its first fact, and by a mark beside it that outlasts any rewrite of the database."""
        mark = self.folder / "mark"
        with suppress(FileExistsError), mark.open("x") as new:
            new.write(secrets.token_hex(16))
        seq = self.last_seq()
        place = mark.read_text()
        return Anchor(first=self.hash_at(1), place=place, seq=seq, hash=self.hash_at(seq))

    def check_tail(self) -> None:
        last = sa.select(facts.c.hash).order_by(facts.c.seq.desc()).limit(1).scalar_subquery()
        with self.engine.connect() as connection:
            seq, recorded, found = connection.execute(sa.select(head.c.seq, head.c.hash, last)).one()
        if recorded != (found or ""):
            raise Altered(f"it should end with fact {seq}")

    def audit(self) -> int:
        """Check every fact and blob, and return the number of facts."""
        self.check_tail()
        with self.engine.connect() as connection:
            for name in connection.scalars(sa.select(blobs.c.hash).where(blobs.c.data != _PRUNED)).all():
                self.blob(name)
        return sum(1 for _ in self.entries())

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """No other writer, in any process, gets in until this ends."""
        with self.engine.begin() as connection:
            seq, last = connection.execute(
                head.update().values(seq=head.c.seq).returning(head.c.seq, head.c.hash)
            ).one()
            if self.fence:
                self.fence(connection)
            yield Writer(connection, seq, last, self.redactor)

    def store(self, content: str | bytes) -> str:
        data = self.redactor.text(content).encode(errors="replace") if isinstance(content, str) else content
        with suppress(sa.exc.IntegrityError), self.engine.begin() as connection:
            connection.execute(blobs.delete().where(blobs.c.hash == _hash(data), blobs.c.data == _PRUNED))
            connection.execute(blobs.insert().values(hash=_hash(data), data=zlib.compress(data, 1)))
        return _hash(data)

    def blob(self, name: str) -> str:
        return self.data(name).decode(errors="replace")

    def export(self, name: str, file_name: str) -> Path:
        """A blob as a file that the owner can open."""
        path = self.folder / "previews" / name[:12] / file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data(name))
        return path

    def data(self, name: str) -> bytes:
        with self.engine.connect() as connection:
            packed = connection.scalar(sa.select(blobs.c.data).where(blobs.c.hash == name))
        if packed == _PRUNED:
            raise Pruned(name)
        with suppress(zlib.error, TypeError):
            if _hash(data := zlib.decompress(packed)) == name:
                return data
        raise Altered(f"blob {name[:12]} does not match its hash")

    def blob_named(self, prefix: str) -> str | None:
        query = sa.select(blobs.c.hash).where(blobs.c.hash.between(prefix, f"{prefix}g")).limit(1)
        with self.engine.connect() as connection:
            name = connection.scalar(query)
        return None if name is None else self.blob(name)

    def blob_sizes(self) -> dict[str, int]:
        """As they are stored, of those that have not been pruned."""
        query = sa.select(blobs.c.hash, sa.func.length(blobs.c.data)).where(blobs.c.data != _PRUNED)
        with self.engine.connect() as connection:
            return dict(connection.execute(query).tuples().all())

    def prune(self, names: Collection[str]) -> None:
        with self.engine.begin() as connection:
            for name in names:
                connection.execute(blobs.update().where(blobs.c.hash == name).values(data=_PRUNED))
            connection.execute(cache.delete().where(cache.c.at < time.time() - CACHE_SECONDS))
        if names:
            with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                for statement in (
                    [f"VACUUM {blobs.name}"] if self.shared else ["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]
                ):
                    connection.exec_driver_sql(statement)

    def recall(self, key: str) -> bytes | None:
        query = sa.select(cache.c.data).where(cache.c.key == key, cache.c.at > time.time() - CACHE_SECONDS)
        with self.engine.connect() as connection:
            packed = connection.scalar(query)
        return None if packed is None else zlib.decompress(packed)

    def remember(self, key: str, data: bytes) -> None:
        now = time.time()
        # Another machine may remember the same thing at the same moment.
        with suppress(sa.exc.IntegrityError), self.engine.begin() as connection:
            connection.execute(cache.delete().where((cache.c.key == key) | (cache.c.at < now - CACHE_SECONDS)))
            connection.execute(
                cache.insert().values(
                    key=key, at=now, data=zlib.compress(self.redactor.text(data.decode()).encode(), 1)
                )
            )


class Writer:
    def __init__(self, connection: sa.Connection, seq: int, last: str, redactor: Redactor) -> None:
        self.connection = connection
        self.seq = seq
        self.last = last
        self.redactor = redactor

    def start_run(self, started: RunStarted, *more: AnyFact, at_least: int = 1) -> int:
        run = max(at_least, (self.connection.scalar(sa.select(sa.func.max(runs.c.run))) or 0) + 1)
        undoes = int(started.mode.item.partition(".")[0]) if isinstance(started.mode, Undo) else None
        self.connection.execute(runs.insert().values(run=run, unfinished=True, undoes=undoes))
        self.append(run, [started, *more])
        return run

    def append(self, run: int, new: Sequence[AnyFact], job: str | None = None, late: Sequence[AnyFact] = ()) -> None:
        """With a job's id these facts are its result, of which there is only ever one. The `late` ones come last."""
        if job and self.connection.scalar(sa.select(facts.c.seq).where(facts.c.job == job)):
            return
        for number, fact in enumerate([*new, *late], 1):
            own = job if number == len(new) + len(late) else None
            self.seq += 1
            fact = fact.model_validate(self.redactor.fact(fact.model_dump(mode="json")))
            entry = Entry(
                seq=self.seq, run=run, at=time.time(), fact=fact, job=own, late=number > len(new), previous=self.last
            )
            body = entry.model_dump_json().encode()
            self.last = _hash(body)
            self.connection.execute(facts.insert().values(seq=self.seq, run=run, job=own, body=body, hash=self.last))
        self.connection.execute(head.update().values(seq=self.seq, hash=self.last))
        self.connection.execute(runs.update().where(runs.c.run == run).values(unfinished=True, listed=False))
        news.announce(self.connection)

    def mark_finished(self, run: int) -> None:
        self.connection.execute(runs.update().where(runs.c.run == run).values(unfinished=False))
