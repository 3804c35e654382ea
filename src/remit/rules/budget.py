"""O6: what a run has used of money, tokens and time, and what happens when one of them runs out."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from remit.rules import gates, roster
from remit.rules.facts import Answered, Asked, SeatEnded
from remit.rules.questions import BUDGET, GO_ON, ONLY_OPTIONS
from remit.rules.replies import Question
from remit.rules.settings import Budget, Limits, Prices
from remit.rules.spending import DOLLARS_PER_ITEM, LEAST_DOLLARS, Spent
from remit.rules.state import Run
from remit.rules.values import Tokens
from remit.rules.words import counted

# Where an agent has neither a cost nor prices, this keeps a budget in dollars from meaning nothing.
TOKENS_PER_DOLLAR = 1_000_000
_NUMBER = r"(?:\d{1,3},\d{3}|\d{1,6})(?:\.\d{0,2})?|\.\d{1,2}"
USD = "usd"
TOKENS = "tokens"
UNPRICED = "tokens of unknown price"
SECONDS = "seconds of seats"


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
    read_price = prices.input if prices.cache_read is None else prices.cache_read
    write_price = prices.input if prices.cache_write is None else prices.cache_write
    cached = tokens.cache_read * read_price + tokens.cache_write * write_price
    return (tokens.input * prices.input + tokens.output * prices.output + cached) / 1e6


def cost(seats: Sequence[SeatEnded]) -> float | None:
    """The total cost of the seats, or None unless every seat's is known."""
    if not seats or any(seat.cost_usd is None for seat in seats):
        return None
    return known_cost(seats)


def known_cost(seats: Sequence[SeatEnded]) -> float:
    return round(sum(seat.cost_usd or 0 for seat in seats), 6)


def _tokens(seats: Sequence[SeatEnded]) -> int:
    return sum(seat.tokens.total for seat in seats if seat.tokens)


def exhausted(run: Run, under_way: Sequence[SeatEnded] = ()) -> list[Meter]:
    return [meter for meter in _meters(run, run.spent.plus(*under_way)) if meter.used >= meter.limit]


def _meters(run: Run, spent: Spent) -> Iterator[Meter]:
    def meter(name: str, used: float, first_limit: float) -> Meter:
        return Meter(name, used, max(first_limit, run.raised.get(name, 0)), first_limit)

    limits = run.settings.limits
    dollars = run.budget_usd
    if dollars is not None:
        yield Meter(USD, spent.usd, dollars, run.started.budget_usd or limits.dollars or 5)
    if limits.budget_tokens:
        yield meter(TOKENS, spent.tokens, limits.budget_tokens)
    elif dollars:
        yield meter(UNPRICED, spent.unpriced_tokens, dollars * TOKENS_PER_DOLLAR)
    if limits.budget_seconds:
        yield meter(SECONDS, spent.seconds, limits.budget_seconds)


def in_words(budget: Budget | None) -> str:
    """The budget of a run that has no plan yet, as the owner reads it."""
    if budget == "auto":
        return f"${DOLLARS_PER_ITEM:.0f} for each planned item, and at least ${LEAST_DOLLARS:.0f}"
    return "no limit in dollars" if budget in ("none", None) else f"${budget:.2f}"


def dollars_used_up(run: Run) -> float | None:
    """What a new total must exceed. None if no budget in dollars has run out, so that no total would help."""
    worth = {USD: 1, UNPRICED: TOKENS_PER_DOLLAR}
    if not any(meter.name in worth for meter in exhausted(run)):
        return None
    return max(meter.used / worth[meter.name] for meter in _meters(run, run.spent) if meter.name in worth)


def seat_limit_reached(seat: SeatEnded, limits: Limits) -> str | None:
    if limits.seat_usd and (seat.cost_usd or 0) >= limits.seat_usd:
        return f"${limits.seat_usd:.2f} (limits.seat_usd)"
    if limits.seat_tokens and _tokens([seat]) >= limits.seat_tokens:
        return f"{limits.seat_tokens:,} tokens (limits.seat_tokens)"
    return None


def left(run: Run) -> float | None:
    return None if run.budget_usd is None else run.budget_usd - run.spent.usd


def allowance(run: Run) -> float | None:
    """The most that one seat may spend."""
    limits = (left(run), run.settings.limits.seat_usd)
    return min((limit for limit in limits if limit is not None), default=None)


def share(run: Run) -> float:
    """What to set aside for a seat under way.

    A plan's cost says nothing of a build's. So until a seat has worked on an item, seats go one at a time.
    """
    if run.settings.limits.seat_usd:
        return run.settings.limits.seat_usd
    dearest = max((seat.cost_usd or 0 for seat in run.all_seats), default=None)
    if run.budget == "auto" and (dearest is None or _builders_report_as_they_go(run)):
        return dearest or 0
    if dearest is None:
        return math.inf
    only_plans = all(seat.item is None or seat.seat.role == "lead" for seat in run.all_seats)
    return math.inf if dearest and only_plans else dearest


def _builders_report_as_they_go(run: Run) -> bool:
    """Whether every builder reports its cost as it works, so that all can be ended when the budget is reached."""
    agents = run.settings.agents
    return all(agents[roster.seat(item, "builder").agent].kind == "claude" for item in run.leaves)


def question(run: Run) -> Asked:
    meters = exhausted(run)
    totals = _totals_to_finish(run)
    used = " and ".join(f"{meter.show(meter.used)} of {meter.show(meter.limit)}" for meter in meters)
    more = " and ".join(meter.show(totals[meter.name] - meter.used) for meter in meters)
    why = f"The rest should take about {counted(_seats_to_finish(run), 'seat')}."
    how = "" if dollars_used_up(run) is None else " Choose, or answer with a new total such as '$50'."
    asked = Question(
        topic="budget",
        text=f"Run {run.id} has used {used}. All work is kept. {why}{how}",
        options=(f"Go on with another {more}", "Stop the run here"),
        recommended=GO_ON,
    )
    return Asked(question=asked, by="remit", about=BUDGET, totals=totals)


def _seats_to_finish(run: Run) -> int:
    """A builder, the gates and the contrarian for each item. Without items, also a lead."""
    tiers = [item.tier for item in run.leaves if not (item.landed or item.is_stopped)]
    if not tiers:
        return len(gates.BY_TIER["full"]) + 3
    return sum(len(gates.BY_TIER[tier]) + 2 for tier in tiers)


def _totals_to_finish(run: Run) -> dict[str, float]:
    """The limits that would let the run finish, if each remaining seat costs as much as the dearest so far."""
    seat_meters = [meter for seat in run.all_seats for meter in _meters(run, Spent().plus(seat))]
    totals = {}
    for meter in exhausted(run):
        dearest = max((seat_meter.used for seat_meter in seat_meters if seat_meter.name == meter.name), default=0)
        totals[meter.name] = meter.used + max(meter.first_limit, math.ceil(dearest * _seats_to_finish(run)))
    return totals


def amount(text: str) -> float | None:
    match = re.fullmatch(rf"\$?\s*({_NUMBER})\s*(?:\$|usd|dollars?)?", text.strip(), re.IGNORECASE)
    return float(match[1].replace(",", "")) if match else None


def words_taken(run: Run, asked: Asked) -> Literal["any", "total", "none"]:
    """What the owner may give in place of one of a question's options."""
    if asked.about == BUDGET:
        return "none" if dollars_used_up(run) is None else "total"
    return "none" if asked.about in ONLY_OPTIONS else "any"


def top_up(run: Run, asked: Asked, answer: Answered) -> None:
    """A question of format 1 has no totals, and offered as much again as at first."""
    if answer.option != GO_ON:
        set_total(run, amount(answer.text) or run.budget_usd)
        return
    for meter in exhausted(run):
        total = max(asked.totals.get(meter.name, 0), meter.used + meter.first_limit)
        if meter.name == USD:
            run.budget = total
        else:
            run.raised[meter.name] = total


def configure(run: Run, new: Limits) -> None:
    """A limit that the owner has written anew replaces any earlier top-up."""
    old = run.settings.limits
    if new.budget_usd != (old.budget_usd if old.budget_usd is not None else "auto"):
        set_total(run, new.budget_usd)
    if new.budget_tokens != old.budget_tokens:
        run.raised.pop(TOKENS, None)
    if new.budget_seconds != old.budget_seconds:
        run.raised.pop(SECONDS, None)


def set_total(run: Run, dollars: Budget | None) -> None:
    run.budget = dollars
    run.raised.pop(UNPRICED, None)
