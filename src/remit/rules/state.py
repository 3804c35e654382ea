"""What the facts add up to. Only `fold` changes these."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from remit.rules.facts import Answered, Asked, Configured, Entry, Probed, Reviewed, RunStarted, SeatEnded, Source
from remit.rules.replies import BuilderReply, Claim, ItemPlan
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

    @property
    def open(self) -> bool:
        return self.answer is None and not self.moot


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
    """The owner's words, given with a retry."""

    @property
    def open_inquiries(self) -> list[Inquiry]:
        return [inquiry for inquiry in self.inquiries if inquiry.open]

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
    conflicts: tuple[str, ...] = ()
    supplied: str | None = None
    """The commit that the change came from, if no seat built it."""
    gave_up: bool = False
    unchanged: bool = False
    """The last build left the change as it was."""
    failed_builds: int = 0
    checks: tuple[CheckResult, ...] | None = None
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
    ever_blocked: bool = False
    waivers: dict[tuple[str, str], str] = field(default_factory=dict)
    holding_since: int | None = None
    in_queue: bool = False
    obstruction: str | None = None
    intent: str | None = None
    landed: str | None = None

    @property
    def branch(self) -> str:
        return f"remit/{self.id}"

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
    planned: bool = False
    summary: str = ""
    paused: dict[str, float] = field(default_factory=dict)
    """By agent: when its usage limit ends."""
    stopped: str | None = None

    @property
    def settings(self) -> Settings:
        return self.configured.settings

    @property
    def number(self) -> int:
        return int(self.id)

    @property
    def scopes(self) -> list["Run | Item"]:
        return [self, *self.items.values()]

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
    "waiting",
    "parked",
    "stopped",
    "landed",
    "reviewed",
]


def run_of(scope: Run | Item) -> Run:
    return scope if isinstance(scope, Run) else scope.run
