"""M5: which failures still lack a retrospective, and when the steward is called."""

from remit.rules import budget, roster, rounds, stages
from remit.rules.item.landing import Obstructed
from remit.rules.jobs import Job, JobKind
from remit.rules.run_steps import plan_step
from remit.rules.state import Item, Run
from remit.rules.steps import step, unlanded_ancestors
from remit.rules.values import STEWARD

OUTAGES = ("login", "balance", "limit", "unreachable")
MOST_FAILURES = 20
"""For one seat. The rest get another."""


def why_parked(scope: Run | Item) -> str | None:
    """Only for its own failure: not for that of an item before it, or for something in the way of its landing."""
    now = step(scope) if isinstance(scope, Item) else plan_step(scope)
    if now is None or now.stage != "parked":
        return None
    if isinstance(scope, Item) and (isinstance(scope.landing, Obstructed) or unlanded_ancestors(scope)):
        return None
    return now.why


def missing(run: Run) -> dict[str, dict[str, str]]:
    """By item or run: the setbacks that no retrospective covers."""
    if not run.is_own_work or not (run.settings.learning.retros or run.retro == "asked"):
        return {}
    left = {scope.id: uncovered(run, scope.setbacks | scope.parking(why_parked(scope))) for scope in run.scopes}
    return {id: own for id, own in left.items() if own}


def uncovered(run: Run, setbacks: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in setbacks.items() if not any(key in retro.covers for retro in run.retros)}


def owed(run: Run) -> bool:
    return run.retro == "asked" or (run.options.ends_stretch and not run.retros) or bool(missing(run))


def job(run: Run, now: float) -> Job | None:
    return stages.job(run, JobKind.RETRO, STEWARD) if owed(run) and not hindrance(run, now) else None


def hindrance(run: Run, now: float) -> str | None:
    """Nobody waits for a retrospective or is asked to pay for one. It stays missing instead."""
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
    last = (each[-1] for scope in run.scopes for task, each in scope.failures.items() if each and task != STEWARD)
    return "an agent or the forge is not available" if any(one.kind in OUTAGES for one in last) else None
