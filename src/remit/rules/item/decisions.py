"""Turns an action of the owner's into facts, or into the reason why it is refused, and says what happens next."""

from remit.rules import facts, pulls, replanning, retro
from remit.rules.fold.owner import STOPPED
from remit.rules.gaps import gaps
from remit.rules.item.actions import Action, allowed, has_retrospective_to_do, undo_under_way, ways_out
from remit.rules.jobs import JobKind
from remit.rules.run_steps import plan_step
from remit.rules.schedule import Schedule, step_of
from remit.rules.stages import DONE, Step
from remit.rules.state import Item, Run, family, run_of
from remit.rules.steps import unlanded_ancestors
from remit.rules.words import listed

_WHAT_STARTS = {
    "checking": "The checks run next",
    "reviewing": "The gates review it next",
    "landing": "It goes on to land",
    "watching": "Its pull request is watched again",
    "planning": "The lead looks at it next",
}


def refusal(scope: Run | Item, action: Action) -> tuple[str, str] | None:
    """The cause and the fix, or None if the action is allowed."""
    if action in allowed(scope):
        return None
    if isinstance(scope, Item) and (reason := _refusal_by_an_item(scope, action)):
        return reason
    if action.verb == "answer":
        return f"{action.about} is no longer open.", "See the open questions with: remit status"
    member = _members(scope)[0]
    step = step_of(member) if isinstance(member, Item) else plan_step(member) or Step("planning")
    cause = f"There is nothing to {action.verb}: {member.id} is {step.stage}. {step.why}".strip()
    return cause, f"Try: {_advice(member, step)}"


def _refusal_by_an_item(item: Item, action: Action) -> tuple[str, str] | None:
    if item.intent:
        return f"{item.id} is in the middle of landing.", f"See how that ends with: {allowed(item)[0].command}"
    if action.verb == "undo":
        return _refusal_to_undo(item)
    if action.verb in ("answer", "retry"):
        return None
    if item.undone_by:
        return f"{item.id} has landed, and was undone by {item.undone_by}.", "Start a new run."
    if item.landed or (pulls.is_merged(item) and action.verb != "waive"):
        return f"It is too late: {item.id} has landed.", f"Start a new run, or take it back with: remit undo {item.id}"
    if item.is_dropped:
        return f"{item.id} was dropped from the plan.", f'To bring it back: remit tell {item.run.id} "..."'
    if item.parts:
        return f"{item.id} was split.", f"Name one of {', '.join(item.parts)}."
    if action.verb == "waive":
        return _refusal_to_waive(item, action.about)
    if action.verb == "stop":
        return None
    if not item.run.lands:
        return f"{item.id} is a review, and has no builder.", "Edit your branch, and review it again."
    if item.taken:
        return f"You have {item.id} yourself.", f"First: remit return {item.id}"
    return None


def _refusal_to_undo(item: Item) -> tuple[str, str]:
    if not item.landed:
        return f"{item.id} has not landed.", f"To give it up: remit stop {item.id}"
    if item.undone_by:
        return f"{item.id} was undone already, by {item.undone_by}.", f"To bring it back: remit undo {item.undone_by}"
    if undo := undo_under_way(item):
        return f"Run {undo.id} is already undoing {item.id}.", "See where it stands with: remit status"
    if not item.has_own_commit:
        return f"Remit made no commit for {item.id}.", "Revert your own with: git revert"
    return f"{item.id} is part of a proof.", "Revert it with: git revert"


def _refusal_to_waive(item: Item, gap: str) -> tuple[str, str]:
    lacking = {open_gap.id: open_gap.text for open_gap in gaps(item)}
    if gap in lacking:
        return f"{gap} cannot be waived now ({lacking[gap]}).", f"Go on with: {_advice(item, step_of(item))}"
    if item.checks is None:
        return (
            f"{item.id} has no gap {gap!r} now, since its checks have not ended.",
            "See how they end with: remit status",
        )
    if spelt_out := [id for id in lacking if id.partition(":")[2] == gap]:
        return f"{item.id} has no gap {gap!r}.", f"Did you mean {spelt_out[0]}?"
    return f"{item.id} has no gap {gap!r}.", f"It lacks {listed(lacking, 12) or 'nothing'}."


def _advice(scope: Run | Item, step: Step) -> str:
    otherwise = "remit status" if step.stage in DONE else "remit resume"
    return next((way.command for way in ways_out(scope, step)), otherwise)


def stepping_in(scope: Run | Item) -> list[facts.ItemFact]:
    """If the scope is parked, the fact that keeps this for the retrospective. Record it before any decision."""
    run = run_of(scope)
    why = retro.why_parked(scope)
    if why and run.is_own_work and retro.uncovered(run, scope.parking(why)):
        return [facts.WasParked(item=_item_id(scope), why=why)]
    return []


def retry(scope: Run | Item, note: str = "") -> list[facts.ItemFact]:
    decided: list[facts.ItemFact] = []
    for member in retriable(scope):
        decided += stepping_in(member)
        decided.append(facts.Retried(item=_item_id(member), note=note, owner=run_of(scope).owner))
    return decided


def retriable(scope: Run | Item) -> list[Run | Item]:
    """The scope itself, or those of its items that allow a retry."""
    return [member for member in _members(scope) if Action("retry", member.id) in allowed(member)]


def stop(scope: Run | Item, *, spare_parked: bool = False) -> list[facts.ItemFact]:
    """The facts that stop the scope. For a run, they stop its retrospective and each item but the taken ones."""
    run = run_of(scope)
    decided: list[facts.ItemFact] = []
    if scope is run and has_retrospective_to_do(run):
        decided.append(facts.Stopped(why="stopped the retrospective", owner=run.owner, retro=True))
        spare_parked = True
    for member in _members(scope):
        step = step_of(member) if isinstance(member, Item) else plan_step(member)
        is_taken = isinstance(member, Item) and member.taken and member is not scope
        if step is None or is_taken or Action("stop", member.id) not in allowed(member):
            continue
        if step.stage == "landed":
            decided.append(facts.Settled(item=member.id))
        elif step.stage != "stopped" and not (spare_parked and step.stage == "parked"):
            decided += [*stepping_in(member), facts.Stopped(item=_item_id(member), why=STOPPED, owner=run.owner)]
    return decided


def _members(scope: Run | Item) -> list[Run | Item]:
    """The items or parts that the scope consists of, or the scope itself if it has none."""
    ids = {member.id for member in family(scope)}
    return [item for item in run_of(scope).leaves if item.id in ids] or [scope]


def _item_id(scope: Run | Item) -> str | None:
    return scope.id if isinstance(scope, Item) else None


def what_follows(scope: Run | Item, schedule: Schedule) -> tuple[str, str]:
    """What will really happen now, for the reply to a decision. If that is nothing, also the command to go on with."""
    if replanning.is_due(run_of(scope)) and not schedule.steps[run_of(scope).id].at_rest:
        return f"The lead brings the plan in line.{_then_waits_for(scope)}", ""
    steps = schedule.steps
    members = [member for member in _members(scope) if member.id in steps]
    if not members:
        return f"Nothing is left of {scope.id}.", ""
    unfinished = [member for member in members if steps[member.id].stage not in DONE] or members
    moving = [member for member in unfinished if not steps[member.id].at_rest]
    member = moving[0] if moving else unfinished[0]
    step = steps[member.id]
    if len(members) > 1 and not step.at_rest:
        return "The work goes on.", ""
    if step.stage in DONE:
        return f"{member.id} is {step.stage}.", ""
    if step.at_rest:
        return f"Nothing starts yet: {member.id} is {step.stage} ({step.why}).{_lacks(member)}", _advice(member, step)
    if not step.jobs:
        return f"{member.id} waits its turn ({step.why}).", ""
    still_open = listed([inquiry.id for inquiry in member.for_owner])
    reminder = f" It still waits for your answer to {still_open}." if still_open else ""
    return f"{member.id}: {_what_starts(step)}.{reminder}", ""


def _then_waits_for(scope: Run | Item) -> str:
    if scope.for_owner:
        questions = listed([inquiry.id for inquiry in scope.for_owner])
        return f" Unless that settles it, {scope.id} then needs your answer to {questions}."
    ahead = [item.id for item in unlanded_ancestors(scope)] if isinstance(scope, Item) else []
    return f" {scope.id} still comes after {listed(ahead)}." if ahead else ""


def _lacks(scope: Run | Item) -> str:
    if isinstance(scope, Run):
        return ""
    lacking = [gap.id for gap in gaps(scope) if gap.waivable and not gap.awaited]
    return f" It lacks {listed(lacking)}." if lacking else ""


def _what_starts(step: Step) -> str:
    job = step.jobs[0]
    if job.kind is JobKind.ASK:
        return "Remit has a question for you first"
    if job.kind is JobKind.BUILD:
        return "The builder goes on from its files"
    if job.kind is JobKind.ADOPT_PLAN:
        return "The work goes on"
    if job.kind is JobKind.SHEPHERD or step.stage not in _WHAT_STARTS:
        return f"The {job.role} works on it next" if job.kind.is_seat else "The work goes on"
    return _WHAT_STARTS[step.stage]
