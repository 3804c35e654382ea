"""What the facts add up to. Only `fold` changes these."""

import copy
import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from remit.rules import modes
from remit.rules.facts import (
    Acted,
    Answered,
    Asked,
    Configured,
    Entry,
    FollowedUp,
    Planned,
    Retrospected,
    RunStarted,
    Said,
    SeatEnded,
    Source,
    StandardDecided,
    Told,
)
from remit.rules.item.attempts import Builds, HeldOut, Rethinks, Rounds
from remit.rules.item.candidate import Candidate, FromCommit
from remit.rules.item.evidence import Checks, CheckTerms, ProbeRun, ReviewTerms, Surroundings
from remit.rules.item.hold import Hold, Quarantined, Stopped, Taken
from remit.rules.item.landing import Intended, Landed, Landing
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import Remote
from remit.rules.replies import Claim, Comparison, GateReply, ItemPlan, PlannerReply, ResearchReply
from remit.rules.settings import Budget, Settings
from remit.rules.spending import Spent, default_budget
from remit.rules.values import STEWARD, Change, CheckResult, Failure, Tier

_NO_OPTIONS = modes.Build()


@dataclass
class Finding:
    """A defect that a gate reported. It belongs to the item, since it blocks each new change until mended (G9)."""

    id: str
    gate: str
    claim: Claim
    raised_on: Change
    """The change that the claim's line numbers refer to."""
    cited: Source | None
    late: bool
    """First raised in the third round, outside what the last fix changed (G10)."""
    model: str = ""
    """The model that first raised it."""
    current: bool = True
    """Its gate's latest review lists it."""
    has_blocked: bool = False
    blocked_change: str | None = None
    """The first change that it blocked."""
    proven: bool = False
    """Its probe has blocked the item, so only the probe, a withdrawal or a waiver ends it (G9)."""
    withdrawn: str | None = None
    probes: list[ProbeRun] = field(default_factory=list)

    @property
    def gap(self) -> str:
        return f"finding:{self.id}"

    @property
    def named_failures(self) -> frozenset[str]:
        """What the owner lets through by waiving it."""
        return frozenset([f"{self.claim.severity}: {self.claim.title.casefold()}"])


@dataclass
class Inquiry:
    id: str
    asked: Asked
    change: str | None
    failures: frozenset[str] = frozenset()
    """The failures of the gap that the question is about. The answer covers no others."""
    answer: Answered | None = None
    moot: bool = False
    for_lead: bool = False
    """O1: it stays inside one item, so the lead settles it."""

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
    """The owner's words, given with `tell` or `retry`."""
    attack: GateReply | None = None
    setbacks: dict[str, str] = field(default_factory=dict)
    """What a retrospective must explain, by a key of its own."""
    hold: Hold = None
    interruptions: int = 0
    """How often the owner has stepped in. Each time ends the jobs that began before."""

    @property
    def is_stopped(self) -> bool:
        return isinstance(self.hold, Stopped | Quarantined)

    @property
    def open_inquiries(self) -> list[Inquiry]:
        return [inquiry for inquiry in self.inquiries if inquiry.open]

    @property
    def for_owner(self) -> list[Inquiry]:
        return [inquiry for inquiry in self.open_inquiries if not inquiry.for_lead]

    def parking(self, why: str | None) -> dict[str, str]:
        """The setback of being parked. Its key stays the same until more work has been done."""
        chores = (STEWARD, "standard:", "post", "notice", "dequeue")
        jobs = sum(count for task, count in self.results.items() if not task.startswith(chores))
        return {f"{self.id}/parked/{jobs}": f"It was parked: {why}"} if why else {}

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
    candidate: Candidate | None = None
    landing: Landing = None
    builds: Builds = field(default_factory=Builds)
    rounds: Rounds = field(default_factory=Rounds)
    rethinks: Rethinks = field(default_factory=Rethinks)
    held_out: HeldOut = field(default_factory=HeldOut)
    findings: dict[str, Finding] = field(default_factory=dict)
    amendments: list[str] = field(default_factory=list)
    times_told: int = 0
    environment_changes: int = 0
    parts: tuple[str, ...] = ()
    """The items that it was split into."""
    is_dropped: bool = False
    awaits_replanning: bool = False
    """The owner has changed their mind, and the lead has not yet brought the plan in line."""
    research: dict[str, ResearchReply] = field(default_factory=dict)
    comparison: Comparison | None = None
    holding_since: int | None = None
    """The number of the fact with which it took its paths."""
    last_judged: int = 0
    """The last fact that brought it nearer to landing, which gives its place in the merge queue."""
    intents: tuple[str, ...] = ()
    """Every commit that it was ever meant to land as."""
    corrected_after_landing: bool = False
    followed_up: list[FollowedUp] = field(default_factory=list)
    pull: PullRequest | None = None
    named_branch: str | None = None
    remote_head: str | None = None
    """The last commit of its remote branch that its work takes in."""

    @property
    def branch(self) -> str:
        return f"remit/{self.id}"

    @property
    def remote_branch(self) -> str:
        return self.named_branch or f"{self.branch}-{self.run.mark}"

    @property
    def change(self) -> Change | None:
        return self.candidate.change if self.candidate else None

    @property
    def head(self) -> str | None:
        return self.candidate.change.head if self.candidate else None

    @property
    def supplied(self) -> FromCommit | None:
        origin = self.candidate.origin if self.candidate else None
        return origin if isinstance(origin, FromCommit) else None

    @property
    def is_revert(self) -> bool:
        return self.supplied is not None and self.supplied.is_revert

    @property
    def taken(self) -> str | None:
        return self.hold.folder if isinstance(self.hold, Taken) else None

    @property
    def intent(self) -> str | None:
        return self.landing.commit if isinstance(self.landing, Intended) else None

    @property
    def landed(self) -> Landed | None:
        return self.landing if isinstance(self.landing, Landed) else None

    @property
    def has_own_commit(self) -> bool:
        """Whether Remit made a commit for it. It makes none if the target already held the change."""
        return self.landed is not None and self.landed.receipt != "by-hand"

    @property
    def undone_by(self) -> str | None:
        """The item whose revert of this one has landed, and has not been undone in its turn."""
        landed = [undo.leaves for undo in self.run.undos if undo.undoes is self and undo.has_landed]
        # An undo that found nothing left to revert counts only if no other has made a commit.
        committed = [reverts for reverts in landed if any(revert.has_own_commit for revert in reverts)]
        for reverts in committed or landed:
            if not any(revert.undone_by for revert in reverts):
                return reverts[-1].id
        return None

    @property
    def is_sealed(self) -> bool:
        """Whether the item is landing or has landed. From then on, its terms and its evidence stay as they are."""
        return isinstance(self.landing, Intended | Landed)

    @property
    def configured(self) -> RunStarted | Configured:
        return self.landing.configured if isinstance(self.landing, Intended | Landed) else self.run.configured

    @property
    def surroundings(self) -> Surroundings:
        settings = self.configured.settings
        project = settings.project
        given = (*project.copied, *project.decrypt)
        return Surroundings(
            project.setup, project.env, given, project.services, settings.sandbox, self.environment_changes
        )

    @property
    def check_terms(self) -> CheckTerms:
        settings = self.configured.settings
        plan = self.plan
        supplied = self.supplied
        return CheckTerms(
            surroundings=self.surroundings,
            commands=settings.project,
            destructive=settings.destructive,
            check_seconds=settings.limits.check_seconds,
            mutant_seconds=settings.limits.mutant_seconds,
            behaviour_seconds=settings.limits.behaviour_seconds,
            kind=plan.kind,
            inferred=self.infer_kind,
            untestable=self.builds.replies[-1].untestable if self.builds.replies else None,
            accept=plan.accept,
            examples=plan.examples,
            renames=plan.renames,
            territory=plan.paths,
            by_hand=supplied.edited if supplied else (),
            conflicts=self.builds.conflicts,
            max_lines=None if supplied else plan.max_lines,
            lands=self.run.lands,
            reverts=self.is_revert,
        )

    @property
    def review_terms(self) -> ReviewTerms:
        configured = self.configured
        plan = self.plan
        return ReviewTerms(
            times_told=self.times_told,
            kind=plan.kind,
            delivers=plan.delivers,
            notes=plan.notes,
            accept=plan.accept,
            standards=configured.standards,
            charters=configured.settings.charters,
            own_gates=configured.settings.gates,
        )

    @property
    def terms(self) -> tuple[object, ...]:
        """The terms that a job carries if it starts now. Its result is late if they have changed by its end."""
        is_over = bool(self.landed or self.parts or self.is_dropped)
        return self.interruptions, is_over, self.head, self.check_terms, self.review_terms

    @property
    def evidence(self) -> Checks | None:
        """The checks of the present tree under the present terms."""
        checks = self.candidate.checks if self.candidate else None
        if checks and checks.head == self.head and (self.is_sealed or checks.terms == self.check_terms):
            return checks
        return None

    @property
    def checks(self) -> tuple[CheckResult, ...] | None:
        evidence = self.evidence
        return evidence.results if evidence else None

    def waived(self, gap: str, failures: frozenset[str] = frozenset()) -> bool:
        waiver = self.candidate.waivers.get(gap) if self.candidate else None
        return waiver is not None and (self.is_sealed or failures <= waiver.failures)

    def snapshot(self) -> "Item":
        """A copy that later facts leave alone. It shares its run."""
        return copy.deepcopy(self, {id(self.run): self.run})


@dataclass(kw_only=True)
class Run(Scope):
    started: RunStarted
    at: float
    configured: RunStarted | Configured
    budget: Budget | None
    """The budget in dollars, as the owner has last set it."""
    spent: Spent = field(default_factory=Spent)
    items: dict[str, Item] = field(default_factory=dict)
    raised: dict[str, float] = field(default_factory=dict)
    """The budgets of tokens and time that the owner has topped up."""
    undoes: Item | None = field(default=None, repr=False, compare=False)
    undos: list["Run"] = field(default_factory=list, repr=False, compare=False)
    """The runs that were started to undo one of its items."""
    refused_hosts: list[str] = field(default_factory=list)
    launched: bool = False
    baselined: bool = False
    draft: Planned | None = None
    """The plan, which becomes items when it is adopted."""
    replan: bool = False
    unplanned: list[Told] = field(default_factory=list)
    """What the owner has said since the lead last saw the plan."""
    settled: set[str] = field(default_factory=set)
    """Remit's own questions about the draft that the owner has answered."""
    paused: dict[str, float] = field(default_factory=dict)
    """When each agent's usage limit ends, by the agent's name."""
    decided: dict[str, StandardDecided] = field(default_factory=dict)
    acts: list[Acted] = field(default_factory=list)
    talk: list[tuple[Said, PlannerReply | None]] = field(default_factory=list)
    retros: list[Retrospected] = field(default_factory=list)
    retro: Literal["automatic", "asked", "held"] = "automatic"
    """A retrospective is held back after a stop, since the owner wanted no more spent."""

    @property
    def settings(self) -> Settings:
        return self.configured.settings

    @property
    def owner(self) -> str:
        return self.settings.owner or ""

    @property
    def mode(self) -> modes.Mode:
        return self.started.mode

    @property
    def options(self) -> modes.Build:
        """The options of `remit run`. A run of another mode has the defaults."""
        return self.mode if isinstance(self.mode, modes.Build) else _NO_OPTIONS

    @property
    def without(self) -> tuple[str, ...]:
        """The gates that the owner turned off."""
        return self.mode.without if isinstance(self.mode, modes.Build | modes.Review | modes.Calibration) else ()

    @property
    def pull_requests(self) -> modes.PullRequests | None:
        return self.mode.pull_requests if isinstance(self.mode, modes.OwnWork) else None

    @property
    def remote(self) -> Remote | None:
        return self.pull_requests.remote if self.pull_requests else None

    @property
    def lands(self) -> bool:
        return isinstance(self.mode, modes.OwnWork | modes.Contest)

    @property
    def is_own_work(self) -> bool:
        return isinstance(self.mode, modes.OwnWork)

    @property
    def is_proof(self) -> bool:
        return isinstance(self.mode, modes.Proof)

    @property
    def is_talk(self) -> bool:
        return isinstance(self.mode, modes.Talk)

    @property
    def terms(self) -> tuple[object, ...]:
        """The terms that a job for the whole run carries if it starts now."""
        return self.interruptions, len(self.talk)

    @property
    def target_ref(self) -> str:
        target = self.started.target
        return f"refs/remotes/{self.remote.name}/{target}" if self.remote else f"refs/heads/{target}"

    @property
    def mark(self) -> str:
        """A short hash that tells this run from those of other clones, which are also numbered from 1."""
        return hashlib.sha256(repr(self.at).encode()).hexdigest()[:6]

    @property
    def number(self) -> int:
        return int(self.id)

    @property
    def scopes(self) -> list["Run | Item"]:
        return [self, *self.items.values()]

    @property
    def leaves(self) -> list[Item]:
        """The items in order of rank, without those that were split or dropped."""
        return [item for item in self.items.values() if not (item.parts or item.is_dropped)]

    @property
    def has_landed(self) -> bool:
        return bool(self.leaves) and all(item.landed for item in self.leaves)

    @property
    def budget_usd(self) -> float | None:
        if self.budget == "auto":
            planned = len(self.draft.reply.items) if self.draft else 0
            return default_budget(len(self.leaves) or planned)
        return None if self.budget == "none" else self.budget

    @property
    def all_seats(self) -> list[SeatEnded]:
        return [seat for scope in self.scopes for seat in scope.seats]


State = dict[int, Run]


def run_of(scope: Run | Item) -> Run:
    return scope if isinstance(scope, Run) else scope.run


def family(scope: Run | Item) -> list[Run | Item]:
    """The run or item itself, and every item that was planned or split from it."""
    return [member for member in run_of(scope).scopes if f"{member.id}.".startswith(f"{scope.id}.")]
