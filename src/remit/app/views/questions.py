"""The questions that wait for the owner."""

from collections.abc import Iterator
from typing import Literal

from pydantic import ConfigDict, Field

from remit.rules import budget, questions
from remit.rules.item.actions import Action, allowed
from remit.rules.replies import ItemPlan
from remit.rules.state import Inquiry, Item, Run
from remit.rules.values import Value


class QuestionView(Value):
    model_config = ConfigDict(serialize_by_alias=True)

    id: str
    item: str | None
    by: str
    about: str | None
    topic: str = Field(serialization_alias="class")
    text: str
    options: tuple[str, ...]
    recommended: int | None
    answer: Action | None = Field(exclude=True)
    takes: Literal["any", "total", "none"] = Field(exclude=True)
    """Which words of the owner's can stand in for an option."""
    plan: tuple[ItemPlan, ...] = Field(exclude=True)
    """The items of a plan that waits for approval."""
    scope: str = Field(exclude=True)
    scope_title: str = Field(exclude=True)
    rank: int = Field(exclude=True)
    """An older question has a lower one, across all runs."""

    @property
    def plan_details(self) -> Iterator[str]:
        """What `text` leaves out of a plan, and the owner approves all the same."""
        for number, item in enumerate(self.plan, 1):
            if item.paths:
                yield f"Item {number} may change: {', '.join(item.paths)}"
            if item.notes:
                yield f"Item {number} has the notes: {item.notes}"
            yield from (f"Item {number} is accepted by: {command}" for command in item.accept)
            yield from (f"Item {number} has the held-out example: {example.probe}" for example in item.examples)


def open_questions(run: Run) -> Iterator[QuestionView]:
    for scope in run.scopes:
        for inquiry in scope.for_owner:
            yield _question(run, scope, inquiry)


def _question(run: Run, scope: Run | Item, inquiry: Inquiry) -> QuestionView:
    asked = inquiry.asked
    answer = Action("answer", scope.id, inquiry.id)
    return QuestionView(
        id=inquiry.id,
        item=asked.item,
        by=asked.by,
        about=asked.about,
        topic=asked.question.topic,
        text=asked.question.text,
        options=asked.question.options,
        recommended=asked.question.recommended,
        answer=answer if answer in allowed(scope) else None,
        takes=budget.words_taken(run, asked),
        plan=run.draft.reply.items if run.draft and asked.about == questions.PLAN else (),
        scope=scope.id,
        scope_title=scope.plan.title if isinstance(scope, Item) else run.started.request,
        rank=int(inquiry.id.removeprefix("q")),
    )
