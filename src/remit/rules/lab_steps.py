"""X1 to X3: the life of an item in a stress test, a trial or a calibration of examples."""

from remit.rules import rounds
from remit.rules.jobs import JobKind
from remit.rules.modes import Contest, WithoutCharter
from remit.rules.stages import Step, do, held, waiting
from remit.rules.state import Item
from remit.rules.steps import step


def in_a_contest(item: Item, mode: Contest) -> Step:
    """The item's step under the charter, with a limit on how many seats it gets."""
    wanted = step(item)
    seats = sorted((job for job in wanted.jobs if job.kind.is_seat), key=lambda job: job.task not in item.running)
    beyond = seats[max(0, mode.most_seats - len(item.seats)) :]
    if not beyond:
        return wanted
    jobs = tuple(job for job in wanted.jobs if job not in beyond)
    return Step(wanted.stage, jobs) if jobs else Step("parked", why="it has had all its seats")


def in_an_example_trial(item: Item) -> Step:
    if hold := held(item):
        return hold
    if not item.rethinks.count:
        return do(item, "planning", JobKind.WRITE_EXAMPLES, "lead")
    return do(item, "checking", JobKind.RUN_EXAMPLES) if item.checks is None else Step("reviewed")


def without_charter(item: Item, mode: WithoutCharter) -> Step:
    if hold := held(item):
        return hold
    if len(item.builds.replies) >= mode.turns:
        unscored = mode.score and item.change and item.checks is None
        return do(item, "checking", JobKind.SCORE) if unscored else Step("reviewed")
    if mode.shared and _can_act(item):
        first = min(filter(_can_act, item.run.leaves), key=lambda leaf: len(leaf.builds.replies))
        if first.id != item.id:
            return waiting(item.run) or Step("queued", why=f"it is the turn of {first.id}")
    return waiting(item) or do(item, "building", JobKind.ACT, "builder")


def _can_act(item: Item) -> bool:
    return not (item.hold or rounds.no_more_attempts(item, "builder"))
