"""The questions that Remit itself puts to the owner. The first option goes on, and the second does not."""

from remit.rules.facts import Answered
from remit.rules.pull_values import Comment
from remit.rules.replies import LeadReply, Question
from remit.rules.state import Item
from remit.rules.text import one_line
from remit.rules.values import CheckResult

GO_ON = 1
STOP = 2

BUDGET = "budget"
SEAT_BUDGET = "seat-budget"
PLAN = "plan"
TRUST = "trust"
SPLIT = "split"
LANDING = "landing"
DESTRUCTIVE = "check:destructive"
WIDER = "wider"
REVERT = "revert"
COMMENT = "comment:"
CORRECTABLE = (LANDING, DESTRUCTIVE, WIDER)
"""The owner's own words go to the builder."""
ONLY_OPTIONS = (SPLIT, SEAT_BUDGET, REVERT)
MAY_STOP = (BUDGET, SEAT_BUDGET, PLAN, SPLIT, *CORRECTABLE)


def answers_about(item: Item, about: str, failures: frozenset[str] = frozenset()) -> list[Answered]:
    """An answer holds for one change, and for the failures that its question was about."""
    change = item.change.id if item.change else None
    asked = [inquiry for inquiry in item.inquiries if (inquiry.asked.about, inquiry.change) == (about, change)]
    return [inquiry.answer for inquiry in asked if inquiry.answer and (item.is_sealed or failures <= inquiry.failures)]


def confirmed(item: Item, about: str, failures: frozenset[str] = frozenset()) -> bool:
    return any(answer.option == GO_ON for answer in answers_about(item, about, failures))


def plan(reply: LeadReply) -> Question:
    lines = ["Go ahead with this plan? Your own words send it back to the lead."]
    for number, item in enumerate(reply.items, 1):
        title = " ".join(item.title.split())
        delivers = " ".join(item.delivers.split())
        details = ", ".join([item.kind, item.tier, *(f"after {earlier}" for earlier in item.after)])
        lines.append(f"{number}. {title} ({details}): {delivers}")
    return Question(topic="goal", text="\n".join(lines), options=("Go ahead", "Stop"), recommended=GO_ON)


def trust(reply: LeadReply) -> Question:
    setup = f"\nsetup, with the network: {reply.setup}" if reply.setup else ""
    return Question(
        topic="trust",
        text=f"The project has no test command. May Remit run these, in this run and later ones?\n"
        f"test: {reply.test}{setup}",
        options=("Use them", "Go on without tests"),
        recommended=GO_ON,
    )


def split(item: Item) -> Question:
    return Question(
        topic="scope",
        text=f"{item.id} ({item.plan.title}) is still too large, and items are split only twice.",
        options=("Build it as one item", "Stop it; I will make a smaller request"),
        recommended=STOP,
    )


def landing(item: Item) -> Question:
    size = f" (+{item.change.added} -{item.change.removed})" if item.change else ""
    act = "Push it" if item.run.remote else "Land it"
    return Question(
        topic="goal",
        text=f"{item.id} ({item.plan.title}) has passed{size}; see it with: remit show {item.id}\n"
        f"{act}? Your own words go to the builder.",
        options=(act, "Stop"),
        recommended=GO_ON,
    )


def destructive(item: Item, flag: CheckResult) -> Question:
    return Question(
        topic="one-way",
        text=f"{item.id} ({item.plan.title}) may be hard to undo: {flag.detail}. Land it?",
        options=("Land it", "Stop"),
        recommended=STOP,
    )


def seat_budget(role: str, reached: str) -> Question:
    return Question(
        topic="budget",
        text=f"The {role} reached the limit for one seat, {reached}. A builder's files are kept.",
        options=("Go on with another seat", "Stop"),
        recommended=GO_ON,
    )


def comment(request: Comment, why: str) -> Question:
    return Question(
        topic="scope",
        text=f"{request.author} asks in the pull request: {one_line(request.text, 1000)}\nThe shepherd says: {why}",
        options=("Do it in this pull request", "Leave it out"),
        recommended=STOP,
    )


def wider(item: Item, files: list[str]) -> Question:
    return Question(
        topic="scope",
        text=f"For a reviewer, the builder of {item.id} changed files outside the item: {', '.join(files)}. "
        f"See it with: remit show {item.id}\nPush it? Your own words go to the builder.",
        options=("Push it", "Stop"),
    )


def revert(item: Item, why: str) -> Question:
    return Question(
        topic="conflict",
        text=f"{item.id} ({item.plan.title}) is merged, and {why}. Open a pull request that reverts it?",
        options=("Revert it", "Leave it"),
        recommended=GO_ON,
    )
