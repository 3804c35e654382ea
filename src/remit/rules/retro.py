"""M5: which failures still lack a retrospective, and when the steward is called."""

from remit.rules import budget, roster, rounds
from remit.rules.state import Item, Run
from remit.rules.steps import Job, plan_step, step, unlanded_ancestors

STEWARD = "steward"
OUTAGES = ("login", "balance", "limit", "unreachable")
MOST_FAILURES = 20
"""For one seat. The rest get another."""


def parked(scope: Run | Item) -> dict[str, str]:
    """Its own failure, not that of an item before it. It counts as the same one until more work has been done."""
    its = step(scope) if isinstance(scope, Item) else plan_step(scope)
    if its is None or its.stage != "parked":
        return {}
    if isinstance(scope, Item) and (scope.obstruction or unlanded_ancestors(scope)):
        return {}
    jobs = sum(count for task, count in scope.results.items() if not task.startswith((STEWARD, "standard:", "post")))
    return {f"{scope.id}/parked/{jobs}": f"It was parked: {its.why}"}


def missing(run: Run) -> dict[str, dict[str, str]]:
    """By item or run: the setbacks that no retrospective covers."""
    if not run.started.teaches or not (run.settings.learning.retros or run.retro == "asked"):
        return {}
    covered = {key for retro in run.retros for key in retro.covers}
    setbacks = {scope.id: scope.setbacks | parked(scope) for scope in run.scopes}
    left = {id: {key: text for key, text in own.items() if key not in covered} for id, own in setbacks.items()}
    return {id: own for id, own in left.items() if own}


def owed(run: Run) -> bool:
    return run.retro == "asked" or (run.started.ends_stretch and not run.retros) or bool(missing(run))


def job(run: Run, now: float) -> Job | None:
    return Job("retro", run.id, STEWARD, run.results[STEWARD]) if owed(run) and not hindrance(run, now) else None


def hindrance(run: Run, now: float) -> str | None:
    """Nobody waits for a retrospective or is asked to pay for one. It stays missing instead."""
    failures = run.failures.get(STEWARD, [])
    if why := rounds.no_more_attempts(run, STEWARD):
        return why
    if (failures and failures[-1].kind == "limit") or run.paused.get(roster.seat(run, STEWARD).agent, 0) > now:
        return "the steward's agent reached its usage limit"
    if run.retro == "asked":
        return None
    if run.retro == "held":
        return "the work was stopped"
    if budget.exhausted(run):
        return "the budget is used up"
    last = (each[-1] for scope in run.scopes for task, each in scope.failures.items() if each and task != STEWARD)
    return "an agent or the forge is not available" if any(one.kind in OUTAGES for one in last) else None
