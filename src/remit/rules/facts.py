"""Everything that the ledger can hold. A released fact gains fields with defaults, or is upgraded as it is read."""

from typing import Annotated, Literal

from pydantic import Field

from remit.rules.modes import Mode
from remit.rules.pull_values import CiJob, Comment, FailedJob
from remit.rules.replies import (
    BuilderReply,
    Comparison,
    GateReply,
    ItemPlan,
    LeadReply,
    PlannerReply,
    Proposal,
    Question,
    ResearchReply,
    RethinkReply,
    RetroReply,
    ShepherdReply,
)
from remit.rules.settings import Settings
from remit.rules.values import Change, CheckResult, Failure, Tier, Tokens, Value, Wording

Source = Literal["request", "rules"]

BY_THE_TABLE = "the table"


def role_of(task: str) -> str:
    """A seat's task is its role, with more after a colon where one role has several. So is a probe's."""
    return task.partition(":")[0]


class RunStarted(Value):
    type: Literal["run-started"] = "run-started"
    request: str
    target: str
    base: str
    root: str
    """The working tree whose dependency folders the run borrows."""
    installed_for: str
    """What that tree had checked out."""
    settings: Settings
    """Complete: with what Remit detected filled in."""
    config_file: str | None = None
    config_hash: str = ""
    standards: str = ""
    budget_usd: float | None = None
    mode: Mode
    attachments: dict[str, str] = {}
    """Blobs, by file name."""


class Configured(Value):
    """The owner's configuration was read again, for a retry."""

    type: Literal["configured"] = "configured"
    settings: Settings
    config_file: str | None = None
    config_hash: str = ""
    standards: str = ""


class Fact(Value):
    item: str | None = None
    """None for what belongs to the whole run."""


class Seat(Value):
    role: str
    agent: str
    model: str | None
    effort: str | None = None
    tier: Tier = "light"
    """The column of the table that chose the agent."""
    why: str = BY_THE_TABLE

    @property
    def departs_from_the_table(self) -> bool:
        return self.why != BY_THE_TABLE


# Jobs and seats


class Started(Fact):
    type: Literal["started"] = "started"
    task: str
    seat: Seat | None = None
    worker: str = ""
    """Where there are several."""


class SeatEnded(Fact):
    type: Literal["seat-ended"] = "seat-ended"
    task: str
    seat: Seat
    served: str | None = None
    seconds: float = 0
    tokens: Tokens | None = None
    cost_usd: float | None = None
    tool_calls: int | None = None
    """None where the agent does not report them."""
    brief: str | None = None
    tools: str | None = None
    transcript: str | None = None
    conversation: str | None = None
    """The blob from which the item's next builder may go on."""
    lessons: tuple[str, ...] = ()
    mcp_servers: tuple[str, ...] = ()

    @property
    def model(self) -> str:
        return self.served or self.seat.model or self.seat.agent

    @property
    def swapped(self) -> bool:
        """An alias such as `opus` is part of the name of the model that it stands for."""
        return bool(self.served and self.seat.model and self.seat.model.partition("[")[0] not in self.served)


class CutShort(Fact):
    """A job was ended before it had a result, or anything to pay for."""

    type: Literal["cut-short"] = "cut-short"
    task: str


class HostRefused(Fact):
    """A sandbox asked for a host that it may not reach. A run records each host once."""

    type: Literal["host-refused"] = "host-refused"
    host: str


class Failed(Fact):
    type: Literal["failed"] = "failed"
    task: str
    failure: Failure
    agent: str | None = None


# Planning and research


class Planned(Fact):
    type: Literal["planned"] = "planned"
    reply: LeadReply
    by: Literal["lead", "owner"]
    infer_kind: bool = False


class Adopted(Fact):
    """Nobody has more to say about the plan, and it becomes the run's items."""

    type: Literal["adopted"] = "adopted"


class Launched(Fact):
    """The owner has set a proof going, so workers carry it on."""

    type: Literal["launched"] = "launched"


class Baselined(Fact):
    type: Literal["baselined"] = "baselined"


class ExamplesTried(Fact):
    """The item's examples were run on the target, before anything was built."""

    type: Literal["examples-tried"] = "examples-tried"
    all_pass: bool


class Attacked(Fact):
    """The contrarian's view of a plan, or of researchers' agreement."""

    type: Literal["attacked"] = "attacked"
    reply: GateReply


class Rethought(Fact):
    type: Literal["rethought"] = "rethought"
    by: str
    reply: RethinkReply


class Replanned(Fact):
    """The plan is brought in line with what the owner now wants: by the lead after `tell`, or by `edit`."""

    type: Literal["replanned"] = "replanned"
    by: Literal["lead", "owner"]
    amended: dict[str, ItemPlan] = {}
    added: tuple[ItemPlan, ...] = ()
    dropped: tuple[str, ...] = ()
    summary: str = ""


class Researched(Fact):
    type: Literal["researched"] = "researched"
    task: str
    reply: ResearchReply


class Compared(Fact):
    type: Literal["compared"] = "compared"
    reply: Comparison


# Building


class Built(Fact):
    type: Literal["built"] = "built"
    reply: BuilderReply
    change: Change | None
    """None if the builder's files equal the base, or were all refused."""
    refused: str | None = None


class Saved(Fact):
    """The files of a builder that did not get to reply."""

    type: Literal["saved"] = "saved"
    change: Change


class LeftOut(Fact):
    """Work of a builder's that is not in its change. The commits are held by `refs/remit/left/ITEM`."""

    type: Literal["left-out"] = "left-out"
    paths: tuple[str, ...] = ()
    """The files whose edits may be missed if the rest lands."""
    stashes: tuple[str, ...] = ()
    """What the next builder finds in its stash."""
    commits: tuple[str, ...] = ()


class Tidied(Fact):
    """The owner's hooks or formatters have rewritten files of the change."""

    type: Literal["tidied"] = "tidied"
    change: Change | None
    """None if they left nothing of it."""
    paths: tuple[str, ...]


class Supplied(Fact):
    """A change that no seat built."""

    type: Literal["supplied"] = "supplied"
    change: Change
    commit: str
    by: Literal["owner", "researchers", "lead", "undo", "person"] = "owner"
    edited: tuple[str, ...] = ()
    """The files in it that are no builder's work."""
    conflicts: tuple[str, ...] = ()


# Checks and gates


class Checked(Fact):
    type: Literal["checked"] = "checked"
    head: str
    results: tuple[CheckResult, ...]
    sandbox: str = ""
    environment: str = ""
    """A hash of what the owner had installed, and of the files that each checkout is given."""
    wording: Wording | None = None
    """Where the owner's hooks judge the commit's message."""


class Assumption(Value):
    """What a retest expects of an item that is ahead in the merge queue."""

    item: str
    head: str
    """Its work commit at that time."""
    tree: str | None
    """The target's, once that item has landed. None if it is not going to, as it is."""


class Retested(Fact):
    """While it waited in the merge queue, the change was checked on top of the items ahead of it."""

    type: Literal["retested"] = "retested"
    assumptions: tuple[Assumption, ...]
    base_tree: str
    tree: str | None = None
    checked: Checked | None = None
    """None if the change would not stay the same there."""


class EnvironmentChanged(Fact):
    """What the owner has installed is no longer what the checks ran with."""

    type: Literal["environment-changed"] = "environment-changed"


class Reviewed(Fact):
    type: Literal["reviewed"] = "reviewed"
    gate: str
    change: Change
    reply: GateReply
    cited: tuple[Source | None, ...] = ()
    """For each finding, where Remit found its quotation."""
    last_fix: tuple[str, ...] = ()
    """The files that changed since this gate's previous review."""


class Probed(Fact):
    type: Literal["probed"] = "probed"
    finding: str
    tree: str
    script: str
    code: int | None
    """None after a time-out."""
    output: str = ""
    clean_on_base: bool = False


# Questions, and the owner's decisions


class Asked(Fact):
    type: Literal["asked"] = "asked"
    question: Question
    by: str
    about: str | None = None
    """The gap that waits for the answer, or the name of one of Remit's own `questions`."""
    totals: dict[str, float] = {}
    """For a budget: what going on raises each of its meters to."""


class Answered(Fact):
    type: Literal["answered"] = "answered"
    question: str
    text: str
    option: int | None = None
    owner: str = ""


class WasParked(Fact):
    """Recorded just before the owner steps in, so that the retrospective still hears of it."""

    type: Literal["was-parked"] = "was-parked"
    why: str


class Waived(Fact):
    """The owner waived a gap.

    That covers the failures that the gap has at this point of the ledger, and no later ones.
    """

    type: Literal["waived"] = "waived"
    change: str
    gap: str
    why: str
    owner: str = ""


class Retried(Fact):
    type: Literal["retried"] = "retried"
    note: str = ""
    owner: str = ""


class Told(Fact):
    """The owner has changed their mind, about one item or about the whole run."""

    type: Literal["told"] = "told"
    text: str
    owner: str = ""


class Taken(Fact):
    type: Literal["taken"] = "taken"
    folder: str | None
    """None gives the item back with nothing in it."""
    owner: str = ""


class Stopped(Fact):
    type: Literal["stopped"] = "stopped"
    why: str
    quarantine: bool = False
    owner: str = ""
    retro: bool = False
    """Only the retrospective is stopped."""


# Landing


class Rebased(Fact):
    """The target moved, and the change was put on its new tip."""

    type: Literal["rebased"] = "rebased"
    change: Change | None
    """None if a conflict left nothing of it."""
    conflicts: tuple[str, ...] = ()
    keeps_verdicts: bool = False
    """It differs only in shared files, such as a changelog, where git has joined it with the target's edits."""
    must_update: bool = False
    """The pull request needs the new tip, even if the change is the same."""


class Landing(Fact):
    """The intent to move the target. After a crash, the target itself says whether that happened."""

    type: Literal["landing"] = "landing"
    commit: str | None
    """None calls an earlier intent off."""


class Landed(Fact):
    type: Literal["landed"] = "landed"
    commit: str
    by_hand: bool = False
    """The target already held the change, so Remit made no commit and no receipt."""
    unsealed: bool = False
    """The forge's commit did not pass, so it has no receipt."""
    unshared: bool = False
    """The forge did not take the receipt."""


class Obstructed(Fact):
    """The change is ready, and something of the owner's is in its way."""

    type: Literal["obstructed"] = "obstructed"
    text: str


# Follow-ups, retrospectives and standards


class FollowedUp(Fact):
    """The owner has started a new run about an item that is over."""

    type: Literal["followed-up"] = "followed-up"
    run: int = 0
    words: str = ""
    findings: tuple[str, ...] = ()


class RetroAsked(Fact):
    type: Literal["retro-asked"] = "retro-asked"
    correction: str = ""
    owner: str = ""
    budget_usd: float | None = None
    """A new total for the run."""


class Retrospected(Fact):
    type: Literal["retrospected"] = "retrospected"
    reply: RetroReply
    covers: tuple[str, ...]
    """The keys of the setbacks that the steward was shown."""
    idle: tuple[Proposal, ...] = ()
    """Remit's own proposals: to remove standards that catch nothing."""


class StandardDecided(Fact):
    type: Literal["standard-decided"] = "standard-decided"
    proposal: str
    text: str
    removal: bool
    promoted: bool
    owner: str = ""
    changed_nothing: bool = False
    """The standards file already said so."""
    removed: tuple[str, ...] = ()
    """What a removal took out, as lines that keep their roles anywhere in the file."""


class StandardReopened(Fact):
    """The owner has taken a promotion or a dismissal back, and the proposal waits again."""

    type: Literal["standard-reopened"] = "standard-reopened"
    proposal: str
    owner: str = ""


# Proofs and chats


class Acted(Fact):
    """A builder's turn in a proof that runs without the charter."""

    type: Literal["acted"] = "acted"
    reply: BuilderReply
    change: Change | None
    author: str = ""


class Said(Fact):
    """The owner's message to the planner, and what the planner is shown with it."""

    type: Literal["said"] = "said"
    text: str
    head: str
    status: str = ""


class Replied(Fact):
    type: Literal["replied"] = "replied"
    reply: PlannerReply


# Pull requests


class Published(Fact):
    type: Literal["published"] = "published"
    number: int
    url: str
    commit: str
    change: Change
    evidence: str
    author: str = ""
    reviewers: tuple[str, ...] = ()


class Observed(Fact):
    """How a pull request stands, whenever that has changed."""

    type: Literal["observed"] = "observed"
    closed: bool = False
    activity: str = ""
    """A hash of what keeps it from going stale."""
    ci: tuple[CiJob, ...] = ()
    comments: tuple[Comment, ...] = ()
    """New ones, by the people whom the owner has named."""
    strangers: tuple[str, ...] = ()
    """The others who have commented."""
    waits_for: str = ""
    stale: bool = False
    is_queued: bool = False
    """It is in its base's merge queue."""


class CiFailed(Fact):
    type: Literal["ci-failed"] = "ci-failed"
    jobs: tuple[FailedJob, ...]
    in_the_queue: bool = False
    """On the merge queue's trial merge, and not on the pull request's own head."""


class Dequeued(Fact):
    """Remit has taken the pull request out of the merge queue."""

    type: Literal["dequeued"] = "dequeued"


class BranchNamed(Fact):
    """The branch's name from the owner's template, fixed before the first push since the item's title may change."""

    type: Literal["branch-named"] = "branch-named"
    branch: str


class Shepherded(Fact):
    type: Literal["shepherded"] = "shepherded"
    reply: ShepherdReply
    quoted: dict[str, str] = {}
    """By comment: the evidence for its answer, as Remit found it."""


class Posted(Fact):
    type: Literal["posted"] = "posted"
    digest: str


class Merged(Fact):
    """The forge made this commit, which is judged before it counts as landed."""

    type: Literal["merged"] = "merged"
    commit: str
    change: Change


class Settled(Fact):
    """The target's CI has had its say on the merged commit."""

    type: Literal["settled"] = "settled"
    red: tuple[str, ...] = ()


PullFact = BranchNamed | Published | Observed | CiFailed | Dequeued | Shepherded | Posted | Merged | Settled
ItemFact = (
    Started
    | SeatEnded
    | CutShort
    | HostRefused
    | Failed
    | Planned
    | Adopted
    | Launched
    | Baselined
    | ExamplesTried
    | Retested
    | FollowedUp
    | Attacked
    | Rethought
    | Replanned
    | Researched
    | Compared
    | Told
    | Taken
    | Stopped
    | Built
    | Saved
    | LeftOut
    | Tidied
    | Supplied
    | Checked
    | EnvironmentChanged
    | Reviewed
    | Probed
    | Asked
    | Answered
    | WasParked
    | Waived
    | Retried
    | Rebased
    | Landing
    | Landed
    | Obstructed
    | RetroAsked
    | Retrospected
    | StandardDecided
    | StandardReopened
    | Acted
    | Said
    | Replied
    | PullFact
)
AnyFact = RunStarted | Configured | ItemFact


class Entry(Value):
    """A fact in its place in the ledger."""

    version: Literal[1, 2] = 2
    seq: int
    run: int
    at: float
    fact: Annotated[AnyFact, Field(discriminator="type")]
    job: str | None = None
    """Set on the last fact of a job's result."""
    late: bool = False
    """It came from a job whose candidate or terms were no longer the item's, and changes nothing."""
    previous: str = ""
    """The hash of the entry before."""

    @property
    def task(self) -> str | None:
        """The task of the job whose result this entry ends."""
        return self.job.split("/")[1] if self.job else None
