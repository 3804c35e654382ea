"""What runs add up to: rounds, cost, what each gate caught, and what escaped."""

from collections.abc import Sequence

from remit.rules import budget, gates
from remit.rules.facts import SeatEnded
from remit.rules.schedule import step_of
from remit.rules.state import Item, Run
from remit.rules.values import Value


class GateFigures(Value):
    gate: str
    model: str
    reviews: int
    raised: int
    caught: int
    """Findings that blocked, and that the gate did not withdraw."""
    withdrawn: int
    seats: int
    """All of the gate's seats, also those that failed and gave no verdict."""
    seats_unpriced: int
    cost_usd: float | None
    known_cost_usd: float


class Escape(Value):
    """An item that landed, and that the owner then undid or corrected."""

    item: str
    title: str
    how: str
    passed_by: tuple[str, ...]


class Usage(Value):
    tokens: int | None
    """None unless every seat's tokens are known."""
    known_tokens: int
    seats_uncounted: int
    cache_share: float | None
    """The share of input tokens that was read from the cache, among the seats that report this."""


class Figures(Usage):
    runs: tuple[int, ...]
    items: int
    landed: int
    parked: int
    rounds: int
    landed_reviewed: int
    landed_first_round: int
    """How many of the reviewed items landed without ever being blocked."""
    seats: int
    seats_unpriced: int
    cost_usd: float | None
    known_cost_usd: float
    seats_per_landed: float | None
    tokens_per_landed: int | None
    """Both count every seat, also those of plans and of items that did not land."""
    gates: tuple[GateFigures, ...]
    escaped: tuple[Escape, ...]


def usage(seats: Sequence[SeatEnded]) -> Usage:
    counted = [seat.tokens for seat in seats if seat.tokens]
    known = sum(tokens.total for tokens in counted)
    # A `command` agent, which reports no tool calls, has no way to tell of a cache either.
    with_cache_figures = [seat.tokens for seat in seats if seat.tokens and seat.tool_calls is not None]
    sent = sum(tokens.total - tokens.output for tokens in with_cache_figures)
    return Usage(
        tokens=known if seats and len(counted) == len(seats) else None,
        known_tokens=known,
        seats_uncounted=len(seats) - len(counted),
        cache_share=round(sum(tokens.cache_read for tokens in with_cache_figures) / sent, 4) if sent else None,
    )


def of(runs: Sequence[Run]) -> Figures:
    items = [item for run in runs if run.lands and not run.undoes for item in run.leaves]
    reviewed = [item for item in items if item.landed and item.rounds.reviews]
    # What these runs have reverted may belong to earlier ones.
    undone = [run.undoes for run in runs if run.undoes and run.undoes.undone_by in run.items]
    seats = [seat for run in runs for seat in run.all_seats]
    escaped = [_escape(item, "undone") for item in undone]
    escaped += [_escape(item, "corrected") for item in items if item.corrected_after_landing and not item.undone_by]
    landed = sum(bool(item.landed) for item in items)
    used = usage(seats)
    return Figures(
        **dict(used),
        runs=tuple(run.number for run in runs),
        items=len(items),
        landed=landed,
        parked=sum(step_of(item).stage == "parked" for item in items),
        rounds=sum(item.rounds.count for item in items),
        landed_reviewed=len(reviewed),
        landed_first_round=sum(not item.rounds.ever_blocked for item in reviewed),
        seats=len(seats),
        seats_unpriced=sum(seat.cost_usd is None for seat in seats),
        cost_usd=budget.cost(seats),
        known_cost_usd=budget.known_cost(seats),
        seats_per_landed=round(len(seats) / landed, 2) if landed else None,
        tokens_per_landed=round(used.tokens / landed) if landed and used.tokens is not None else None,
        gates=_by_gate([item for run in runs for item in run.items.values()]),
        escaped=tuple(escaped),
    )


def _escape(item: Item, how: str) -> Escape:
    passed = tuple(gate for gate in gates.required(item) if gates.stance(item, gate) == "passes")
    return Escape(item=item.id, title=item.plan.title, how=how, passed_by=passed)


def _by_gate(items: Sequence[Item]) -> tuple[GateFigures, ...]:
    seats: dict[tuple[str, str], list[SeatEnded]] = {}
    for item in items:
        for seat in item.seats:
            if seat.task in item.run.settings.all_gates:
                seats.setdefault((seat.task, seat.model), []).append(seat)
    return tuple(_of_one_gate(items, gate, model, seats[gate, model]) for gate, model in sorted(seats))


def _of_one_gate(items: Sequence[Item], gate: str, model: str, seats: list[SeatEnded]) -> GateFigures:
    findings = (finding for item in items for finding in item.findings.values())
    raised = [finding for finding in findings if (finding.gate, finding.model) == (gate, model)]
    return GateFigures(
        gate=gate,
        model=model,
        reviews=sum(item.rounds.reviews[gate, model] for item in items),
        raised=len(raised),
        caught=sum(finding.has_blocked and finding.withdrawn is None for finding in raised),
        withdrawn=sum(finding.withdrawn is not None for finding in raised),
        seats=len(seats),
        seats_unpriced=sum(seat.cost_usd is None for seat in seats),
        cost_usd=budget.cost(seats),
        known_cost_usd=budget.known_cost(seats),
    )
