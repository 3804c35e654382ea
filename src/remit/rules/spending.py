"""A run's running totals, and the budget of a run that was given none."""

from typing import NamedTuple

from remit.rules.facts import SeatEnded

DOLLARS_PER_ITEM = 10.0
LEAST_DOLLARS = 20.0


def default_budget(items: int) -> float:
    return max(LEAST_DOLLARS, DOLLARS_PER_ITEM * items)


class Spent(NamedTuple):
    usd: float = 0
    tokens: int = 0
    unpriced_tokens: int = 0
    seconds: float = 0

    def plus(self, *seats: SeatEnded) -> "Spent":
        total = self
        for seat in seats:
            tokens = seat.tokens.total if seat.tokens else 0
            total = Spent(
                round(total.usd + (seat.cost_usd or 0), 6),
                total.tokens + tokens,
                total.unpriced_tokens + (tokens if seat.cost_usd is None else 0),
                total.seconds + seat.seconds,
            )
        return total
