"""What a job is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from remit import sandbox
from remit.agents.base import Progress
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.rules.facts import Asked, ItemFact, Seat, SeatEnded
from remit.rules.state import Item, Run, run_of
from remit.rules.steps import Job
from remit.rules.values import Change, Failure
from remit.store.journal import Journal
from remit.workspace import work
from remit.workspace.site import Site


class JobFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class MustAsk(Exception):
    def __init__(self, asked: Asked) -> None:
        self.asked = asked


@dataclass
class Context:
    job: Job
    scope: Run | Item
    """As it was when the job began."""
    seat: Seat | None
    repo: Repo
    journal: Journal
    cancelled: Callable[[], bool]
    others: Callable[[], list[SeatEnded]]
    """What the run's other seats under way have used so far."""
    facts: list[ItemFact] = field(default_factory=list)
    """Recorded however the job ends, in one transaction with its result."""
    progress: Progress | None = None
    used: SeatEnded | None = None

    @property
    def run(self) -> Run:
        return run_of(self.scope)

    @property
    def item(self) -> Item:
        assert isinstance(self.scope, Item)
        return self.scope

    @property
    def item_id(self) -> str | None:
        return self.scope.id if isinstance(self.scope, Item) else None

    @property
    def change(self) -> Change:
        assert self.item.change
        return self.item.change

    @cached_property
    def site(self) -> Site:
        started, settings, repo = self.run.started, self.run.settings, self.repo
        if Path(started.root) != repo.root and Path(started.root) in repo.worktrees():
            repo = Repo(Path(started.root), repo.common)
        return Site(repo, settings, sandbox.choose(settings.sandbox.kind), started.installed_for, self.cancelled)

    def tip(self) -> str:
        target = self.run.started.target
        tip = self.repo.tip(target)
        if tip is None:
            raise Refusal(f"The branch {target} is gone.", f"Bring it back with: git branch {target} COMMIT")
        return tip

    def keep(self, tree: str, base: str) -> Change | None:
        return work.keep(self.repo, self.item.id, self.item.plan.title, tree, base)

    def present(self) -> Item:
        """The item as it is now. Call this while reading or writing the journal."""
        return self.journal.state[self.run.number].items[self.item.id]
