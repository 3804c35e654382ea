"""O7: the owner changes their mind, and one seat of the lead brings the plan in line."""

from collections.abc import Sequence

from remit.rules import plans, pulls
from remit.rules.facts import Replanned
from remit.rules.replies import ItemPlan, ReplanReply, RevisedItem
from remit.rules.state import Item, Run

NEW = "new"


def open_items(run: Run) -> list[Item]:
    """The items whose plan can still change."""
    return [item for item in run.leaves if not (item.is_sealed or pulls.is_merged(item))]


def is_due(run: Run) -> bool:
    return any(item.awaits_replanning and not item.hold for item in open_items(run))


def next_number(run: Run) -> int:
    return sum(item.id.count(".") == 1 for item in run.items.values()) + 1


def from_reply(run: Run, reply: ReplanReply) -> Replanned | str:
    """The lead's reply as a fact, or why it cannot be used. An item that it only repeats is not amended."""
    changeable = {item.id: item for item in open_items(run)}
    amended: dict[str, ItemPlan] = {}
    added = []
    for id, revised in zip(_ids(run, reply.items), reply.items, strict=True):
        plan = ItemPlan(**{name: value for name, value in revised if name != "id"})
        if id == NEW:
            added.append(plan)
        elif id in changeable:
            amended[id] = _revised(changeable[id].plan, revised)
        elif id not in run.items or revised.delivers != run.items[id].plan.delivers:
            return f"{id} is no item that can still change; those are {', '.join(changeable)}. Use `new` to add one"
    if unknown := [id for id in reply.drop if id not in changeable]:
        return f"{', '.join(unknown)} cannot be dropped; the open items are {', '.join(changeable)}"
    if taken := [id for id in reply.drop if changeable[id].taken]:
        return f"{', '.join(taken)} cannot be dropped, since the owner is editing it by hand"
    for number, plan in enumerate(added, next_number(run)):
        if not all(1 <= earlier < number for earlier in plan.after):
            return f"the new item {run.id}.{number} can come only after items with a lower number"
    if problem := plans.problem([plan.but(after=()) for plan in (*amended.values(), *added)], run.settings.agents):
        return problem
    amended = {id: plan for id, plan in amended.items() if plan != changeable[id].plan and id not in reply.drop}
    return Replanned(by="lead", amended=amended, added=tuple(added), dropped=reply.drop, summary=reply.summary)


def _revised(old: ItemPlan, revised: RevisedItem) -> ItemPlan:
    """What the reply leaves out stays as it is. No paths at all would mean the whole repository."""
    given = {name: value for name, value in revised if name in revised.model_fields_set - {"id", "after"}}
    return old.but(**given).but(paths=revised.paths or old.paths)


def _ids(run: Run, revised: Sequence[RevisedItem]) -> list[str]:
    """An item without an id is the one with its title, or else stands for one that waits and is not named."""
    by_title = {item.plan.title: item.id for item in run.leaves}
    named = [item.id or by_title.get(item.title) for item in revised]
    waiting = [item.id for item in open_items(run) if item.awaits_replanning and item.id not in named]
    in_order = iter(waiting if len(waiting) == named.count(None) else ())
    return [id or next(in_order, NEW) for id in named]
