"""The merge queue. Items land one at a time, and meanwhile each is retested on top of those that are ahead of it.

A retest is a guess at what the target will hold. It counts only if the item's turn brings the trees that it tested.
"""

from collections.abc import Sequence
from typing import NamedTuple

from remit.rules.facts import Assumption, Checked, Retested
from remit.rules.item.landing import Queued
from remit.rules.jobs import JobKind
from remit.rules.stages import Step, job
from remit.rules.state import Item, State

REACH_ON_MANY_MACHINES = 20
"""How many at the front of the line are tested at once. On one machine it is as many as can be checked at once."""


class MergeQueue(NamedTuple):
    steps: dict[str, Step]
    """For the items that cannot land yet."""
    ahead: dict[str, tuple[Item, ...]]
    """For each item that has a retest to do: those that are expected to land before it, in order."""


def arrange(state: State, active: list[Item], steps: dict[str, Step], *, one_machine: bool) -> MergeQueue:
    lines: dict[str, list[Item]] = {}
    for item in sorted((item for item in active if _is_in_line(item, steps[item.id])), key=_place):
        lines.setdefault(item.run.started.target, []).append(item)
    queue = MergeQueue({}, {})
    for line in lines.values():
        reach = line[0].run.settings.limits.checks if one_machine else REACH_ON_MANY_MACHINES
        expected: list[Item] = []
        for position, item in enumerate(line):
            is_within_reach = position < reach
            retest = _standing_retest(state, item, expected) if is_within_reach else None
            if steps[item.id].stage == "landing" and not item.intent:
                if is_within_reach and retest is None and _needs_a_retest(item, expected):
                    queue.ahead[item.id] = tuple(expected)
                    queue.steps[item.id] = _retesting(item, expected)
                elif position:
                    queue.steps[item.id] = Step("queued", why=f"lands after {line[0].id}")
            if retest is None or _clears_it(item, retest):
                expected.append(item)
    return queue


def _is_in_line(item: Item, step: Step) -> bool:
    """An item that is being checked on the new tip keeps its turn, or it could wait for ever."""
    is_being_checked = isinstance(item.landing, Queued) and all(job.kind.queue == "checks" for job in step.jobs)
    return bool(step.jobs) and (step.stage == "landing" or is_being_checked)


def _place(item: Item) -> tuple[bool, bool, bool, int]:
    """First come, first landed: an item that jumped the line would undo the retests of all behind it."""
    has_begun = JobKind.LAND.task in item.running or JobKind.PUBLISH.task in item.running
    return not item.intent, not has_begun, not isinstance(item.landing, Queued), item.last_judged


def _needs_a_retest(item: Item, expected: Sequence[Item]) -> bool:
    """One that is under way when the item's turn comes is nearer to its end than a new check would be."""
    if item.run.remote or JobKind.RETEST.task in item.failures:
        return False
    return bool(expected) or JobKind.RETEST.task in item.running


def _retesting(item: Item, expected: Sequence[Item]) -> Step:
    why = f"is tested on top of {expected[-1].id}, which lands first" if expected else "is tested on the new tip"
    return Step("checking", (job(item, JobKind.RETEST),), why)


def _last_retest(item: Item) -> Retested | None:
    """The item's last retest, if it was for the present work and terms."""
    retest = item.candidate.retest if item.candidate else None
    if retest and retest.head == item.head and retest.terms == item.check_terms:
        return retest.fact
    return None


def _standing_retest(state: State, item: Item, expected: Sequence[Item]) -> Retested | None:
    retest = _last_retest(item)
    return retest if retest and still_holds(state, retest.assumptions, expected) else None


def still_holds(state: State, assumptions: Sequence[Assumption], expected: Sequence[Item]) -> bool:
    """Whether the items ahead have done, and are still expected to do, what a retest assumed."""
    expected_ids = {item.id for item in expected}
    if not expected_ids <= {assumption.item for assumption in assumptions}:
        return False
    for assumption in assumptions:
        run = state.get(int(assumption.item.partition(".")[0]))
        if run is None:
            continue
        ahead = run.items[assumption.item]
        if assumption.tree is None:
            if ahead.landed:
                return False
            continue
        is_unchanged = ahead.change and (ahead.head == assumption.head or ahead.change.tree == assumption.tree)
        if not is_unchanged or not (ahead.landed or ahead.id in expected_ids):
            return False
    return True


def _clears_it(item: Item, retest: Retested) -> bool:
    """Whether the retest found no failure or flag beyond those that have been waived or accepted."""
    if retest.checked is None:
        return False
    settled = {check.name: check.named_failures for check in item.checks or () if check.status in ("fail", "flag")}
    objections = (check for check in retest.checked.results if check.status in ("fail", "flag"))
    return all(check.named_failures <= settled.get(check.name, frozenset()) for check in objections)


def checks_of(item: Item, base_tree: str, tree: str) -> Checked | None:
    """What a retest has already found for the item's change between exactly these trees."""
    retest = _last_retest(item)
    if retest and (retest.base_tree, retest.tree) == (base_tree, tree):
        return retest.checked
    return None
