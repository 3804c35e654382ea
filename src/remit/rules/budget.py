"""O6: what a run has used of money, tokens and time, and what happens when one of them runs out."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from remit.rules.facts import Answered, SeatEnded
from remit.rules.questions import GO_ON
from remit.rules.replies import Question
from remit.rules.settings import Limits, Prices
from remit.rules.state import Run
from remit.rules.values import Tokens

# Where an agent has neither a cost nor prices, this keeps a budget in dollars from meaning nothing.
TOKENS_PER_DOLLAR = 1_000_000
USD, TOKENS, UNPRICED, SECONDS = "usd", "tokens", "tokens of unknown price", "seconds of seats"


class Meter(NamedTuple):
    name: str
    used: float
    limit: float
    first_limit: float

    def show(self, amount: float) -> str:
        return f"${amount:.2f}" if self.name == USD else f"{amount:,.0f} {self.name}"


def priced(tokens: Tokens | None, prices: Prices | None) -> float | None:
    if tokens is None or prices is None:
        return None
    read, write = (prices.input if price is None else price for price in (prices.cache_read, prices.cache_write))
    cached = tokens.cache_read * read + tokens.cache_write * write
    return (tokens.input * prices.input + tokens.output * prices.output + cached) / 1e6


def cost(seats: Sequence[SeatEnded]) -> float | None:
    """None unless every seat's cost is known."""
    if not seats or any(seat.cost_usd is None for seat in seats):
        return None
    return known_cost(seats)


def known_cost(seats: Sequence[SeatEnded]) -> float:
    return round(sum(seat.cost_usd or 0 for seat in seats), 6)


def _tokens(seats: Sequence[SeatEnded]) -> int:
    return sum(seat.tokens.total for seat in seats if seat.tokens)


def is_limited(run: Run) -> bool:
    return run.budget_usd is not None or bool(run.settings.limits.budget_tokens or run.settings.limits.budget_seconds)


def exhausted(run: Run, under_way: Sequence[SeatEnded] = ()) -> list[Meter]:
    if not is_limited(run):
        return []
    return [meter for meter in _meters(run, [*run.all_seats, *under_way]) if meter.used >= meter.limit]


def _meters(run: Run, seats: Sequence[SeatEnded]) -> Iterator[Meter]:
    def meter(name: str, used: float, first_limit: float) -> Meter:
        return Meter(name, used, max(first_limit, run.raised.get(name, 0)), first_limit)

    limits = run.settings.limits
    if run.budget_usd is not None:
        yield Meter(USD, known_cost(seats), run.budget_usd, run.started.budget_usd or limits.budget_usd or 5)
    if limits.budget_tokens:
        yield meter(TOKENS, _tokens(seats), limits.budget_tokens)
    elif run.budget_usd:
        unpriced = [seat for seat in seats if seat.cost_usd is None]
        yield meter(UNPRICED, _tokens(unpriced), run.budget_usd * TOKENS_PER_DOLLAR)
    if limits.budget_seconds:
        yield meter(SECONDS, sum(seat.seconds for seat in seats), limits.budget_seconds)


def dollars_used_up(run: Run) -> float | None:
    """What a new total must exceed. None if no budget in dollars has run out, so that no total would help."""
    worth = {USD: 1, UNPRICED: TOKENS_PER_DOLLAR}
    if not any(meter.name in worth for meter in exhausted(run)):
        return None
    return max(meter.used / worth[meter.name] for meter in _meters(run, run.all_seats) if meter.name in worth)


def seat_limit_reached(seat: SeatEnded, limits: Limits) -> str | None:
    if limits.seat_usd and (seat.cost_usd or 0) >= limits.seat_usd:
        return f"${limits.seat_usd:.2f} (limits.seat_usd)"
    if limits.seat_tokens and _tokens([seat]) >= limits.seat_tokens:
        return f"{limits.seat_tokens:,} tokens (limits.seat_tokens)"
    return None


def left(run: Run) -> float | None:
    return None if run.budget_usd is None else run.budget_usd - known_cost(run.all_seats)


def allowance(run: Run) -> float | None:
    """The most that one seat may spend."""
    return min((one for one in (left(run), run.settings.limits.seat_usd) if one is not None), default=None)


def share(run: Run) -> float:
    """What to set aside for a seat under way.

    A plan's cost says nothing of a build's, so until a seat has worked on an item, seats go one at a time.
    """
    dearest = max((seat.cost_usd or 0 for seat in run.all_seats), default=float("inf"))
    only_plans = all(seat.item is None or seat.seat.role == "lead" for seat in run.all_seats)
    return run.settings.limits.seat_usd or (float("inf") if dearest and only_plans else dearest)


def question(run: Run) -> Question:
    meters = exhausted(run)
    used = " and ".join(f"{meter.show(meter.used)} of {meter.show(meter.limit)}" for meter in meters)
    more = " and ".join(meter.show(meter.first_limit) for meter in meters)
    how = "" if dollars_used_up(run) is None else " Choose, or answer with a new total such as '$50'."
    return Question(
        topic="budget",
        text=f"Run {run.id} has used {used}. All work is kept.{how}",
        options=(f"Go on with another {more}", "Stop the run here"),
        recommended=GO_ON,
    )


def amount(text: str) -> float | None:
    found = re.fullmatch(r"\$?\s*((?:\d{1,3},\d{3}|\d{1,6})(?:\.\d{1,2})?)\s*(?:usd)?", text.strip(), re.IGNORECASE)
    return float(found[1].replace(",", "")) if found else None


def top_up(run: Run, answer: Answered) -> None:
    if answer.option != GO_ON:
        _set_total(run, amount(answer.text) or run.budget_usd)
        return
    for meter in exhausted(run):
        if meter.name == USD:
            run.budget_usd = meter.used + meter.first_limit
        else:
            run.raised[meter.name] = meter.used + meter.first_limit


def configure(run: Run, new: Limits) -> None:
    """A limit that the owner has written anew replaces any earlier top-up."""
    old = run.settings.limits
    if new.budget_usd != old.budget_usd:
        _set_total(run, new.budget_usd)
    if new.budget_tokens != old.budget_tokens:
        run.raised.pop(TOKENS, None)
    if new.budget_seconds != old.budget_seconds:
        run.raised.pop(SECONDS, None)


def _set_total(run: Run, dollars: float | None) -> None:
    run.budget_usd = dollars
    run.raised.pop(UNPRICED, None)
