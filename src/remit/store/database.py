"""What the ledger needs of a database. Its statements are plain SQL that SQLite and Postgres both take."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

Row = tuple[Any, ...]

LIKE = "LIKE ? ESCAPE '/'"
"""Compares a column with a pattern from `containing`."""


@dataclass(frozen=True)
class Connection:
    execute: Callable[[str, Sequence[object]], list[Row]]
    """Runs a statement that has a `?` for each value."""

    def run(self, statement: str, *values: object) -> list[Row]:
        return self.execute(statement, values)

    def column(self, statement: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(statement, values)]

    def value(self, statement: str, *values: object) -> Any:
        """Returns the first column of the first row, or None if there is no row."""
        return next(iter(self.column(statement, *values)), None)


class Database(Protocol):
    def reading(self) -> AbstractContextManager[Connection]: ...

    def writing(self, *, is_urgent: bool = True) -> AbstractContextManager[Connection]:
        """One transaction, which is committed unless an exception ends it.

        A power cut may undo one that is not urgent, until an urgent one has followed it.
        """

    def announce(self, connection: Connection) -> None:
        """Tells other machines of a new fact, once the transaction has been committed."""

    def give_back_space(self) -> None: ...


def containing(text: str) -> str:
    escaped = text.replace("/", "//").replace("%", "/%").replace("_", "/_")
    return f"%{escaped}%"


def places_for(values: Sequence[object]) -> str:
    return f"({', '.join('?' for _ in values)})"
