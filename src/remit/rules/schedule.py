"""What should run now, across all unfinished runs."""

from collections.abc import Collection
from dataclasses import dataclass

from remit.rules import budget, paths, roster
from remit.rules.state import Item, Run, State, run_of
from remit.rules.steps import DONE, SEATED, Job, Step, plan_step, step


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
        return stages <= {*DONE, "parked", "stopped"} and not any(item.obstruction for item in run.items.values())


def next_jobs(state: State, now: float, dormant: Collection[int] = ()) -> Schedule:
    """A dormant run was interrupted. It gets no jobs and holds up no other until the owner resumes it."""
    runs = [state[number] for number in sorted(state)]
    items = [item for run in runs for item in run.items.values()]
    steps = {run.id: planning for run in runs if (planning := plan_step(run))}
    steps |= {item.id: step(item) for item in items}
    resting = (scope.id for run in runs if run.number in dormant for scope in run.scopes if scope.id in steps)
    steps |= {id: Step("queued", why="was interrupted") for id in resting if steps[id].jobs}

    active = [item for item in items if steps[item.id].jobs and steps[item.id].stage != "waiting"]
    steps |= _one_writer_per_path(active, steps)
    steps |= _drifters_wait(active, steps)
    steps |= _one_landing_at_a_time(active, steps)

    wake = None
    for scope in (scope for run in runs for scope in run.scopes if scope.id in steps):
        steps[scope.id], until = _without_paused_agents(scope, steps[scope.id], now)
        wake = min(filter(None, (wake, until)), default=None)
    for run in runs:
        steps |= _within_budget(run, steps)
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


def _drifters_wait(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """T2: work that strayed onto another's paths waits for it. Nobody waits for one that waits, so none deadlock."""
    holders = sorted((item for item in active if item.holding_since), key=lambda item: -(item.holding_since or 0))
    held: dict[str, Step] = {}
    for item in holders:
        if (
            item.change
            and not item.intent
            and not item.running
            and steps[item.id].stage not in ("building", "planning")
        ):
            drift = [path for path in item.change.files if not paths.covers(_territory(item), path)]
            others = (other for other in holders if other is not item and other.id not in held)
            if rival := next((o for o in others if any(paths.covers(_territory(o), path) for path in drift)), None):
                held[item.id] = Step("queued", why=f"it changes paths that {rival.id} holds")
    return held


def _within_budget(run: Run, steps: dict[str, Step]) -> dict[str, Step]:
    """O6: each seat under way has a share set aside, and what is left goes to the highest-ranked items."""
    left, share = budget.left(run), budget.share(run)
    if left is None or not share:
        return {}
    scopes = [scope for scope in run.scopes if scope.id in steps]
    seats = [(scope, job) for scope in scopes for job in steps[scope.id].jobs if job.kind in SEATED]
    seats.sort(key=lambda seat: seat[1].task not in seat[0].running)
    held: dict[str, Step] = {}
    for place, (scope, job) in enumerate(seats):
        if place and place * share >= left and job.task not in scope.running:
            its = held.get(scope.id, steps[scope.id])
            rest = tuple(other for other in its.jobs if other != job)
            held[scope.id] = Step(its.stage if rest else "queued", rest, "waits to see what is left of the budget")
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
