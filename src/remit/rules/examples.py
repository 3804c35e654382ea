"""E10: the examples that are held out from the builder, and the little that it may learn of them."""

from collections.abc import Iterable

from remit.rules.gaps import failed_checks
from remit.rules.state import Item, Run
from remit.rules.text import one_line
from remit.rules.values import CheckResult, ExampleRun

NAME = "examples"
CHANGE_BEHAVIOUR = ("fix", "feature")
HELD_OUT = "[a held-out example]"

_SHORTEST_HIDDEN = 12
"""Shorter text, such as "zero", gives nothing away and is also part of other words."""


def must_be_tried_on_the_base(item: Item) -> bool:
    is_unbuilt = item.change is None and not item.builds.replies and "builder" not in item.running
    is_wanted = bool(item.plan.examples) and item.plan.kind in CHANGE_BEHAVIOUR
    return is_wanted and is_unbuilt and not item.held_out.tried_on_the_base


def for_the_builder(results: Iterable[CheckResult]) -> ExampleRun | None:
    """The one failing example that the builder is shown. While one that it knows fails, it gets no other."""
    failing = [run for result in results for run in result.examples if run.state == "fails"]
    already_shown = [run for run in failing if run.seen]
    return next(iter(already_shown or failing), None)


def shown_now(item: Item) -> ExampleRun | None:
    return for_the_builder(failed_checks(item))


def runs(item: Item) -> list[ExampleRun]:
    return [run for result in item.checks or () for run in result.examples]


def seen(item: Item) -> frozenset[str]:
    """The probes that a builder has been shown, as a failure or as an acceptance command."""
    return frozenset((*item.held_out.shown, *item.plan.accept))


def hidden_from(text: str, run: Run) -> str:
    """Takes out the examples that a lead or a gate has repeated in words that a builder will read."""
    for secret in sorted(_unseen_texts(run), key=len, reverse=True):
        text = text.replace(secret, HELD_OUT)
    return text


def _unseen_texts(run: Run) -> set[str]:
    plans = [item.plan for item in run.items.values()]
    if not plans and run.draft:
        plans = list(run.draft.reply.items)
    known = {probe for item in run.items.values() for probe in item.held_out.shown}
    examples = [example for plan in plans for example in plan.examples]
    unseen = [example for example in examples if example.probe not in known]
    if not unseen:
        return set()
    public = [run.started.request, *(text for plan in plans for text in (plan.title, plan.delivers, *plan.accept))]
    public += [suite.test for suite in run.settings.project.all_suites]
    public += [f"{example.about}\n{example.probe}" for example in examples if example.probe in known]
    texts = {text for example in unseen for text in (example.about, example.probe, one_line(example.probe))}
    long_enough = {text for text in texts if len(text) >= _SHORTEST_HIDDEN}
    return {text for text in long_enough if not any(text in public_text for public_text in public)}
