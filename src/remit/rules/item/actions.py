"""What the owner may do now. The terminal, the board and MCP offer exactly these, and `app` accepts no other."""

from dataclasses import dataclass
from typing import Literal

from remit.rules import outcome, pulls
from remit.rules.gaps import gaps
from remit.rules.state import Item, Run
from remit.rules.steps import DONE, Step, plan_step, step

Verb = Literal["answer", "resume", "retry", "take", "return", "waive", "tell", "stop", "undo", "follow-up"]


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


def allowed(scope: Run | Item) -> list[Action]:
    its = step(scope) if isinstance(scope, Item) else plan_step(scope)
    found = [Action("answer", scope.id, one.id) for one in scope.for_owner]
    if isinstance(scope, Run):
        stages = {its.stage} if its else {step(item).stage for item in scope.items.values()}
        if stages & {"parked", "stopped"} and not stages - {"parked", "stopped", *DONE}:
            found.append(Action("retry", scope.id))
        return [*found, Action("stop", scope.id)] if stages - {"stopped", *DONE} else found
    assert its
    if scope.landed:
        found += [] if scope.landed_by_hand else [Action("undo", scope.id)]
        return [*found, Action("follow-up", scope.id)] if outcome.follow_ups(scope) else found
    if its.stage in DONE:
        return found
    found += [way for way in ways_out(scope, its) if way.scope == scope.id and way.verb in ("retry", "resume")]
    if scope.obstruction:
        found.append(Action("retry", scope.id))
    if not (scope.run.started.review_only or pulls.is_merged(scope)):
        found += [Action("take", scope.id), Action("return" if scope.taken else "tell", scope.id)]
    found += [Action("waive", scope.id, gap.id) for gap in gaps(scope) if gap.waivable]
    return found if scope.stopped else [*found, Action("stop", scope.id)]


def ways_out(scope: Run | Item, its: Step) -> list[Action]:
    """The allowed actions that move on what is at rest, the best first. They may be those of an item before it."""
    found = []
    for _, verb, *words in map(str.split, outcome.ways_out(scope, its)):
        about = words[0] if verb == "answer" else words[1] if verb == "waive" else ""
        found.append(Action(verb, scope.id if verb in ("answer", "resume") else words[0], about))  # type: ignore[arg-type]
    return found
