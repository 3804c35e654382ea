"""What should run now, across all unfinished runs."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from remit.rules import budget, letters, retro, roster, rounds, territory
from remit.rules.facts import AnyFact, Started
from remit.rules.state import Item, Run, State, run_of
from remit.rules.steps import SEATED, Job, JobKind, Step, plan_step, step

_HOLDS_NO_PATHS = ("waiting", "watching", "landed")


@dataclass(frozen=True)
class Schedule:
    steps: dict[str, Step]
    """By the id of each item, of each run that has no items, and for a run's chores beside its work."""
    wake: float | None
    """When to look again even if no fact arrives."""

    @cached_property
    def ranked(self) -> dict[str, tuple[Job, int]]:
        """Each job with its item's rank, by the job's id."""
        return {job.id: (job, rank) for rank, step in enumerate(self.steps.values()) for job in step.jobs}

    @property
    def jobs(self) -> list[Job]:
        return [job for job, _ in self.ranked.values()]

    def settled(self, run: Run) -> bool:
        """Its work is at rest, which no retrospective changes."""
        return all(self.steps[scope.id].at_rest for scope in reversed(run.scopes) if scope.id in self.steps)

    def at_rest(self, run: Run) -> bool:
        return retro_of(run) not in self.steps and _posts_of(run) not in self.steps and self.settled(run)

    def only_watches(self, run: Run) -> bool:
        return bool(run.started.remote) and {job.kind for job in self.jobs if job.run == run.number} == {"watch"}

    def over(self, run: Run) -> bool:
        """At rest, with no question open and no landing that `resume` could try again."""
        return self.at_rest(run) and _work_is_over(run, self.steps)

    def finished(self, run: Run) -> bool:
        return self.over(run) and not retro.owed(run)


def retro_of(run: Run) -> str:
    return f"{run.id}/retro"


def _posts_of(run: Run) -> str:
    return f"{run.id}/posts"


def _work_is_over(run: Run, steps: dict[str, Step]) -> bool:
    own = (steps[scope.id] for scope in reversed(run.scopes) if scope.id in steps)
    open_ends = (item.obstruction or (item.landed and item.for_owner) for item in run.items.values())
    return all(its.at_rest and its.stage != "waiting" for its in own) and not any(open_ends)


def _posts(run: Run, steps: dict[str, Step]) -> tuple[Job, ...]:
    """What a pull request shows is kept current beside whatever else its item does."""
    return tuple(
        Job("post", item.id, "post", item.results["post"])
        for item in run.items.values()
        if item.pull
        and item.pull.posted != letters.of(item, steps[item.id]).digest
        and not rounds.no_more_attempts(item, "post")
    )


def outdate(known: dict[str, Step], run: Run, fact: AnyFact) -> None:
    """Forget the steps that a fact may have changed."""
    item = getattr(fact, "item", None)
    concerns_all = item is None or run.started.unruled or (budget.is_limited(run) and not isinstance(fact, Started))
    for id in run.items if concerns_all else [item, *(one.id for one in run.items.values() if one.after)]:
        known.pop(id or "", None)


def next_jobs(
    state: State, now: float, dormant: Collection[int] = (), known: dict[str, Step] | None = None
) -> Schedule:
    """A dormant run was interrupted. It gets no jobs and holds up no other until the owner resumes it.

    `known` keeps the items' steps from one call to the next, for a caller that tells `outdate` of every fact.
    """
    runs = [state[number] for number in sorted(state)]
    items = [item for run in runs for item in run.items.values()]
    steps = {run.id: planning for run in runs if (planning := plan_step(run))}
    known = {} if known is None else known
    known |= {item.id: step(item) for item in items if item.id not in known}
    steps |= {item.id: known[item.id] for item in items}
    for run in runs:
        if posts := _posts(run, steps):
            steps[_posts_of(run)] = Step("queued") if run.number in dormant else Step("watching", posts)
    resting = (scope.id for run in runs if run.number in dormant for scope in run.scopes if scope.id in steps)
    steps |= {id: Step("queued", why="was interrupted") for id in resting if steps[id].jobs}

    active = [item for item in items if steps[item.id].jobs and steps[item.id].stage not in _HOLDS_NO_PATHS]
    for neighbours in _sharing_paths(active):
        steps |= territory.one_writer_per_path(neighbours, steps)
        steps |= territory.drifters_wait([item for item in neighbours if steps[item.id].jobs], steps)
    steps |= _one_landing_at_a_time(active, steps)

    wake = None
    for scope in (scope for run in runs if run.paused for scope in run.scopes if scope.id in steps):
        steps[scope.id], until = _without_paused_agents(scope, steps[scope.id], now)
        wake = min(filter(None, (wake, until)), default=None)
    for run in runs:
        steps |= _within_limits(run, runs, steps)
        if (run.retro == "asked" or _work_is_over(run, steps)) and (job := retro.job(run, now)):
            steps[retro_of(run)] = Step("queued") if run.number in dormant else Step("reviewing", (job,))
    return Schedule(steps, wake)


def _sharing_paths(active: list[Item]) -> Iterable[list[Item]]:
    """The runs of a proof each have a branch of their own, and must not meet."""
    groups: dict[str, list[Item]] = {}
    for item in (item for item in active if not item.run.started.unruled):
        groups.setdefault(item.run.id if item.run.started.proof else "", []).append(item)
    return groups.values()


def _within_limits(run: Run, runs: list[Run], steps: dict[str, Step]) -> dict[str, Step]:
    held: dict[str, Step] = {}

    def allow(kinds: tuple[JobKind, ...], most: int, why: str) -> None:
        """Jobs under way come first, then the highest-ranked."""
        jobs = [(one, job) for one in run.scopes if one.id in steps for job in held.get(one.id, steps[one.id]).jobs]
        jobs = sorted(
            (pair for pair in jobs if pair[1].kind in kinds), key=lambda pair: pair[1].task not in pair[0].running
        )
        for scope, job in (pair for pair in jobs[most:] if pair[1].task not in pair[0].running):
            its = held.get(scope.id, steps[scope.id])
            rest = tuple(other for other in its.jobs if other != job)
            held[scope.id] = Step(its.stage if rest else "queued", rest, why)

    # O6: each seat under way has a share of the budget set aside.
    if (left := budget.left(run)) is not None and (share := budget.share(run)):
        allow(SEATED, max(1, math.ceil(left / share)), "waits to see what is left of the budget")
    # The engine's queues have one size, which may be another run's larger one.
    limits = run.settings.limits
    if any(other.settings.limits.seats > limits.seats for other in runs):
        allow(SEATED, limits.seats, "waits for a seat")
    if any(other.settings.limits.checks > limits.checks for other in runs):
        allow(("baseline", "check", "probe"), limits.checks, "waits for its turn to be checked")
    return held


def _one_landing_at_a_time(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """The merge queue. A candidate that is being tested on the new tip keeps its turn, or it could wait for ever."""
    moving = [item for item in active if steps[item.id].jobs]
    line = [item for item in moving if steps[item.id].stage == "landing" or _retesting(item, steps[item.id])]
    line.sort(key=lambda item: (not (item.intent or "land" in item.running), not item.in_queue))
    first: dict[str, Item] = {}
    held = {}
    for item in line:
        ahead = first.setdefault(item.run.started.target, item)
        if ahead is not item and steps[item.id].stage == "landing":
            held[item.id] = Step("queued", why=f"lands after {ahead.id}")
    return held


def _retesting(item: Item, its: Step) -> bool:
    return item.in_queue and all(job.kind in ("check", "probe") for job in its.jobs)


def _without_paused_agents(scope: Run | Item, its: Step, now: float) -> tuple[Step, float | None]:
    paused = {agent: until for agent, until in run_of(scope).paused.items() if until > now}
    if not paused:
        return its, None
    agents = {job: roster.seat(scope, job.role).agent for job in its.jobs if job.kind in SEATED}
    held = {job: agent for job, agent in agents.items() if agent in paused}
    if not held:
        return its, None
    agent = min(held.values(), key=paused.__getitem__)
    free = tuple(job for job in its.jobs if job not in held)
    return Step(its.stage, free, f"{agent} has reached its usage limit"), paused[agent]
