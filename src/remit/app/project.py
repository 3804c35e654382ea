"""A repository together with its record."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit.errors import Refusal
from remit.git import ranges
from remit.git.remotes import GitRemote
from remit.git.repo import Repo
from remit.git.target import TargetGone
from remit.jobs.exchange import Exchange, commits_of
from remit.jobs.target import local_tip
from remit.rules.facts import Launched
from remit.rules.settings import Workers
from remit.rules.state import Item, Run, run_of
from remit.store.journal import Journal
from remit.store.ledger import Ledger


@dataclass(frozen=True)
class Project:
    repo: Repo

    @staticmethod
    def here() -> "Project":
        return Project(Repo.find(Path.cwd()))

    @property
    def folder(self) -> Path:
        return self.repo.common / "remit"

    def shared(self) -> Workers | None:
        """Kept beside the ledger, so that no branch that is checked out can point Remit at another database."""
        mark = self.folder / "shared.json"
        return Workers.model_validate_json(mark.read_bytes()) if mark.exists() else None

    def share(self, shared: Workers) -> None:
        (self.folder / "shared.json").touch(mode=0o600)
        (self.folder / "shared.json").write_text(shared.model_dump_json())
        for opened in ("ledger", "journal", "exchange"):
            vars(self).pop(opened, None)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.folder, self.shared())

    @cached_property
    def exchange(self) -> Exchange | None:
        shared = self.ledger.shared
        return Exchange(GitRemote(self.repo, shared.remote, {"GIT_TERMINAL_PROMPT": "0"})) if shared else None

    def hand_over(self, number: int) -> None:
        """Give the workers, if there are any, the commits of a run that only this clone has, and set a proof going."""
        if not self.exchange:
            return
        run = run_of(self.find(str(number)))
        self.exchange.send(commits_of(run))
        if run.is_proof and not run.launched:
            with self.journal.writing() as writer:
                writer.append(number, [Launched()])

    def fetch(self, scope: Run | Item) -> None:
        """And the other way."""
        if self.exchange:
            self.exchange.receive(commits_of(scope))

    def target_ref(self, run: Run) -> str:
        if self.exchange and not run.remote:
            self.exchange.remote.tip(run.started.target)
            return f"refs/remotes/{self.exchange.remote.name}/{run.started.target}"
        return run.target_ref

    def tip(self, run: Run) -> str:
        """Of the run's target."""
        if self.exchange or run.remote:
            return ranges.commit_named(self.repo, self.target_ref(run))
        try:
            return local_tip(self.repo, run)
        except TargetGone as gone:
            raise Refusal(f"{gone}, and try again.") from None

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
            raise Refusal(
                f"There is no run or item {id!r}.",
                "See what there is with: remit status",
                fix_in_a_form="Look under Runs, or search for it.",
            )
        return run.items.get(id, run)

    def item(self, id: str) -> Item:
        found = self.find(id)
        if isinstance(found, Run):
            raise Refusal(f"{id} is a run.", f"Name one of its items: {', '.join(found.items) or 'it has none'}")
        return found
