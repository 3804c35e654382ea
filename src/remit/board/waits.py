"""What waits for the owner. The first page has a card for each, and every page counts them in its title."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from remit.app.views.items import ItemView
from remit.app.views.questions import QuestionView
from remit.app.views.retros import ProposalView
from remit.app.views.runs import RunView


class Wait(NamedTuple):
    card: Literal["question", "held", "interrupted", "proposal"]
    view: QuestionView | ItemView | RunView | ProposalView
    notice: str
    """What the browser says when it is new."""


def work_of(runs: Sequence[RunView]) -> list[RunView | ItemView]:
    """The items of the runs. A run that has none yet is listed itself."""
    work: list[RunView | ItemView] = []
    for run in runs:
        work += run.items or [run]
    return work


def waiting(runs: Sequence[RunView], proposed: Sequence[ProposalView]) -> list[Wait]:
    questions = sorted((asked for run in runs for asked in run.questions), key=lambda asked: asked.rank)
    waits = [Wait("question", asked, asked.text) for asked in questions]
    for view in work_of(runs):
        if view.action("return"):
            waits.append(Wait("held", view, ""))
        elif view.state == "parked" and (view.action("retry") or view.action("resume")):
            waits.append(Wait("held", view, f"{view.id} is parked: {view.title}"))
    waits += [Wait("interrupted", run, f"Run {run.id} is interrupted: {run.request}") for run in runs if run.resume]
    return waits + [Wait("proposal", proposal, f"A proposed standard: {proposal.text}") for proposal in proposed]
