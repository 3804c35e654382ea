"""E10: when an item's examples go back to the lead."""

from remit.rules import examples, facts
from remit.rules.gaps import failed_checks
from remit.rules.replies import BuilderReply, ItemPlan
from remit.rules.state import Item
from remit.rules.words import counted

_ALL_PASS = (
    "Every example already passes on the code as it is, so none could show that the item was delivered. "
    "Write examples that fail today. If the code already does what was asked, ask the owner."
)
_BROKEN = (
    "Some examples are broken: they exit with neither 0 nor 42. Mend or drop each. "
    "If the change is at fault, such as by a crash, make the example exit 42 for that."
)


def tried(item: Item, fact: facts.ExamplesTried) -> None:
    item.held_out.tried_on_the_base = True
    if fact.all_pass:
        item.rethinks.due = _ALL_PASS
        item.rethinks.is_private = True


def shown_to_the_builder(item: Item) -> None:
    if example := examples.shown_now(item):
        item.held_out.shown.add(example.probe)


def refer_dispute(item: Item, reply: BuilderReply) -> bool:
    """Sends a builder's dispute of an example to the lead, once for each example. Returns whether it did."""
    names = (examples.NAME, f"check:{examples.NAME}")
    reasons = [rebuttal.reason for rebuttal in reply.rebuttals if rebuttal.finding in names]
    open_to_dispute = item.held_out.shown - item.held_out.referred
    disputed = [example for example in item.plan.examples if example.probe in open_to_dispute]
    if not (reasons and disputed):
        return False
    example = examples.shown_now(item) or disputed[-1]
    if example.probe not in open_to_dispute:
        return False
    item.held_out.referred.add(example.probe)
    item.rethinks.is_private = False
    item.rethinks.due = (
        f'The builder disputes the example "{example.about}". Keep it only if the request settles what it asserts; '
        f"otherwise mend or drop it. The builder's reason: {' '.join(reasons)}"
    )
    return True


def refer_broken(item: Item) -> None:
    """Sends broken examples to the lead, once. Not while a check fails: code that does not load breaks all."""
    is_broken = any(run.state == "is broken" for run in examples.runs(item))
    may_refer = item.run.lands and not (item.held_out.lead_saw_broken or item.rethinks.due)
    if is_broken and may_refer and not failed_checks(item):
        item.held_out.lead_saw_broken = True
        item.rethinks.due = _BROKEN
        item.rethinks.is_private = True


def amendments(item: Item, old: ItemPlan, by: str) -> list[str]:
    """A builder reads these, so they name only the examples that it has seen."""
    kept = {example.probe for example in item.plan.examples}
    gone = [example for example in old.examples if example.probe not in kept]
    known = [example for example in gone if example.probe in item.held_out.shown]
    lines = [f'the {by} withdrew or rewrote the example "{example.about}"' for example in known]
    if len(gone) > len(known):
        lines.append(f"the {by} withdrew or rewrote {counted(len(gone) - len(known), 'held-out example')}")
    return lines
