"""O7: how a change of the owner's mind reaches the items."""

from remit.rules import facts, replanning, rounds
from remit.rules.fold import owner, planning, work
from remit.rules.replies import ItemPlan
from remit.rules.state import Item, Run
from remit.rules.words import counted


def told(run: Run, fact: facts.Told) -> None:
    """Stopped items stay stopped, unless the run has no others."""
    owner.interrupt(run)
    run.notes.append(fact.text)
    run.failures.pop("lead", None)
    if not run.items:
        run.replan = True
        run.hold = None
        for inquiry in run.open_inquiries:
            inquiry.moot = True
        return
    run.unplanned.append(fact)
    items = replanning.open_items(run)
    for item in [item for item in items if not item.is_stopped] or items:
        item.awaits_replanning = True
        # The lead sees no diff, so the gates must hold even an item whose plan stays against the new words.
        item.times_told += 1
        owner.start_afresh(item)


def replanned(run: Run, fact: facts.Replanned) -> None:
    changeable = {item.id: item for item in replanning.open_items(run)}
    for id, plan in fact.amended.items():
        if id in changeable:
            if fact.by == "lead":
                _note_lost_criteria(changeable[id], plan)
            _revise(changeable[id], plan)
    for id in changeable.keys() & set(fact.dropped):
        _drop(changeable[id])
    if fact.added:
        planning.add(run, fact.added, replanning.next_number(run))
    if fact.by == "lead":
        _go_on(run, has_changed=bool(fact.amended or fact.added or fact.dropped))
    else:
        # A lead that is at work must start from this plan.
        owner.interrupt(run)


def go_on_without_the_lead(run: Run, task: str) -> None:
    """The builders still get the owner's words."""
    if run.items and task == "lead" and rounds.no_more_attempts(run, task):
        del run.failures[task]
        _go_on(run, has_changed=False)


def _go_on(run: Run, *, has_changed: bool) -> None:
    """Words for the whole run that changed no plan must still reach each builder."""
    for item in replanning.open_items(run):
        if item.awaits_replanning and not has_changed and item.change:
            owner.ask_for_more(item)
        item.awaits_replanning = False
    run.unplanned = []


def _note_lost_criteria(item: Item, plan: ItemPlan) -> None:
    """The owner's words may have been about something else, so a way round a failing check is a caveat."""
    old = item.plan
    criteria = (
        ("accept", "acceptance command", len(old.accept) - len(plan.accept)),
        ("examples", "example", len(old.examples) - len(plan.examples)),
    )
    for check, noun, lost in criteria:
        if lost > 0 and check in item.builds.last_failed_checks:
            item.amendments.append(f"the lead dropped {counted(lost, noun)} while the check `{check}` was failing")


def _revise(item: Item, plan: ItemPlan) -> None:
    """Applies a plan that follows the owner's words. That is no caveat, and earlier advice no longer holds."""
    old = item.plan
    planning.adopt(item, plan)
    item.rethinks.advice.clear()
    work.withdraw_questions_about_landing(item)
    if plan.examples != old.examples:
        item.held_out.tried_on_the_base = False
        item.held_out.lead_saw_broken = False
    if not item.is_stopped:
        owner.start_afresh(item)
    if (plan.delivers, plan.notes) != (old.delivers, old.notes):
        owner.ask_for_more(item)
        for inquiry in item.open_inquiries:
            inquiry.moot = True
    work.treat_as_any_change(item)


def _drop(item: Item) -> None:
    item.is_dropped = True
    item.landing = None
    owner.interrupt(item)
    for inquiry in item.open_inquiries:
        inquiry.moot = True
    for dependant in item.run.items.values():
        if item.id in dependant.after:
            dependant.after = tuple(dict.fromkeys(id for id in (*dependant.after, *item.after) if id != item.id))
