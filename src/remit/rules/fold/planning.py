"""How plans become items, and how the lead changes them."""

from collections.abc import Sequence

from remit.rules import facts, questions, rounds, teams, tiers
from remit.rules.fold import held_out, work
from remit.rules.replies import ItemPlan
from remit.rules.state import Item, Run

MOST_RETHINKS = 3


def planned(run: Run, fact: facts.Planned) -> None:
    run.draft = fact
    run.replan = False
    for inquiry in run.open_inquiries:
        inquiry.moot = inquiry.asked.about == questions.PLAN
    if fact.by == "owner" and run.inquiries:
        run.settled.add(questions.PLAN)


def attacked(scope: Run | Item, fact: facts.Attacked) -> None:
    scope.attack = fact.reply
    if isinstance(scope, Run):
        scope.replan = bool(fact.reply.findings or fact.reply.question)


def adopted(run: Run) -> None:
    if run.draft and not run.items:
        run.items = _items(run, run.id, run.draft.reply.items, ())
        for item in run.items.values():
            item.infer_kind = run.draft.infer_kind
            if run.draft.by == "lead" and not item.rethinks.due and teams.planner(item) != "lead":
                item.rethinks.due = "The item lies in your team's paths, so its plan is yours to make."


def _with_owners_options(run: Run, plan: ItemPlan) -> ItemPlan:
    return plan.but(kind=run.options.kind or plan.kind, tier=tiers.higher(plan.tier, run.options.tier))


def _items(run: Run, parent: str, plans: Sequence[ItemPlan], after: tuple[str, ...], first: int = 1) -> dict[str, Item]:
    items = {}
    for number, planned_item in enumerate(plans, first):
        plan = _with_owners_options(run, planned_item)
        id = f"{parent}.{number}"
        before = (*after, *(f"{parent}.{sibling}" for sibling in plan.after))
        items[id] = Item(id=id, run=run, plan=plan, infer_kind=False, after=before, tier=plan.tier, seat_tier=plan.tier)
        if plan.split and _may_split(items[id]):
            items[id].rethinks.due = "The item was marked as too large. Split it."
    return items


def _may_split(item: Item) -> bool:
    """P4: an item of the plan, such as 7.2, may be split. One of its parts, such as 7.2.1, may not."""
    return item.id.count(".") < 2


def rethought(item: Item, fact: facts.Rethought) -> None:
    reply = fact.reply
    item.rethinks.count += 1
    if reply.question:
        return
    item.rethinks.due = None
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.for_lead
    if reply.answer and not item.rethinks.is_private:
        item.rethinks.advice.append(reply.answer)
    item.rethinks.is_private = False
    item.plan = item.plan.but(split=len(reply.items) > 1 and not _may_split(item))
    if len(reply.items) == 1:
        _amend(item, _with_owners_options(item.run, reply.items[0]), fact.by)
    elif reply.items and _may_split(item):
        _split(item, reply.items)


def add(run: Run, plans: Sequence[ItemPlan], first: int) -> None:
    added = _items(run, run.id, plans, (), first)
    # A new dictionary, because running jobs may be reading the old one.
    run.items = {**run.items, **added}
    for item in added.values():
        # An item that comes after one that was split comes after all its parts.
        after = []
        for id in item.after:
            after += [leaf.id for leaf in run.leaves if f"{leaf.id}.".startswith(f"{id}.")]
        item.after = tuple(after)


def _amend(item: Item, plan: ItemPlan, by: str) -> None:
    old = item.plan
    adopt(item, plan)
    if item.change or item.builds.replies:
        item.amendments += [
            f"the {by} changed {name} to {_in_words(getattr(plan, name))}; it was {_in_words(getattr(old, name))}"
            for name in ("kind", "delivers", "accept", "max_lines")
            if getattr(old, name) != getattr(plan, name)
        ]
        item.amendments += held_out.amendments(item, old, by)


def _in_words(value: str | int | tuple[str, ...] | None) -> str:
    if isinstance(value, tuple):
        return " and ".join(f"`{command}`" for command in value) or "nothing"
    return "nothing" if value is None else f'"{value}"'


def adopt(item: Item, plan: ItemPlan) -> None:
    old = item.plan
    item.plan = plan.but(tier=tiers.higher(plan.tier, old.tier), after=old.after, split=False)
    if (plan.title, plan.delivers) != (old.title, old.delivers):
        item.builds.message = None
    if item.plan != old:
        item.infer_kind = False
        item.tier = tiers.higher(item.tier, plan.tier)
        item.seat_tier = tiers.higher(item.seat_tier, plan.tier)
        work.raise_tier(item)
    if plan.paths != old.paths:
        item.holding_since = None


def _split(item: Item, plans: Sequence[ItemPlan]) -> None:
    run = item.run
    parts = _items(run, item.id, plans, item.after)
    item.parts = tuple(parts)
    whole = f"{item.id} ({item.plan.kind}, {item.tier}), whose acceptance commands were {_in_words(item.plan.accept)}"
    for part in parts.values():
        part.notes = list(item.notes)
        part.rethinks.advice = list(item.rethinks.advice)
        if item.builds.replies:
            part.amendments.append(f"this was split off {whole}")
        if item.change:
            part.builds.earlier_work = item.change.head

    # A new dictionary, because running jobs may be reading the old one.
    items = {}
    for existing in run.items.values():
        existing.after = _with_parts_in_place_of(item, existing.after)
        items[existing.id] = existing
        if existing is item:
            items |= parts
    run.items = items


def _with_parts_in_place_of(whole: Item, ids: tuple[str, ...]) -> tuple[str, ...]:
    replaced: list[str] = []
    for id in ids:
        replaced += whole.parts if id == whole.id else [id]
    return tuple(replaced)


def go_on_without_the_lead(item: Item, task: str) -> None:
    """The lead's help with one item is worth having, and not worth parking the item for."""
    if task == teams.planner(item) and rounds.no_more_attempts(item, task):
        del item.failures[task]
        item.rethinks.due = None
        item.rethinks.is_private = False
        for inquiry in item.open_inquiries:
            inquiry.for_lead = False
