"""An item's plan, as the owner has left it in a form. Each field's name begins with the item's number."""

from collections.abc import Mapping

from pydantic import ValidationError

from remit.charter.files import explain
from remit.errors import Refusal
from remit.rules.replies import ItemPlan
from remit.rules.text import safe


def edited(plan: ItemPlan, number: int, form: Mapping[str, str]) -> ItemPlan:
    """The plan with the form's edits. The form has an empty field for a new command and example; empty ones go."""

    def field(name: str, before: str = "") -> str:
        # A page cannot hold every character, so what looks untouched stays exactly as it was.
        typed = form.get(f"{number}.{name}", before).replace("\r\n", "\n")
        return before if typed.strip() == safe(before).strip() else typed.strip()

    commands = (field(f"accept.{place}", before) for place, before in enumerate([*plan.accept, ""]))
    before_examples = [*((example.about, example.probe) for example in plan.examples), ("", "")]
    typed_examples = (
        {"about": field(f"about.{place}", about), "probe": field(f"probe.{place}", probe)}
        for place, (about, probe) in enumerate(before_examples)
    )
    examples = [example for example in typed_examples if example["probe"]]
    changes = {
        "title": field("title", plan.title),
        "delivers": field("delivers", plan.delivers),
        "kind": field("kind", plan.kind),
        "tier": field("tier", plan.tier),
        "notes": field("notes", plan.notes),
        "paths": [path for path in field("paths", "\n".join(plan.paths)).split("\n") if path.strip()],
        "accept": [command for command in commands if command],
        "examples": examples,
    }
    if not changes["title"]:
        raise Refusal(f"Item {number} needs a title.")
    if not changes["delivers"]:
        raise Refusal(f"Item {number} needs to say what it delivers.")
    if not all(example["about"] for example in examples):
        raise Refusal(f"An example of item {number} does not say what it shows.", "Give it a few words.")
    try:
        return ItemPlan.model_validate(plan.model_dump() | changes)
    except ValidationError as error:
        raise Refusal(f"Item {number} cannot be used.", explain(error)) from None
