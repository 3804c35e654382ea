"""What the views of a run and of an item share."""

from typing import Any, ClassVar

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from remit.rules.facts import Started
from remit.rules.item.actions import Action, Verb
from remit.rules.state import Item, Run
from remit.rules.values import Value


class Flattened(Value):
    """In JSON, the keys of the field named `FLAT` stand in place of that field."""

    FLAT: ClassVar[str]

    @model_serializer(mode="wrap")
    def _flatten(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for key, value in serialize(self).items():
            flat.update(value if key == self.FLAT else {key: value})
        return flat


class ScopeView(Flattened):
    FLAT = "spending"

    actions: tuple[Action, ...] = Field(exclude=True)
    """All that the owner may do with it now."""
    ways_out: tuple[Action, ...] = Field(exclude=True)
    seen: str = Field(default="", exclude=True)
    """The mark that ties a retry or a waiver to what the owner saw. Only `overview` fills it in."""

    def action(self, verb: Verb, about: str = "") -> Action | None:
        return next((action for action in self.actions if (action.verb, action.about) == (verb, about)), None)


class RunningTask(Value):
    task: str
    agent: str | None
    since: float


def running_tasks(scope: Run | Item) -> tuple[RunningTask, ...]:
    return tuple(
        RunningTask(task=entry.fact.task, agent=entry.fact.seat.agent if entry.fact.seat else None, since=entry.at)
        for entry in scope.running.values()
        if isinstance(entry.fact, Started)
    )
