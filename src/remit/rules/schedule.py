"""What should run now, across all unfinished runs."""

from dataclasses import dataclass

from remit.rules import paths, roster
from remit.rules.state import Item, Run, State, run_of
from remit.rules.steps import SEATED, Job, Step, plan_step, step


@dataclass(frozen=True)
class Schedule:
    steps: dict[str, Step]
    """By the id of each item, and of each run that has no items."""
    wake: float | None
    """When to look again even if no fact arrives."""

    @property
    def jobs(self) -> list[Job]:
        return list({job.id: job for step in self.steps.values() for job in step.jobs}.values())

    def at_rest(self, run: Run) -> bool:
        return all(self.steps[scope.id].at_rest for scope in run.scopes if scope.id in self.steps)

    def finished(self, run: Run) -> bool:
        """At rest, with no question open and no landing that `resume` could try again."""
        stages = {self.steps[scope.id].stage for scope in run.scopes if scope.id in self.steps}
        return stages <= {"landed", "parked", "stopped", "reviewed"} and not any(
            item.obstruction for item in run.items.values()
        )


def next_jobs(state: State, now: float) -> Schedule:
    runs = [state[number] for number in sorted(state)]
    items = [item for run in runs for item in run.items.values()]
    steps = {run.id: planning for run in runs if (planning := plan_step(run))}
    steps |= {item.id: step(item) for item in items}

    active = [item for item in items if steps[item.id].jobs and steps[item.id].stage != "waiting"]
    steps |= _one_writer_per_path(active, steps)
    steps |= _one_landing_at_a_time(active, steps)

    wake = None
    for scope in (scope for run in runs for scope in run.scopes if scope.id in steps):
        steps[scope.id], until = _without_paused_agents(scope, steps[scope.id], now)
        wake = min(filter(None, (wake, until)), default=None)
    return Schedule(steps, wake)


def _territory(item: Item) -> tuple[str, ...]:
    return item.plan.paths or (".",)


def _one_writer_per_path(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """T2: an item starts building only once it can take all its paths."""
    holders = [item for item in active if item.holding_since is not None]
    held = {}
    for item in active:
        if item.holding_since is None and steps[item.id].stage == "building":
            rival = next((other for other in holders if paths.overlap(_territory(item), _territory(other))), None)
            if rival:
                held[item.id] = Step("queued", why=f"{rival.id} holds some of its paths")
            else:
                holders.append(item)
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
    agents = {job: roster.seat(scope, job.task).agent for job in its.jobs if job.kind in SEATED}
    held = {job: agent for job, agent in agents.items() if agent in paused}
    if not held:
        return its, None
    agent = min(held.values(), key=paused.__getitem__)
    free = tuple(job for job in its.jobs if job not in held)
    return Step(its.stage, free, f"{agent} has reached its usage limit"), paused[agent]
