"""M5: which failures still lack a retrospective, and when the steward is called."""

from collections.abc import Iterator

from remit.rules import budget, roster, rounds, stages
from remit.rules.item.landing import Obstructed
from remit.rules.jobs import Job, JobKind
from remit.rules.run_steps import plan_step
from remit.rules.state import Item, Run
from remit.rules.steps import step, unlanded_ancestors
from remit.rules.values import STEWARD

OUTAGES = ("login", "balance", "limit", "unreachable")
MOST_FAILURES = 20
"""How many failures one seat of the steward looks at. The rest get another."""


def why_parked(scope: Run | Item) -> str | None:
    """Why the scope is parked, if that is for a failure of its own: not an earlier item's, nor an obstruction."""
    if isinstance(scope, Item) and (isinstance(scope.landing, Obstructed) or unlanded_ancestors(scope)):
        return None
    now = step(scope) if isinstance(scope, Item) else plan_step(scope)
    return now.why if now and now.stage == "parked" else None


def missing(run: Run) -> dict[str, dict[str, str]]:
    """By item or run: the setbacks that no retrospective covers."""
    return dict(_missing(run))


def _missing(run: Run) -> Iterator[tuple[str, dict[str, str]]]:
    if not run.is_own_work or not (run.settings.learning.retros or run.retro == "asked"):
        return
    for scope in run.scopes:
        if setbacks := uncovered(run, scope.setbacks | scope.parking(why_parked(scope))):
            yield scope.id, setbacks


def uncovered(run: Run, setbacks: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in setbacks.items() if not _is_covered(run, key)}


def _is_covered(run: Run, key: str) -> bool:
    return any(key in retro.covers for retro in run.retros)


def owed(run: Run) -> bool:
    return run.retro == "asked" or (run.options.ends_stretch and not run.retros) or any(_missing(run))


def job(run: Run, now: float) -> Job | None:
    return stages.job(run, JobKind.RETRO, STEWARD) if owed(run) and not hindrance(run, now) else None


def hindrance(run: Run, now: float) -> str | None:
    """Why the steward cannot be called now. Nobody waits for it or is asked to pay: it stays missing instead."""
    failures = run.failures.get(STEWARD, [])
    if why := rounds.no_more_attempts(run, STEWARD):
        return why
    if (failures and failures[-1].kind == "limit") or run.paused.get(roster.seat(run, STEWARD).agent, 0) > now:
        return "the steward's agent reached its usage limit"
    if run.retro == "held":
        return "the work was stopped"
    if budget.exhausted(run):
        return "the budget is used up"
    if run.retro == "asked":
        return None
    return "an agent or the forge is not available" if any(map(_has_outage, run.scopes)) else None


def _has_outage(scope: Run | Item) -> bool:
    latest = [failures[-1] for task, failures in scope.failures.items() if failures and task != STEWARD]
    return any(failure.kind in OUTAGES for failure in latest)
