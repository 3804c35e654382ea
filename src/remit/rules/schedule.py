"""What should run now, across all unfinished runs. A running job that this no longer lists is ended."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from remit.rules import budget, lab_steps, merge_queue, modes, pull_texts, retro, roster, rounds, territory
from remit.rules.facts import AnyFact, Rethought, Started
from remit.rules.item.landing import Obstructed
from remit.rules.jobs import Job, JobKind, Queue
from remit.rules.run_steps import plan_step
from remit.rules.stages import Step, job
from remit.rules.state import Item, Run, State, run_of
from remit.rules.steps import step
from remit.rules.values import STEWARD

_HOLDS_NO_PATHS = ("waiting", "watching", "landed")
_WAITS_FOR_A_SEAT = "waits for a seat"
_WAITS_TO_BE_CHECKED = "waits for its turn to be checked"


@dataclass(frozen=True)
class Schedule:
    steps: dict[str, Step]
    """The step of each item and of each run without items, by id. A run's chores have ids such as `7/retro`."""
    wake: float | None
    """When to look again even if no fact arrives."""
    ahead: dict[str, tuple[Item, ...]]
    """For each item with a retest to do: those that are expected to land before it."""
    own_steps: dict[str, Step]
    """The steps before any was held up by another item, a limit or a pause."""

    def step_of(self, item: Item) -> Step:
        """What `step_of` gives, without working it out again."""
        return self.own_steps[item.id]

    @cached_property
    def ranked(self) -> dict[str, tuple[Job, int]]:
        """Each job with its item's rank, by the job's id."""
        return {job.id: (job, rank) for rank, step in enumerate(self.steps.values()) for job in step.jobs}

    @property
    def jobs(self) -> list[Job]:
        return [job for job, _ in self.ranked.values()]

    def wants(self, job: Job) -> bool:
        """Whether the job is still listed, for the same candidate and terms."""
        return job.id in self.ranked and self.ranked[job.id][0].terms == job.terms

    def settled(self, run: Run) -> bool:
        """Whether the run's own work is at rest, whatever its retrospective does."""
        return all(self.steps[scope.id].at_rest for scope in reversed(run.scopes) if scope.id in self.steps)

    def at_rest(self, run: Run) -> bool:
        return retro_of(run) not in self.steps and _posts_of(run) not in self.steps and self.settled(run)

    def is_done_with(self, item: Item) -> bool:
        """Whether no command can make Remit work on it again."""
        if item.parts:
            return all(self.is_done_with(item.run.items[part]) for part in item.parts)
        step = self.steps[item.id]
        return step.at_rest and (bool(item.landed) or step.stage == "reviewed")

    def only_watches(self, run: Run) -> bool:
        return bool(run.remote) and {job.kind.only_looks for job in self.jobs if job.run == run.number} == {True}

    def looks(self, run: Run) -> tuple[Job, ...]:
        """The jobs that look at pull requests whose items wait for the owner. The run is at rest even so."""
        return self.steps[_looks_of(run)].jobs if _looks_of(run) in self.steps else ()

    def over(self, run: Run) -> bool:
        """Whether the run is at rest, with no question open and no landing that `resume` could try again."""
        return self.at_rest(run) and _work_is_over(run, self.steps)

    def finished(self, run: Run) -> bool:
        return self.over(run) and not retro.owed(run) and not self.looks(run)


def step_of(item: Item) -> Step:
    """The item's step under its run's mode, as if no other item wanted its paths, seats or turn to land."""
    match item.run.mode:
        case modes.WithoutCharter() as mode:
            return lab_steps.without_charter(item, mode)
        case modes.ExampleTrial():
            return lab_steps.in_an_example_trial(item)
        case modes.Contest() as mode:
            return lab_steps.in_a_contest(item, mode)
    return step(item)


def retro_of(run: Run) -> str:
    return f"{run.id}/retro"


def _posts_of(run: Run) -> str:
    return f"{run.id}/posts"


def _looks_of(run: Run) -> str:
    return f"{run.id}/looks"


def _work_is_over(run: Run, steps: dict[str, Step]) -> bool:
    own = (steps[scope.id] for scope in reversed(run.scopes) if scope.id in steps)
    if any(not step.at_rest or step.stage == "waiting" for step in own):
        return False
    return not any(_has_loose_end(item) for item in run.items.values())


def _has_loose_end(item: Item) -> bool:
    return isinstance(item.landing, Obstructed) or bool(item.landed and item.for_owner)


def _posts(run: Run, steps: dict[str, Step]) -> Iterator[Job]:
    """What a pull request shows is kept current beside whatever else its item does."""
    for item in run.items.values():
        is_outdated = item.pull and item.pull.posted != pull_texts.of(item, steps[item.id]).digest
        if is_outdated and not rounds.no_more_attempts(item, "post"):
            yield job(item, JobKind.POST)


def _dequeues(run: Run, steps: dict[str, Step]) -> Iterator[Job]:
    """Only what Remit would merge now may stay in a merge queue."""
    for item in run.items.values():
        is_queued = item.pull and item.pull.queued_head
        if is_queued and steps[item.id].stage != "watching" and not rounds.no_more_attempts(item, "dequeue"):
            yield job(item, JobKind.DEQUEUE)


def _looks(run: Run, steps: dict[str, Step]) -> Iterator[Job]:
    """A person may merge, close or push to a pull request while its item waits for the owner."""
    for item in run.items.values():
        is_open = item.pull and not (item.pull.merged or item.pull.closed)
        if is_open and steps[item.id].at_rest and steps[item.id].stage in ("parked", "waiting", "stopped"):
            yield job(item, JobKind.NOTICE)


def outdate(known: dict[str, Step], run: Run, fact: AnyFact) -> None:
    """Forget the steps that a fact may have changed."""
    item_id = getattr(fact, "item", None)
    # A split adds items, and with them to the default budget.
    affects_budget = isinstance(fact, Rethought) or (bool(budget.exhausted(run)) and not isinstance(fact, Started))
    if item_id is None or affects_budget or isinstance(run.mode, modes.WithoutCharter):
        outdated = list(run.items)
    else:
        outdated = [item_id, *(item.id for item in run.items.values() if item.after)]
    for id in outdated:
        known.pop(id, None)


def next_jobs(
    state: State,
    now: float,
    dormant: Collection[int] = (),
    known: dict[str, Step] | None = None,
    *,
    one_machine: bool = True,
) -> Schedule:
    """A dormant run was interrupted. It gets no jobs and holds up no other until the owner resumes it.

    `known` keeps the items' steps from one call to the next, for a caller that tells `outdate` of every fact.
    """
    runs = [state[number] for number in sorted(state)]
    items = [item for run in runs for item in run.items.values()]
    own_steps = _own_steps(runs, items, {} if known is None else known)
    steps = dict(own_steps)
    for run in runs:
        if run.remote:
            steps |= _forge_chores(run, steps, is_dormant=run.number in dormant)
        if run.number in dormant:
            steps |= _interrupted(run, steps)

    active = [item for item in items if steps[item.id].jobs and steps[item.id].stage not in _HOLDS_NO_PATHS]
    for neighbours in _sharing_paths(active):
        steps |= territory.one_writer_per_path(neighbours, steps)
        steps |= territory.hold_back_strayed_work([item for item in neighbours if steps[item.id].jobs], steps)
    queue = merge_queue.arrange(state, active, steps, one_machine=one_machine)
    steps |= queue.steps

    pause_ends = []
    for scope in _scopes_with_steps([run for run in runs if run.paused], steps):
        steps[scope.id], until = _without_paused_agents(scope, steps[scope.id], now)
        if until:
            pause_ends.append(until)
    most_seats = max((run.settings.limits.seats for run in runs), default=0)
    most_checks = max((run.settings.limits.checks for run in runs), default=0)
    for run in runs:
        steps |= _within_limits(run, steps, most_seats, most_checks)
        steps |= _retrospective(run, steps, now, is_dormant=run.number in dormant)
    if one_machine:
        steps |= _sharing_the_machine(runs, steps)
    return Schedule(steps, min(pause_ends, default=None), queue.ahead, own_steps)


def _own_steps(runs: list[Run], items: list[Item], known: dict[str, Step]) -> dict[str, Step]:
    """What each run and item would do if it were alone."""
    steps = {}
    for run in runs:
        if planning := plan_step(run):
            steps[run.id] = planning
    for item in items:
        if item.id not in known:
            known[item.id] = step_of(item)
        steps[item.id] = known[item.id]
    return steps


def _scopes_with_steps(runs: list[Run], steps: dict[str, Step]) -> list[Run | Item]:
    return [scope for run in runs for scope in run.scopes if scope.id in steps]


def _forge_chores(run: Run, steps: dict[str, Step], *, is_dormant: bool) -> dict[str, Step]:
    chores = {}
    if posts := (*_dequeues(run, steps), *_posts(run, steps)):
        chores[_posts_of(run)] = Step("queued") if is_dormant else Step("watching", posts)
    if looks := tuple(_looks(run, steps)):
        chores[_looks_of(run)] = Step("watching", looks)
    return chores


def _interrupted(run: Run, steps: dict[str, Step]) -> dict[str, Step]:
    scopes = _scopes_with_steps([run], steps)
    return {scope.id: Step("queued", why="was interrupted") for scope in scopes if steps[scope.id].jobs}


def _retrospective(run: Run, steps: dict[str, Step], now: float, *, is_dormant: bool) -> dict[str, Step]:
    is_time = run.retro == "asked" or STEWARD in run.running or _work_is_over(run, steps)
    steward = retro.job(run, now) if is_time else None
    if steward is None:
        return {}
    return {retro_of(run): Step("queued") if is_dormant else Step("reviewing", (steward,))}


def _sharing_paths(active: list[Item]) -> Iterable[list[Item]]:
    """The groups of items that compete for paths. Each run of a proof has its own branch, and so its own group."""
    groups: dict[str, list[Item]] = {}
    for item in active:
        if not isinstance(item.run.mode, modes.WithoutCharter):
            groups.setdefault(item.run.id if item.run.is_proof else "", []).append(item)
    return groups.values()


def _within_limits(run: Run, steps: dict[str, Step], most_seats: int, most_checks: int) -> dict[str, Step]:
    held: dict[str, Step] = {}
    # O6: each seat under way has a share of the budget set aside.
    left = budget.left(run)
    if left is not None and (share := budget.share(run)):
        affordable = max(1, math.ceil(left / share))
        held |= _at_most(affordable, "seats", [run], steps, "waits to see what is left of the budget")
    # The engine's queues have one size, which may be another run's larger one.
    limits = run.settings.limits
    if limits.seats < most_seats:
        held |= _at_most(limits.seats, "seats", [run], steps | held, _WAITS_FOR_A_SEAT)
    if limits.checks < most_checks:
        held |= _at_most(limits.checks, "checks", [run], steps | held, _WAITS_TO_BE_CHECKED)
    return held


def _sharing_the_machine(runs: list[Run], steps: dict[str, Step]) -> dict[str, Step]:
    """Runs that work at the same time share the seats and checks of the first, whichever processes serve them."""
    numbers = {job.run for step in steps.values() for job in step.jobs if job.kind.queue != "forge"}
    working = [run for run in runs if run.number in numbers]
    if len(working) < 2:
        return {}
    limits = working[0].settings.limits
    held = _at_most(limits.seats, "seats", working, steps, _WAITS_FOR_A_SEAT)
    return held | _at_most(limits.checks, "checks", working, steps | held, _WAITS_TO_BE_CHECKED)


def _at_most(most: int, queue: Queue, runs: list[Run], steps: dict[str, Step], why: str) -> dict[str, Step]:
    """The steps that must do without a job. Jobs under way come first and are never held, then the highest-ranked."""
    scopes = _scopes_with_steps(runs, steps)
    jobs = [(scope, job) for scope in scopes for job in steps[scope.id].jobs if job.kind.queue == queue]
    unstarted = [job for scope, job in jobs if job.task not in scope.running]
    if len(runs) > 1:
        unstarted.sort(key=lambda job: job.priority)
    room = max(0, most - (len(jobs) - len(unstarted)))
    held: dict[str, Step] = {}
    for waiting in unstarted[room:]:
        before = held.get(waiting.scope, steps[waiting.scope])
        rest = tuple(job for job in before.jobs if job.id != waiting.id)
        held[waiting.scope] = Step(before.stage if rest else "queued", rest, why)
    return held


def _without_paused_agents(scope: Run | Item, step: Step, now: float) -> tuple[Step, float | None]:
    paused = {agent: until for agent, until in run_of(scope).paused.items() if until > now}
    if not paused:
        return step, None
    unstarted = [job for job in step.jobs if job.kind.is_seat and job.task not in scope.running]
    agents = {job: roster.seat(scope, job.role).agent for job in unstarted}
    held = {job: agent for job, agent in agents.items() if agent in paused}
    if not held:
        return step, None
    agent = min(held.values(), key=paused.__getitem__)
    free = tuple(job for job in step.jobs if job not in held)
    return Step(step.stage, free, f"{agent} has reached its usage limit"), paused[agent]
