"""The index in which the items of finished runs are searched, so that their facts need not be read."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from remit.rules.search import Listing
from remit.store.schema import listings, runs


def unlisted(connection: sa.Connection) -> list[int]:
    """The runs that have had a fact since they were listed, or never were."""
    return list(connection.scalars(sa.select(runs.c.run).where(runs.c.listed.is_not(True)).order_by(runs.c.run)))


def replace(connection: sa.Connection, run: int, rows: Sequence[Listing]) -> None:
    connection.execute(listings.delete().where(listings.c.run == run))
    if rows:
        connection.execute(listings.insert(), [row._asdict() for row in rows])
    connection.execute(runs.update().where(runs.c.run == run).values(listed=True))


def matching(
    connection: sa.Connection, words: Sequence[str], state: str | None, but_for: Collection[int], most: int | None
) -> tuple[list[Listing], int]:
    """The newest matches outside the runs `but_for`, and the number of all. The words are already folded."""
    wanted = [listings.c.folded.contains(word, autoescape=True) for word in words]
    wanted.append(listings.c.run.not_in(list(but_for)))
    if state:
        wanted.append(listings.c.state == state)
    columns = (listings.c[name] for name in Listing._fields)
    newest = sa.select(*columns).where(*wanted).order_by(listings.c.run.desc(), listings.c.place).limit(most)
    total = connection.scalar(sa.select(sa.func.count()).select_from(listings).where(*wanted))
    return [Listing(*row) for row in connection.execute(newest)], total or 0
