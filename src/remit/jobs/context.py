"""What a job is given."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from remit import sandbox
from remit.agents.base import Progress
from remit.forge.base import Forge
from remit.git import landing
from remit.git.remotes import GitRemote
from remit.git.repo import Repo
from remit.jobs.exchange import Exchange
from remit.jobs.target import local_tip
from remit.rules import hosts, results
from remit.rules.facts import Asked, HostRefused, ItemFact, Seat, SeatEnded
from remit.rules.gaps import gaps
from remit.rules.jobs import Job, JobKind
from remit.rules.settings import Settings
from remit.rules.state import Item, Run, run_of
from remit.rules.values import Change, Failure
from remit.store.journal import Journal
from remit.store.leases import Lease
from remit.workspace import pins, slots, work
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import Workspace

SPEC_SECONDS = 10
TURN_SECONDS = 900

WorkspaceSpecs = dict[int, tuple[float, object, WorkspaceSpec]]
"""By run: when it was found, and for which configuration."""


class JobFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class MustAsk(Exception):
    def __init__(self, asked: Asked) -> None:
        self.asked = asked


class Later(Exception):
    """There is nothing to record, and the job is to be done again after a pause."""

    def __init__(self, until: float | None = None) -> None:
        self.until = until


@dataclass(frozen=True)
class Fleet:
    """What a worker that is one of several has."""

    machine: Settings
    exchange: Exchange
    lease: Lease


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
    fleet: Fleet | None = None
    specs: WorkspaceSpecs = field(default_factory=dict)
    facts: list[ItemFact] = field(default_factory=list)
    """Recorded however the job ends, in one transaction with its result."""
    held: ExitStack = field(default_factory=ExitStack)
    """Let go only once the result is on the record."""
    progress: Progress | None = None
    used: SeatEnded | None = None
    _borrowed_from: WorkspaceSpec | None = None
    _pinned: set[str] = field(default_factory=set)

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

    @property
    def began_at(self) -> str | None:
        """The item's work commit when the job began."""
        return self.scope.head if isinstance(self.scope, Item) else None

    @cached_property
    def settings(self) -> Settings:
        """The run's settings with their secrets, which the record does not hold."""
        recorded = self.run.settings.on(self.fleet.machine) if self.fleet else self.run.settings
        return Settings.model_validate(self.journal.ledger.redactor.restore(recorded.model_dump(mode="json")))

    @cached_property
    def spec(self) -> WorkspaceSpec:
        """Finding the owner's toolchains and dependencies is slow, so jobs that begin together share the result."""
        found, configured, spec = self.specs.get(self.run.number, (0, None, None))
        is_stale = configured is not self.run.configured or time.monotonic() > found + SPEC_SECONDS
        if spec is None or is_stale or not spec.repo.root.is_dir() or spec.lost_paths:
            spec = self._new_spec()
            self.specs[self.run.number] = (time.monotonic(), self.run.configured, spec)
        if spec.repo.root.is_dir():
            self._borrowed_from = spec
        return spec.for_job(self.cancelled, self._pin, self._note_a_refusal)

    def lost_its_dependencies(self) -> bool:
        """Whether the owner has removed a dependency folder that the job was using, or its whole working tree."""
        spec = self._borrowed_from
        return spec is not None and (not spec.repo.root.is_dir() or bool(spec.lost_paths))

    def _note_a_refusal(self, host: str) -> None:
        """Records a refused host at once, since the owner may want to allow it while the seat still runs."""
        with self.journal.glancing():
            known = self.journal.state[self.run.number].refused_hosts
        holds_a_secret = self.journal.ledger.redactor.text(host) != host
        if not holds_a_secret and host not in known and len(known) < hosts.MOST_SHOWN:
            with self.journal.writing() as writer:
                if host not in self.journal.state[self.run.number].refused_hosts:
                    writer.append(self.run.number, [HostRefused(item=self.item_id, host=host)])

    def _pin(self, commit: str) -> None:
        """The item's work and its base are under a ref already."""
        change = self.scope.change if isinstance(self.scope, Item) else None
        if commit not in self._pinned and not (change and commit in (change.head, change.base)):
            pins.pin(self.repo, self.run.number, commit)
            self._pinned.add(commit)

    def _new_spec(self) -> WorkspaceSpec:
        started = self.run.started
        settings = self.settings
        repo = self.repo.working_in(Path(started.root))
        installed_for = (self.fleet and repo.commit_at("HEAD")) or started.installed_for
        box = sandbox.choose(settings.sandbox.kind)
        remote = self.run.remote.name if self.run.remote else "origin"
        spec = WorkspaceSpec(repo, settings, box, installed_for, started.target or None, remote)
        self.journal.ledger.redactor.learn(spec.copied_secrets)
        return spec

    @cached_property
    def forge(self) -> Forge:
        from remit.forge import locate

        assert self.run.remote
        self.journal.ledger.redactor.learn([locate.token_for(self.run.remote) or ""])
        return locate.connect(self.run.remote)

    @cached_property
    def remote(self) -> GitRemote:
        from remit.forge import locate

        if self.fleet and not self.run.remote:
            return self.fleet.exchange.remote
        return GitRemote(self.repo, self.forge.remote.name, locate.git_env(self.forge.remote))

    @property
    def branch_remote(self) -> GitRemote:
        """Where the item's branch is: the owner's fork, if they work from one."""
        return replace(self.remote, name=self.forge.remote.for_branches)

    @property
    def receipt_remote(self) -> GitRemote:
        return replace(self.remote, name=self.run.remote.for_receipts) if self.run.remote else self.remote

    def _identity(self) -> tuple[str, str, str | None]:
        return str(self.journal.ledger.folder), self.job.id, self.began_at

    def abandoned_workspace(self, patience: float) -> Workspace | None:
        found = self.held.enter_context(slots.abandoned(*self._identity(), patience, self.run.at))
        return Workspace(self.spec, found[1].commit, *found) if found else None

    def seat_workspace(self, commit: str) -> Workspace:
        """A fresh checkout of the commit, unless this job's seat has left one behind in a crash."""
        return self.abandoned_workspace(60) or Workspace(self.spec, commit, self.held.enter_context(slots.slot()))

    def label(self, space: Workspace) -> None:
        ledger, job, head = self._identity()
        label = slots.Label(
            ledger=ledger, job=job, work=head, commit=space.commit, terms=self.job.terms_hash, began=self.run.at
        )
        slots.put_label(space.folder, label)

    def tip(self) -> str:
        if self.run.remote or self.fleet:
            return self.remote.tip(self.run.started.target)
        return local_tip(self.repo, self.run)

    def keep(self, tree: str, base: str) -> Change | None:
        """The item's branch shows only work that is going to be the item's. Other work is set aside."""
        with self.journal.reading():
            now = self.present()
            is_builder = self.job.kind is JobKind.BUILD
            counts = not results.is_late(self.job, now) or (is_builder and results.keeps_files(now, self.began_at))
        return (work.keep if counts else work.set_aside)(self.repo, self.item.id, self.item.plan.title, tree, base)

    def present_scope(self) -> Run | Item:
        """The job's run or item as it is now. Call this while reading or writing the journal."""
        run = self.journal.state[self.run.number]
        return run.items.get(self.scope.id, run)

    def present(self) -> Item:
        return self.journal.state[self.run.number].items[self.item.id]

    def still_ready(self) -> bool:
        """Whether the item lacks nothing, and the rules still want this job for the same candidate and terms."""
        with self.journal.reading():
            return not gaps(self.present()) and self.journal.schedule().wants(self.job)

    def take_the_turn(self) -> None:
        """No other process on this machine moves a target or writes a receipt until this job's result is recorded."""
        self.held.enter_context(landing.turn(self.repo, TURN_SECONDS))

    def as_recorded(self, fact: ItemFact) -> ItemFact:
        return fact.model_validate(self.journal.ledger.redactor.fact(fact.model_dump(mode="json")))
