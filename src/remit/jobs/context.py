"""What a job is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from remit import sandbox
from remit.agents.base import Progress
from remit.errors import Refusal
from remit.git import changes
from remit.git.repo import Repo
from remit.rules.facts import ItemFact, Seat
from remit.rules.state import Item, Run, run_of
from remit.rules.steps import Job
from remit.rules.text import safe
from remit.rules.values import Change, Failure
from remit.store.journal import Journal
from remit.workspace import dependencies
from remit.workspace.site import Site


class JobFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass
class Context:
    job: Job
    scope: Run | Item
    """As it was when the job began."""
    seat: Seat | None
    repo: Repo
    journal: Journal
    cancelled: Callable[[], bool]
    facts: list[ItemFact] = field(default_factory=list)
    """Recorded however the job ends, in one transaction with its result."""
    progress: Progress | None = None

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
        """Make the tree the item's work, on its branch. None if it changes nothing."""
        head = changes.work_commit(self.repo, tree, base, " ".join(safe(self.item.plan.title).split()))
        change = changes.describe(self.repo, base, head)
        if change is None:
            return None
        # The owner may check the branch out and commit on it. Then it is theirs, and the other ref holds the work.
        self.repo.git("update-ref", "--create-reflog", f"refs/remit/work/{self.item.id}", head)
        if self.branch_is_remits():
            self.repo.git("update-ref", f"refs/heads/{self.item.branch}", head)
        return change.but(new_dependencies=dependencies.added(self.repo, base, head))

    def branch_is_remits(self) -> bool:
        tip = self.repo.tip(self.item.branch)
        if tip is None:
            return True
        return changes.is_work_commit(self.repo, tip) and self.item.branch not in self.repo.worktrees().values()
