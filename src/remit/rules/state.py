"""What the facts add up to. Only `fold` changes these."""

import copy
import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from remit.rules.facts import (
    Acted,
    Answered,
    Asked,
    Configured,
    Entry,
    Observed,
    Planned,
    Probed,
    Retrospected,
    Reviewed,
    RunStarted,
    Said,
    SeatEnded,
    Source,
    StandardDecided,
)
from remit.rules.pull_values import Comment, FailedJob
from remit.rules.replies import BuilderReply, Claim, Comparison, GateReply, ItemPlan, PlannerReply, ResearchReply
from remit.rules.settings import Settings
from remit.rules.values import Change, CheckResult, Failure, Tier


@dataclass
class Finding:
    id: str
    gate: str
    claim: Claim
    cited: Source | None
    late: bool
    """First raised in the third round, outside what the last fix changed (G10)."""
    model: str = ""
    """The one that first raised it."""
    current: bool = True
    """Its gate's latest review lists it."""
    has_blocked: bool = False
    proven: bool = False
    """Its probe has blocked the item, so only the probe, a withdrawal or a waiver ends it (G9)."""
    withdrawn: str | None = None
    probes: list[Probed] = field(default_factory=list)

    @property
    def gap(self) -> str:
        return f"finding:{self.id}"


@dataclass
class Inquiry:
    id: str
    asked: Asked
    change: str | None
    answer: Answered | None = None
    moot: bool = False
    for_lead: bool = False
    """O1: it stays inside one item, so the lead settles it."""

    @property
    def open(self) -> bool:
        return self.answer is None and not self.moot


@dataclass
class PullRequest:
    number: int
    url: str
    head: str
    pushed_at: float
    """Or when it was merged."""
    active_at: float
    first_builds: int
    author: str = ""
    """An app's token cannot ask who it is, so this is how Remit knows its own comments."""
    vouched: str | None = None
    """The change that the head holds, once it has passed."""
    base: str = ""
    files: tuple[str, ...] = ()
    evidence: str = ""
    same_change: list[str] = field(default_factory=list)
    """The heads whose approvals still count."""
    amendments: int = 0
    """How many of the item's the head holds."""
    overtaken: str | None = None
    must_update: bool = False
    seen: Observed | None = None
    activity: str = ""
    known: dict[str, Comment] = field(default_factory=dict)
    unheard: list[Comment] = field(default_factory=list)
    fixes: list[tuple[Comment, str]] = field(default_factory=list)
    fenced: bool = False
    """A fix is under way that only a reviewer has asked for."""
    replies: list[tuple[Comment, str]] = field(default_factory=list)
    posted: str = ""
    red: tuple[FailedJob, ...] = ()
    ci_fixes: int = 0
    ci_tried: set[str] = field(default_factory=set)
    closed: bool = False
    may_replace: bool = False
    merged: str | None = None
    settled: bool = False


@dataclass(kw_only=True)
class Scope:
    """What a run and an item both have. A task is a job's name within its scope, such as `builder` or `check`."""

    id: str
    results: Counter[str] = field(default_factory=Counter)
    running: dict[str, Entry] = field(default_factory=dict)
    failures: dict[str, list[Failure]] = field(default_factory=dict)
    seats: list[SeatEnded] = field(default_factory=list)
    inquiries: list[Inquiry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """The owner's words, given with `tell` or `retry`."""
    attack: GateReply | None = None
    setbacks: dict[str, str] = field(default_factory=dict)
    """What a retrospective must explain, by a key of its own."""
    stopped: str | None = None
    interruptions: int = 0
    """Raised when the owner steps in, which ends the jobs that began before."""

    @property
    def open_inquiries(self) -> list[Inquiry]:
        return [inquiry for inquiry in self.inquiries if inquiry.open]

    @property
    def for_owner(self) -> list[Inquiry]:
        return [inquiry for inquiry in self.open_inquiries if not inquiry.for_lead]

    def last_seat(self, role: str) -> SeatEnded | None:
        return next((ended for ended in reversed(self.seats) if ended.seat.role == role), None)


@dataclass(kw_only=True)
class Item(Scope):
    run: "Run" = field(repr=False, compare=False)
    plan: ItemPlan
    infer_kind: bool
    after: tuple[str, ...]
    tier: Tier
    seat_tier: Tier
    change: Change | None = None
    builds: list[BuilderReply] = field(default_factory=list)
    owed: str | None = "nothing has been built yet"
    """Why the builder must work before anything is judged."""
    unheard: bool = False
    """The owner has amended the request since the builder last began."""
    rethink: str | None = None
    """Why the lead must look at the item before anyone goes on."""
    rethinks: int = 0
    size_rethought: bool = False
    advice: list[str] = field(default_factory=list)
    amendments: list[str] = field(default_factory=list)
    parts: tuple[str, ...] = ()
    """The items that it was split into."""
    research: dict[str, ResearchReply] = field(default_factory=dict)
    comparison: Comparison | None = None
    taken: str | None = None
    quarantined: bool = False
    conflicts: tuple[str, ...] = ()
    supplied: str | None = None
    """The commit that the change came from, if no seat built it."""
    by_hand: tuple[str, ...] = ()
    reverts: bool = False
    """The change is the revert that `undo` worked out, and nobody has touched it."""
    gave_up: bool = False
    unchanged: bool = False
    """The last build left the change as it was."""
    failed_builds: int = 0
    checks: tuple[CheckResult, ...] | None = None
    advisory: tuple[CheckResult, ...] = ()
    """Results that only inform the gates, kept while the same change moves to a new tip."""
    checks_count_as_build: bool = False
    sandbox: str = ""
    reviews: dict[str, Reviewed] = field(default_factory=dict)
    """Each gate's latest."""
    findings: dict[str, Finding] = field(default_factory=dict)
    rebuttals: dict[str, str] = field(default_factory=dict)
    """By gap, until the gate has heard them."""
    sent_back: set[tuple[str, str]] = field(default_factory=set)
    """The gate and change of each broken probe that was returned."""
    contrarian: bool = False
    rounds: int = 0
    round_open: bool = False
    blocked_rounds: int = 0
    """Closed ones, since the last retry."""
    blocked_changes: set[str] = field(default_factory=set)
    ever_blocked: bool = False
    waivers: dict[tuple[str, str], str] = field(default_factory=dict)
    holding_since: int | None = None
    in_queue: bool = False
    obstruction: str | None = None
    intent: str | None = None
    landed: str | None = None
    landed_by_hand: bool = False
    undone_by: str | None = None
    """The item whose landed revert took this one back."""
    corrected_after_landing: bool = False
    pull: PullRequest | None = None
    remote_head: str | None = None
    """The last commit of its remote branch that its work takes in."""
    unsealed: bool = False
    unshared: bool = False

    @property
    def branch(self) -> str:
        return f"remit/{self.id}"

    @property
    def remote_branch(self) -> str:
        """Every clone numbers its runs from 1."""
        return f"{self.branch}-{hashlib.sha256(repr(self.run.at).encode()).hexdigest()[:6]}"

    def snapshot(self) -> "Item":
        """A copy that later facts leave alone. It shares its run."""
        return copy.deepcopy(self, {id(self.run): self.run})

    def waived(self, gap: str) -> bool:
        return self.change is not None and (self.change.id, gap) in self.waivers


@dataclass(kw_only=True)
class Run(Scope):
    started: RunStarted
    at: float
    configured: RunStarted | Configured
    budget_usd: float | None
    items: dict[str, Item] = field(default_factory=dict)
    raised: dict[str, float] = field(default_factory=dict)
    """The budgets of tokens and time that the owner has topped up."""
    baselined: bool = False
    draft: Planned | None = None
    """The plan. It becomes items once nobody has more to say about it."""
    replan: bool = False
    settled: set[str] = field(default_factory=set)
    """Remit's own questions about the draft that the owner has answered."""
    paused: dict[str, float] = field(default_factory=dict)
    """By agent: when its usage limit ends."""
    decided: dict[str, StandardDecided] = field(default_factory=dict)
    acts: list[Acted] = field(default_factory=list)
    talk: list[tuple[Said, PlannerReply | None]] = field(default_factory=list)
    retros: list[Retrospected] = field(default_factory=list)
    retro: Literal["automatic", "asked", "held"] = "automatic"
    """Held after a stop, since the owner wanted no more spent."""

    @property
    def settings(self) -> Settings:
        return self.configured.settings

    @property
    def owner(self) -> str:
        return self.settings.owner or ""

    @property
    def target_ref(self) -> str:
        remote, target = self.started.remote, self.started.target
        return f"refs/remotes/{remote.name}/{target}" if remote else f"refs/heads/{target}"

    @property
    def number(self) -> int:
        return int(self.id)

    @property
    def scopes(self) -> list["Run | Item"]:
        return [self, *self.items.values()]

    @property
    def leaves(self) -> list[Item]:
        """In order of rank, without those that were split."""
        return [item for item in self.items.values() if not item.parts]

    @property
    def all_seats(self) -> list[SeatEnded]:
        return [seat for scope in self.scopes for seat in scope.seats]


State = dict[int, Run]
Stage = Literal[
    "planning",
    "queued",
    "building",
    "checking",
    "reviewing",
    "landing",
    "watching",
    "waiting",
    "parked",
    "stopped",
    "landed",
    "reviewed",
    "split",
]


def run_of(scope: Run | Item) -> Run:
    return scope if isinstance(scope, Run) else scope.run


def family(scope: Run | Item) -> list[Run | Item]:
    """Itself, and the items that came from it."""
    return [one for one in run_of(scope).scopes if f"{one.id}.".startswith(f"{scope.id}.")]
