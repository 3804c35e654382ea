"""One run or item with its evidence, as `remit show` gives it."""

from pydantic import Field

from remit.app.project import Project
from remit.app.views.checks import CheckView, check_view
from remit.app.views.findings import FindingView, followed_to
from remit.app.views.items import ItemView, item_view
from remit.app.views.runs import RunView, run_view
from remit.app.views.seats import LiveSeat, SeatView, live_seats, seat_view
from remit.git import changes
from remit.rules import gates, outcome
from remit.rules.replies import ItemPlan
from remit.rules.state import Item, Run
from remit.rules.values import Status, Value

_TONES: dict[gates.Stance, Status] = {
    "passes": "pass",
    "objects": "fail",
    "objects, waived by the owner": "flag",
    "waived": "flag",
    "no verdict yet": "skip",
}


class GateView(Value):
    role: str
    reviewed: bool
    stance: gates.Stance = Field(exclude=True)
    model: str | None = Field(exclude=True)
    """The model that reviewed this change."""

    @property
    def tone(self) -> Status:
        """The check status in whose colour its stance is shown."""
        return _TONES[self.stance]


class RunInFull(RunView):
    seats: tuple[SeatView, ...]
    live: tuple[LiveSeat, ...]


class ItemInFull(ItemView):
    run: int
    request: str
    attachments: tuple[str, ...]
    plan: ItemPlan
    summary: str
    checks: tuple[CheckView, ...]
    checks_in_caveats: tuple[str, ...] = Field(exclude=True)
    """The names of the skips and notes that `caveats` already lists."""
    gates: tuple[GateView, ...]
    findings: tuple[FindingView, ...]
    seats: tuple[SeatView, ...]
    live: tuple[LiveSeat, ...]
    diff: str


def in_full(project: Project, scope: Run | Item) -> RunInFull | ItemInFull:
    if isinstance(scope, Item):
        return item_in_full(project, scope)
    with project.journal.reading():
        return RunInFull(
            **dict(run_view(project, scope.id)),
            seats=tuple(seat_view(project, seat) for seat in scope.seats),
            live=live_seats(project, scope),
        )


def item_in_full(project: Project, item: Item) -> ItemInFull:
    project.fetch(item)
    with project.journal.reading():
        listed = next((view for view in run_view(project, item.id).items if view.id == item.id), None)
        return ItemInFull(
            **dict(listed or item_view(item, project.journal.schedule())),
            run=item.run.number,
            request=item.run.started.request,
            attachments=tuple(item.run.started.attachments),
            plan=item.plan,
            summary=item.builds.replies[-1].summary if item.builds.replies else "",
            checks=tuple(check_view(project, result) for result in item.checks or ()),
            checks_in_caveats=tuple(result.name for result in item.checks or () if outcome.is_caveat(item, result)),
            gates=tuple(_gate(item, gate) for gate in gates.required(item)),
            findings=tuple(followed_to(project.repo, item, finding, item.change) for finding in item.findings.values()),
            seats=tuple(seat_view(project, seat) for seat in item.seats),
            live=live_seats(project, item),
            diff=changes.patch_of(project.repo, item.change),
        )


def _gate(item: Item, gate: str) -> GateView:
    reviewed = gates.verdict(item, gate) is not None
    seat = item.last_seat(gate)
    model = seat.model if seat and reviewed else None
    return GateView(role=gate, reviewed=reviewed, stance=gates.stance(item, gate), model=model)
