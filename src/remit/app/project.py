"""A repository together with its record."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit.errors import Refusal
from remit.git.repo import Repo
from remit.rules.state import Item, Run
from remit.store.journal import Journal
from remit.store.ledger import Ledger


@dataclass(frozen=True)
class Project:
    repo: Repo

    @staticmethod
    def here() -> "Project":
        return Project(Repo.find(Path.cwd()))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repo.common / "remit")

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.ledger)

    def find(self, id: str) -> Run | Item:
        """A run such as `7`, or an item such as `7.2`."""
        id = id.strip().removeprefix("remit/")
        found = re.fullmatch(r"([0-9]{1,9})(\.[0-9]+)*", id)
        with self.journal.reading():
            run = self.journal.load(int(found[1])) if found else None
        if run is None or not (id == run.id or id in run.items):
            raise Refusal(f"There is no run or item {id!r}.", "See what there is with: remit status")
        return run.items.get(id, run)

    def item(self, id: str) -> Item:
        found = self.find(id)
        if isinstance(found, Run):
            raise Refusal(f"{id} is a run.", f"Name one of its items: {', '.join(found.items) or 'it has none'}")
        return found
