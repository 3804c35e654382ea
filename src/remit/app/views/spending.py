"""What some seats cost."""

from remit.rules import budget, figures
from remit.rules.facts import SeatEnded
from remit.rules.values import Value


class Spending(Value):
    cost_usd: float | None
    """None unless every seat's is known. The same holds for `tokens`."""
    known_cost_usd: float | int
    seats_run: int
    seats_unpriced: int
    tokens: int | None
    known_tokens: int
    seats_uncounted: int
    cache_share: float | None


def spending_of(seats: list[SeatEnded]) -> Spending:
    usage = figures.usage(seats)
    return Spending(
        cost_usd=budget.cost(seats),
        known_cost_usd=budget.known_cost(seats),
        seats_run=len(seats),
        seats_unpriced=sum(seat.cost_usd is None for seat in seats),
        tokens=usage.tokens,
        known_tokens=usage.known_tokens,
        seats_uncounted=usage.seats_uncounted,
        cache_share=usage.cache_share,
    )


def spending_in(total: figures.Figures) -> Spending:
    return Spending.model_validate({**dict(total), "seats_run": total.seats})
