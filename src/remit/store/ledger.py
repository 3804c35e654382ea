"""The append-only, hash-chained ledger (M1)."""

import hashlib
import json
import secrets
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from remit.errors import Refusal
from remit.rules.facts import AnyFact, Entry, RunStarted
from remit.rules.modes import Undo
from remit.rules.receipt import Anchor
from remit.rules.settings import Workers
from remit.store import format_1, schema
from remit.store.database import LIKE, Connection, Database, Row, containing
from remit.store.presence import Presence
from remit.store.redaction import Redactor
from remit.store.sqlite import Sqlite

CACHE_SECONDS = 24 * 3600
_ENTRIES_AT_ONCE = 2000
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
        self.fence: Callable[[Connection], None] | None = None
        """Raises if this process may no longer append."""
        folder.mkdir(mode=0o700, exist_ok=True)
        self.presence = Presence(folder)
        self.redactor = Redactor(folder / "vault")
        self.database: Database
        if shared:
            # This takes long to load, and one machine does without it.
            from remit.store.postgres import Postgres

            self.database = Postgres(shared)
            self.redactor.learn([self.database.url.password or ""])
        else:
            self.database = Sqlite(folder)

    def _rows(self, query: str, *values: object) -> list[Row]:
        with self.database.reading() as connection:
            return connection.run(query, *values)

    def _value(self, query: str, *values: object) -> Any:
        with self.database.reading() as connection:
            return connection.value(query, *values)

    def is_followed(self, run: int) -> bool:
        return self.is_served() if self.shared else self.presence.is_followed(run)

    def is_served(self) -> bool:
        if not self.shared:
            return self.presence.is_served()
        return bool(self._value(f"SELECT count(*) FROM remit_workers WHERE expires > {schema.NOW}"))

    def last_seq(self) -> int:
        return int(self._value("SELECT seq FROM remit_head"))

    def runs(self, *, unfinished: bool = False, newest: int | None = None) -> list[int]:
        only = "WHERE unfinished" if unfinished else ""
        limit = "" if newest is None else f"LIMIT {newest:d}"
        return sorted(run for (run,) in self._rows(f"SELECT run FROM remit_runs {only} ORDER BY run DESC {limit}"))

    def undos(self) -> dict[int, int]:
        """For each run that undoes an item, the run of that item."""
        return dict(self._rows("SELECT run, undoes FROM remit_runs WHERE undoes IS NOT NULL"))

    def as_stored(self, run: int | None) -> dict[int, object]:
        """Each entry's JSON by its number, in the format that it was written in."""
        only = "" if run is None else f"WHERE run = {run:d}"
        return {seq: json.loads(body) for seq, body in self._rows(f"SELECT seq, body FROM remit_facts {only}")}

    def entries(self, *, run: int | None = None, after: int = 0, until: int | None = None) -> Iterator[Entry]:
        """Yields entries in order, each checked against its own hash and its predecessor's."""
        conditions = ["fact.seq > ?"]
        if run is not None:
            conditions.append(f"fact.run = {run:d}")
        if until is not None:
            conditions.append(f"fact.seq <= {until:d}")
        query = f"""
            SELECT fact.seq, fact.run, fact.body, fact.hash, previous.hash
            FROM remit_facts AS fact LEFT JOIN remit_facts AS previous ON previous.seq = fact.seq - 1
            WHERE {" AND ".join(conditions)} ORDER BY fact.seq LIMIT {_ENTRIES_AT_ONCE}
        """
        while True:
            rows = self._rows(query, after)
            for row in rows:
                yield _checked_entry(*row)
            if len(rows) < _ENTRIES_AT_ONCE:
                return
            after = rows[-1][0]

    def results(self, task: str) -> list[Entry]:
        """The last fact of each job whose task begins like this, in any run."""
        found = self._rows(f"SELECT seq FROM remit_facts WHERE job > '' AND job {LIKE}", containing(f"/{task}"))
        entries: list[Entry] = []
        for (seq,) in sorted(found):
            entries += self.entries(after=seq - 1, until=seq)
        return entries

    def hash_at(self, seq: int) -> str:
        return self._value("SELECT hash FROM remit_facts WHERE seq = ?", seq) or ""

    def anchor(self) -> Anchor:
        """A ledger is known by its first fact, and by a mark beside it that outlasts any rewrite of the database."""
        mark = self.folder / "mark"
        with suppress(FileExistsError), mark.open("x") as new:
            new.write(secrets.token_hex(16))
        seq = self.last_seq()
        place = mark.read_text()
        return Anchor(first=self.hash_at(1), place=place, seq=seq, hash=self.hash_at(seq))

    def check_tail(self) -> None:
        last = "SELECT hash FROM remit_facts ORDER BY seq DESC LIMIT 1"
        [(seq, recorded, found)] = self._rows(f"SELECT seq, hash, ({last}) FROM remit_head")
        if recorded != (found or ""):
            raise Altered(f"it should end with fact {seq}")

    def audit(self) -> int:
        """Check every fact and blob, and return the number of facts."""
        self.check_tail()
        for name in self.blob_sizes():
            self.blob(name)
        return sum(1 for _ in self.entries())

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """One transaction. No other writer, in any process, gets in until it ends."""
        with self.database.writing() as connection:
            [(seq, last)] = connection.run("UPDATE remit_head SET seq = seq RETURNING seq, hash")
            if self.fence:
                self.fence(connection)
            writer = Writer(connection, seq, last, self.redactor)
            yield writer
            if writer.seq != seq:
                self.database.announce(connection)

    def store(self, content: str | bytes) -> str:
        data = self.redactor.text(content).encode(errors="replace") if isinstance(content, str) else content
        name = _hash(data)
        statement = """
            INSERT INTO remit_blobs (hash, data) VALUES (?, ?)
            ON CONFLICT (hash) DO UPDATE SET data = excluded.data WHERE remit_blobs.data = ?
        """
        with self.database.writing(is_urgent=False) as connection:
            connection.run(statement, name, zlib.compress(data, 1), _PRUNED)
        return name

    def blob(self, name: str) -> str:
        return self.data(name).decode(errors="replace")

    def export(self, name: str, file_name: str) -> Path:
        """A blob as a file that the owner can open."""
        path = self.folder / "previews" / name[:12] / file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data(name))
        return path

    def data(self, name: str) -> bytes:
        packed = self._value("SELECT data FROM remit_blobs WHERE hash = ?", name)
        if packed == _PRUNED:
            raise Pruned(name)
        with suppress(zlib.error, TypeError):
            if _hash(data := zlib.decompress(packed)) == name:
                return data
        raise Altered(f"blob {name[:12]} does not match its hash")

    def blob_named(self, prefix: str) -> str | None:
        name = self._value("SELECT hash FROM remit_blobs WHERE hash BETWEEN ? AND ? LIMIT 1", prefix, f"{prefix}g")
        return None if name is None else self.blob(name)

    def blob_sizes(self) -> dict[str, int]:
        """The stored size of each blob that has not been pruned."""
        return dict(self._rows("SELECT hash, length(data) FROM remit_blobs WHERE data != ?", _PRUNED))

    def prune(self, names: Collection[str]) -> None:
        with self.database.writing() as connection:
            for name in names:
                connection.run("UPDATE remit_blobs SET data = ? WHERE hash = ?", _PRUNED, name)
            _forget_old_results(connection)
        if names:
            self.database.give_back_space()

    def recall(self, key: str) -> bytes | None:
        packed = self._value("SELECT data FROM remit_cache WHERE key = ? AND at > ?", key, time.time() - CACHE_SECONDS)
        return None if packed is None else zlib.decompress(packed)

    def remember(self, key: str, data: bytes) -> None:
        packed = zlib.compress(self.redactor.text(data.decode()).encode(), 1)
        statement = """
            INSERT INTO remit_cache (key, at, data) VALUES (?, ?, ?)
            ON CONFLICT (key) DO UPDATE SET at = excluded.at, data = excluded.data
        """
        with self.database.writing(is_urgent=False) as connection:
            _forget_old_results(connection)
            connection.run(statement, key, time.time(), packed)

    def forget_results(self) -> None:
        with self.database.writing() as connection:
            connection.run("DELETE FROM remit_cache")


def _forget_old_results(connection: Connection) -> None:
    connection.run("DELETE FROM remit_cache WHERE at < ?", time.time() - CACHE_SECONDS)


def _checked_entry(seq: int, run: int, body: object, stored_hash: str, previous_hash: str | None) -> Entry:
    if not isinstance(body, bytes) or _hash(body) != stored_hash:
        raise Altered(f"fact {seq} does not match its hash")
    try:
        entry = format_1.read(body) if body.startswith(format_1.PREFIX) else Entry.model_validate_json(body)
    except ValidationError:
        raise Refusal(f"Fact {seq} of the ledger was written by a newer Remit.", "Upgrade Remit.") from None
    if (entry.seq, entry.run, entry.previous) != (seq, run, previous_hash or ""):
        raise Altered(f"fact {seq} does not follow the one before it")
    return entry


class Writer:
    def __init__(self, connection: Connection, seq: int, last: str, redactor: Redactor) -> None:
        self.connection = connection
        self.seq = seq
        self.last = last
        self.redactor = redactor

    def start_run(self, started: RunStarted, *more: AnyFact, at_least: int = 1) -> int:
        run = max(at_least, (self.connection.value("SELECT max(run) FROM remit_runs") or 0) + 1)
        undoes = int(started.mode.item.partition(".")[0]) if isinstance(started.mode, Undo) else None
        self.connection.run("INSERT INTO remit_runs (run, unfinished, undoes) VALUES (?, TRUE, ?)", run, undoes)
        self.append(run, [started, *more])
        return run

    def append(self, run: int, new: Sequence[AnyFact], job: str | None = None, late: Sequence[AnyFact] = ()) -> None:
        """Records facts.

        With a job's id they are its result, of which there is only ever one. The `late` ones come last.
        """
        if job and self.connection.value("SELECT seq FROM remit_facts WHERE job = ?", job):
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
            insert = "INSERT INTO remit_facts (seq, run, job, body, hash) VALUES (?, ?, ?, ?, ?)"
            self.connection.run(insert, self.seq, run, own, body, self.last)
        self.connection.run("UPDATE remit_head SET seq = ?, hash = ?", self.seq, self.last)
        self.connection.run("UPDATE remit_runs SET unfinished = TRUE, listed = FALSE WHERE run = ?", run)

    def mark_finished(self, run: int) -> None:
        self.connection.run("UPDATE remit_runs SET unfinished = FALSE WHERE run = ?", run)
