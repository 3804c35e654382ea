"""An item as it is listed: where it stands, what it lacks, and what the owner can do."""

import time
from typing import Literal

from pydantic import Field

from remit.app.views.base import RunningTask, ScopeView, running_tasks
from remit.app.views.findings import FindingView, finding_view
from remit.app.views.spending import Spending, spending_of
from remit.rules import outcome, pulls
from remit.rules.gaps import gaps
from remit.rules.item.actions import Action, allowed, ways_out
from remit.rules.modes import WithoutCharter
from remit.rules.schedule import Schedule
from remit.rules.state import Item
from remit.rules.values import Kind, Tier, Value

_WITH_A_VERDICT = ("landed", "parked", "stopped", "reviewed")
_DAY_SECONDS = 86400


class GapView(Value):
    id: str
    text: str
    is_gate: bool = Field(exclude=True)
    """It is a gate's verdict that is missing."""
    awaited: bool = Field(exclude=True)
    """That gate has simply not had its turn yet."""


class PullRequestView(Value):
    number: int
    url: str
    branch: str
    head: str
    state: Literal["open", "closed", "merged"]
    ci: dict[str, str]
    stale: bool
    not_heard: tuple[str, ...]
    not_posted: str | None


class ItemView(ScopeView):
    id: str
    title: str
    state: str
    why: str
    accountable: str | None
    running: tuple[RunningTask, ...]
    after: tuple[str, ...]
    kind: Kind
    tier: Tier
    rounds: int
    commit: str | None
    undone_by: str | None
    branch: str | None
    pull_request: PullRequestView | None
    folder: str | None = Field(exclude=True)
    """Where the owner has its files, while it is in their hands."""
    has_work: bool
    verdict: str | None
    gaps: tuple[GapView, ...]
    caveats: tuple[str, ...]
    follow_ups: tuple[FindingView, ...]
    next: tuple[str, ...]
    spending: Spending
    is_interrupted: bool = Field(default=False, exclude=True)
    """It has work to do, and no Remit is there to do it."""

    @property
    def shown_state(self) -> str:
        """The state for people. For scripts, an undone item stays `landed`, and an interrupted one keeps its stage."""
        if self.is_interrupted:
            return "interrupted"
        return "undone" if self.undone_by else self.state

    @property
    def gaps_to_waive(self) -> list[GapView]:
        """The gaps whose waiver would move the item on."""
        return [gap for gap in self.gaps if Action("waive", self.id, gap.id) in self.ways_out]


def item_view(item: Item, schedule: Schedule) -> ItemView:
    step = schedule.steps[item.id]
    ways = tuple(ways_out(item, step, schedule.step_of))
    is_on_the_target = isinstance(item.run.mode, WithoutCharter) and item.run.mode.shared
    return ItemView(
        id=item.id,
        title=item.plan.title,
        state=step.stage,
        why=step.why,
        accountable=outcome.accountable(step),
        running=running_tasks(item),
        after=item.after,
        kind=item.plan.kind,
        tier=item.tier,
        rounds=item.rounds.count,
        commit=item.landed.commit if item.landed else None,
        undone_by=item.undone_by,
        branch=item.branch if item.run.lands or is_on_the_target else None,
        pull_request=_pull_request(item),
        folder=item.taken,
        has_work=item.change is not None,
        verdict=outcome.verdict(item) if step.stage in _WITH_A_VERDICT else None,
        gaps=tuple(GapView(id=gap.id, text=gap.text, is_gate=gap.is_gate, awaited=gap.awaited) for gap in gaps(item)),
        caveats=tuple(outcome.caveats(item)),
        follow_ups=tuple(finding_view(item, finding) for finding in outcome.follow_ups(item)),
        next=tuple(way.command for way in ways),
        spending=spending_of(item.seats),
        actions=tuple(allowed(item, schedule.step_of)),
        ways_out=ways,
    )


def _pull_request(item: Item) -> PullRequestView | None:
    pull = item.pull
    if pull is None:
        return None
    failures = item.failures.get("post")
    stale_at = pull.active_at + item.run.settings.forge.stale_days * _DAY_SECONDS
    state: Literal["open", "closed", "merged"] = "open"
    if pull.merged:
        state = "merged"
    elif pull.closed:
        state = "closed"
    return PullRequestView(
        number=pull.number,
        url=pull.url,
        branch=item.remote_branch,
        head=pull.head,
        state=state,
        ci=pulls.state_by_name(pull.seen.ci) if pull.seen else {},
        stale=state == "open" and time.time() > stale_at,
        not_heard=tuple(pull.seen.strangers) if pull.seen else (),
        not_posted=failures[-1].text if failures else None,
    )
