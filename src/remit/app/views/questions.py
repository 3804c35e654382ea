"""The questions that wait for the owner."""

from collections.abc import Iterator

from pydantic import ConfigDict, Field

from remit.rules import budget, questions
from remit.rules.item.actions import Action, allowed
from remit.rules.state import Inquiry, Item, Run
from remit.rules.values import Value

_ONLY_OPTIONS = (questions.SPLIT, questions.SEAT_BUDGET, questions.REVERT)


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
    takes_words: bool = Field(exclude=True)
    """Whether the owner's own words can stand in for an option."""
    scope: str = Field(exclude=True)
    scope_title: str = Field(exclude=True)
    rank: int = Field(exclude=True)
    """An older question has a lower one, across all runs."""


def open_questions(run: Run) -> Iterator[QuestionView]:
    for scope in run.scopes:
        for inquiry in scope.for_owner:
            yield _question(run, scope, inquiry)


def _question(run: Run, scope: Run | Item, inquiry: Inquiry) -> QuestionView:
    asked = inquiry.asked
    answer = Action("answer", scope.id, inquiry.id)
    no_amount = asked.about == questions.BUDGET and budget.dollars_used_up(run) is None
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
        takes_words=not (asked.about in _ONLY_OPTIONS or no_amount),
        scope=scope.id,
        scope_title=scope.plan.title if isinstance(scope, Item) else run.started.request,
        rank=int(inquiry.id.removeprefix("q")),
    )
