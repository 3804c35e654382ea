"""O6: what a run has cost, and what happens when its budget is spent."""

import re
from collections.abc import Sequence

from remit.rules.facts import Answered, SeatEnded
from remit.rules.replies import Question
from remit.rules.state import Run

GO_ON, STOP = 1, 2


def cost(seats: Sequence[SeatEnded]) -> float | None:
    """None unless every seat's cost is known."""
    if not seats or any(seat.cost_usd is None for seat in seats):
        return None
    return known_cost(seats)


def known_cost(seats: Sequence[SeatEnded]) -> float:
    return round(sum(seat.cost_usd or 0 for seat in seats), 6)


def left(run: Run) -> float | None:
    return None if run.budget_usd is None else run.budget_usd - known_cost(run.all_seats)


def spent(run: Run) -> bool:
    remaining = left(run)
    return remaining is not None and remaining <= 0


def _top_up(run: Run) -> float:
    return run.started.budget_usd or run.settings.limits.budget_usd or 5


def question(run: Run) -> Question:
    return Question(
        topic="budget",
        text=f"Run {run.id} has spent ${known_cost(run.all_seats):.2f} of its ${run.budget_usd:.2f}. All work is kept. "
        "Choose, or answer with a new total such as '$50'.",
        options=(f"Go on with ${_top_up(run):.2f} more", "Stop the run here"),
        recommended=GO_ON,
    )


def amount(text: str) -> float | None:
    found = re.fullmatch(r"\$?\s*(\d{1,6}(?:\.\d{1,2})?)\s*(?:usd)?", text.strip(), re.IGNORECASE)
    return float(found[1]) if found else None


def after(run: Run, answer: Answered) -> float | None:
    """The budget once the owner has answered."""
    if answer.option == GO_ON:
        return known_cost(run.all_seats) + _top_up(run)
    return amount(answer.text) or run.budget_usd
