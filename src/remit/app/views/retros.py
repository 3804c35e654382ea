"""A run's retrospective, and the standards that it proposes."""

import time
from typing import Literal

from pydantic import Field

from remit.app.project import Project
from remit.knowledge import history
from remit.rules import retro
from remit.rules.facts import StandardDecided
from remit.rules.schedule import Schedule
from remit.rules.state import Run
from remit.rules.values import Value

RetroState = Literal["none", "due", "missing", "done"]
_DAY_SECONDS = 86400


class ProposalView(Value):
    id: str
    run: int
    by: str
    text: str
    roles: tuple[str, ...]
    why: str
    remove: bool
    state: Literal["open", "promoted", "dismissed"]


class FailureView(Value):
    item: str
    what_happened: str
    root_cause: str
    accountable: str
    prevention: str


class RetroView(Value):
    run: int = Field(exclude=True)
    state: RetroState
    """`due` waits for the run's end or is under way. `missing` takes the owner's command."""
    why: str
    proposals: tuple[ProposalView, ...]
    lacking: tuple[str, ...]
    summary: str
    failures: tuple[FailureView, ...]


def retro_view(run: Run, schedule: Schedule) -> RetroView:
    state: RetroState = "done" if run.retros else "none"
    if retro.owed(run):
        state = "missing" if schedule.over(run) else "due"
    failures = (failure for done in run.retros for failure in done.reply.failures)
    return RetroView(
        run=run.number,
        state=state,
        why=(retro.hindrance(run, time.time()) or "") if state == "missing" else "",
        proposals=tuple(_proposal(proposed) for proposed in history.proposed_in(run) if proposed.decided is None),
        lacking=tuple(retro.missing(run)),
        summary=run.retros[-1].reply.summary if run.retros else "",
        failures=tuple(FailureView.model_validate(failure, from_attributes=True) for failure in failures),
    )


def proposals(project: Project, *, decided: bool = False) -> tuple[ProposalView, ...]:
    """Proposed standards of any run: by default, those that wait for the owner."""
    everything = history.proposals(project.journal)
    return tuple(_proposal(proposed) for proposed in everything if decided or proposed.decided is None)


def lately_decided(project: Project, most: int) -> list[ProposalView]:
    """The proposals that were decided within the last day, the latest first."""
    recent = [entry.fact for entry in project.ledger.results("standard:") if entry.at > time.time() - _DAY_SECONDS]
    ids = dict.fromkeys(fact.proposal for fact in reversed(recent) if isinstance(fact, StandardDecided))
    if not ids:
        return []
    decided = {view.id: view for view in proposals(project, decided=True) if view.state != "open"}
    return [decided[id] for id in ids if id in decided][:most]


def _proposal(proposed: history.Proposed) -> ProposalView:
    proposal = proposed.proposal
    decided = proposed.decided
    state: Literal["open", "promoted", "dismissed"] = "open"
    if decided is not None:
        state = "promoted" if decided.promoted else "dismissed"
    return ProposalView(
        id=proposed.id,
        run=proposed.run,
        by=proposed.by,
        text=proposal.text,
        roles=proposal.roles,
        why=proposal.why,
        remove=proposal.remove,
        state=state,
    )
