"""Seats that have ended, seats under way, and the brief that a seat was given."""

import json

from remit.app.project import Project
from remit.charter import sizes
from remit.errors import Refusal
from remit.rules.facts import SeatEnded, Started
from remit.rules.state import Item, Run, family, run_of
from remit.rules.values import Tier, Tokens, ToolCall, Value
from remit.store import live


class SeatView(Value):
    role: str
    agent: str
    model: str | None
    effort: str | None
    tier: Tier
    why: str
    task: str
    served: str | None
    seconds: float
    tokens: Tokens | None
    cost_usd: float | None
    tool_calls: int | None
    brief: str | None
    transcript: str | None
    conversation: str | None
    lessons: tuple[str, ...]
    tools: tuple[ToolCall, ...]


class LiveSeat(Value):
    task: str
    since: float
    tool_calls: int | None
    tools: tuple[ToolCall, ...]
    cost_usd: float | None
    tokens: int | None


class BriefPart(Value):
    name: str
    bytes: int
    tokens: int


class BriefView(Value):
    role: str
    text: str
    parts: tuple[BriefPart, ...]


def seat_view(project: Project, ended: SeatEnded) -> SeatView:
    seat = ended.seat
    return SeatView(
        role=seat.role,
        agent=seat.agent,
        model=seat.model,
        effort=seat.effort,
        tier=seat.tier,
        why=seat.why,
        task=ended.task,
        served=ended.served,
        seconds=ended.seconds,
        tokens=ended.tokens,
        cost_usd=ended.cost_usd,
        tool_calls=ended.tool_calls,
        brief=ended.brief,
        transcript=ended.transcript,
        conversation=ended.conversation,
        lessons=ended.lessons,
        tools=json.loads(project.ledger.blob(ended.tools)) if ended.tools else (),
    )


def live_seats(project: Project, scope: Run | Item) -> tuple[LiveSeat, ...]:
    if not (scope.running and project.ledger.is_served()):
        return ()
    return tuple(
        LiveSeat(task=task, since=entry.at, **dict(live.seen(project.ledger, entry)))
        for task, entry in scope.running.items()
        if isinstance(entry.fact, Started) and entry.fact.seat
    )


def brief_view(project: Project, id: str, wanted: str) -> BriefView:
    """A seat is named by its number in the story of `id`, or by its role for the latest of that role."""
    scope = project.find(id)
    numbered = {str(number): seat for number, seat in enumerate(scope.seats, 1)}
    seats = {seat.seat.role: seat for seat in (*run_of(scope).seats, *scope.seats)} | numbered
    seat = seats.get(wanted.strip().lower())
    if seat is None or seat.brief is None:
        below = [item.id for item in family(scope) if item is not scope and item.last_seat(wanted)]
        fix = f"Try: remit show {below[0]} --brief {wanted}" if below else f"It has: {', '.join(seats) or 'none'}."
        raise Refusal(f"No seat {wanted!r} of {scope.id} has ended.", fix)
    text = project.ledger.blob(seat.brief)
    parts = tuple(BriefPart(name=part.name, bytes=part.bytes, tokens=part.tokens) for part in sizes.parts(text))
    return BriefView(role=seat.seat.role, text=text, parts=parts)
