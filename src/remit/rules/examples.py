"""E10: the examples that are held out from the builder, and the little that it may learn of them."""

from collections.abc import Iterable

from remit.rules.gaps import failed_checks
from remit.rules.state import Item, Run
from remit.rules.text import one_line
from remit.rules.values import CheckResult, ExampleRun

NAME = "examples"
CHANGE_BEHAVIOUR = ("fix", "feature")
HELD_OUT = "[a held-out example]"

_SHORTEST_TELLING = 12
"""Shorter text, such as "zero", gives nothing away and is also part of other words."""


def must_be_tried_on_the_base(item: Item) -> bool:
    is_unbuilt = item.change is None and not item.builds.replies and "builder" not in item.running
    is_wanted = bool(item.plan.examples) and item.plan.kind in CHANGE_BEHAVIOUR
    return is_wanted and is_unbuilt and not item.held_out.tried_on_the_base


def for_the_builder(results: Iterable[CheckResult]) -> ExampleRun | None:
    """The one failing example that it gets. While one that it knows still fails, it learns no other."""
    failing = [run for result in results for run in result.examples if run.state == "fails"]
    return next((run for run in failing if run.seen), failing[0] if failing else None)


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
    plans = [item.plan for item in run.items.values()] or (run.draft.reply.items if run.draft else ())
    known = {probe for item in run.items.values() for probe in item.held_out.shown}
    unseen = [example for plan in plans for example in plan.examples if example.probe not in known]
    if not unseen:
        return set()
    public = [run.started.request, *(text for plan in plans for text in (plan.title, plan.delivers, *plan.accept))]
    public += [suite.test for suite in run.settings.project.all_suites]
    public += [f"{one.about}\n{one.probe}" for plan in plans for one in plan.examples if one.probe in known]
    texts = {text for example in unseen for text in (example.about, example.probe, one_line(example.probe))}
    return {text for text in texts if len(text) >= _SHORTEST_TELLING and not any(text in said for said in public)}
