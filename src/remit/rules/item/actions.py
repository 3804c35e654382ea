"""What the owner may do now. The terminal, the board and MCP offer exactly these, and `app` accepts no other."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from remit.rules import outcome, pulls
from remit.rules.gaps import gaps
from remit.rules.item.landing import Obstructed
from remit.rules.run_steps import plan_step
from remit.rules.schedule import next_jobs, retro_of, step_of
from remit.rules.stages import DONE, Step
from remit.rules.state import Item, Run, family, run_of
from remit.rules.steps import unlanded_ancestors

Verb = Literal["answer", "resume", "retry", "take", "return", "waive", "tell", "edit", "stop", "undo", "follow-up"]
StepOf = Callable[[Item], Step]
"""Gives an item's own step. A caller that asks about many items passes a schedule's, which has them at hand."""
_FOR_ALL_ITEMS_AT_ONCE: tuple[Verb, ...] = ("retry", "stop")


@dataclass(frozen=True)
class Action:
    verb: Verb
    scope: str
    """The id of the item or run that it acts on."""
    about: str = ""
    """The question to answer, or the gap to waive."""

    @property
    def command(self) -> str:
        match self.verb:
            case "answer":
                return f"remit answer {self.about} CHOICE"
            case "waive":
                return f'remit waive {self.scope} {self.about} --why "..."'
            case "tell":
                return f'remit tell {self.scope} "..."'
            case "resume":
                return "remit resume"
            case "follow-up":
                return f"remit run --follow-up {self.scope}"
        return f"remit {self.verb} {self.scope}"


def allowed(scope: Run | Item, step_of: StepOf = step_of) -> list[Action]:
    if isinstance(scope, Run):
        return _for_a_run(scope, step_of)
    return _through_its_items(scope, step_of) if scope.parts else _for_an_item(scope, step_of(scope))


def _for_an_item(item: Item, step: Step) -> list[Action]:
    actions = [Action(verb, item.id) for verb in _verbs(item, step)]
    if item.intent:
        return actions
    waivers = [Action("waive", item.id, gap.id) for gap in gaps(item) if gap.waivable]
    return [*_answers(item), *actions, *waivers]


def _verbs(item: Item, step: Step) -> list[Verb]:
    """What the owner may do with the item as a whole."""
    if item.intent:
        return ["retry" if step.stage == "parked" else "resume"]
    return _once_landed(item, step) if item.landed else _on_its_way(item, step)


def _on_its_way(item: Item, step: Step) -> list[Verb]:
    if step.stage in DONE:
        return []
    verbs: list[Verb] = []
    is_parked_by_itself = step.stage == "parked" and not unlanded_ancestors(item)
    if is_parked_by_itself and isinstance(item.landing, Obstructed) and not gaps(item):
        verbs.append("resume")
    if is_parked_by_itself or item.is_stopped:
        verbs.append("retry")
    if item.run.lands and not pulls.is_merged(item):
        verbs += ["take", "return"] if item.taken else ["take", "tell", "edit"]
    if not item.is_stopped:
        verbs.append("stop")
    return verbs


def _once_landed(item: Item, step: Step) -> list[Verb]:
    verbs: list[Verb] = []
    if item.run.is_own_work and item.has_own_commit and not item.undone_by and not undo_under_way(item):
        verbs.append("undo")
    if item.run.is_own_work and not item.undone_by:
        verbs.append("tell")
    if outcome.unstarted_follow_ups(item):
        verbs.append("follow-up")
    if step.jobs:
        verbs.append("stop")
    return verbs


def undo_under_way(item: Item) -> Run | None:
    """The run that is undoing the item. One that has parked or was stopped does not count."""
    for undo in item.run.undos:
        if undo.undoes is not item:
            continue
        if any(step_of(revert).stage not in ("landed", "parked", "stopped") for revert in undo.leaves):
            return undo
    return None


def _for_a_run(run: Run, step_of: StepOf) -> list[Action]:
    """An answer about the whole run can stop it, so none is taken at the moment that one of its items lands."""
    step = plan_step(run)
    is_landing = any(item.intent for item in run.leaves)
    actions = [] if is_landing else _answers(run)
    if step and step.stage in ("parked", "stopped"):
        actions.append(Action("retry", run.id))
    actions += _through_its_items(run, step_of)
    if run.is_own_work and not is_landing:
        actions.append(Action("tell", run.id))
    stop = Action("stop", run.id)
    is_planning = step is not None and step.stage not in (*DONE, "stopped")
    if stop not in actions and (is_planning or has_retrospective_to_do(run)):
        actions.append(stop)
    return actions


def _through_its_items(whole: Run | Item, step_of: StepOf) -> list[Action]:
    """A run or a split item is retried and stopped as a whole, except for items that the owner has taken."""
    items = [member for member in family(whole) if isinstance(member, Item) and not (member.parts or member.taken)]
    verbs: set[Verb] = set()
    for item in items:
        verbs.update(_verbs(item, step_of(item)))
    return [Action(verb, whole.id) for verb in _FOR_ALL_ITEMS_AT_ONCE if verb in verbs]


def has_retrospective_to_do(run: Run) -> bool:
    return retro_of(run) in next_jobs({run.number: run}, math.inf).steps


def _answers(scope: Run | Item) -> list[Action]:
    return [Action("answer", scope.id, inquiry.id) for inquiry in scope.for_owner]


def ways_out(scope: Run | Item, step: Step, step_of: StepOf = step_of) -> list[Action]:
    """The allowed actions that would get the scope moving again, best first. They may act on an item before it."""
    if step.stage in DONE or not step.at_rest:
        return []
    if isinstance(scope, Item) and not scope.hold and (ahead := unlanded_ancestors(scope)):
        ways = []
        for ancestor in ahead:
            ways += ways_out(ancestor, step_of(ancestor), step_of)
        return ways
    actions = allowed(scope, step_of)
    if step.stage == "waiting":
        only: Verb = "return" if isinstance(scope, Item) and scope.taken else "answer"
        return [action for action in actions if action.verb == only] or _answers(run_of(scope))
    if Action("resume", scope.id) in actions:
        return [Action("resume", scope.id)]
    unparking = [Action("retry", scope.id)]
    if isinstance(scope, Item) and scope.run.lands:
        unparking += _besides_a_retry(scope)
    return [action for action in actions if action in unparking]


def _besides_a_retry(item: Item) -> list[Action]:
    """What else could move a parked item on, if it is allowed."""
    actions = [Action("take", item.id)] if item.change else []
    if not (item.builds.owed or item.hold):
        actions += [Action("waive", item.id, gap.id) for gap in gaps(item) if not gap.awaited]
    return actions
