"""The index in which the items of finished runs are searched, so that their facts need not be read."""

from collections.abc import Collection, Sequence

from remit.rules.search import Listing
from remit.store.database import LIKE, Connection, containing, places_for

_COLUMNS = ", ".join(f'"{name}"' for name in Listing._fields)


def unlisted(connection: Connection) -> list[int]:
    """The runs that have had a fact since they were listed, or never were."""
    return connection.column("SELECT run FROM remit_runs WHERE listed IS NOT TRUE ORDER BY run")


def replace(connection: Connection, run: int, rows: Sequence[Listing]) -> None:
    connection.run("DELETE FROM remit_listings WHERE run = ?", run)
    for row in rows:
        connection.run(f"INSERT INTO remit_listings ({_COLUMNS}) VALUES {places_for(row)}", *row)
    connection.run("UPDATE remit_runs SET listed = TRUE WHERE run = ?", run)


def matching(
    connection: Connection, words: Sequence[str], state: str | None, but_for: Collection[int], most: int | None
) -> tuple[list[Listing], int]:
    """The newest matches outside the runs `but_for`, and the number of all. The words are already folded."""
    conditions = [f"folded {LIKE}" for _ in words]
    values: list[object] = [containing(word) for word in words]
    if but_for:
        conditions.append(f"run NOT IN {places_for(list(but_for))}")
        values += but_for
    if state:
        conditions.append("state = ?")
        values.append(state)
    matches = f"FROM remit_listings WHERE {' AND '.join(conditions) or 'TRUE'}"
    total = connection.value(f"SELECT count(*) {matches}", *values)
    limit = total if most is None else most
    newest = connection.run(f"SELECT {_COLUMNS} {matches} ORDER BY run DESC, place LIMIT ?", *values, limit)
    return [Listing(*row) for row in newest], total
