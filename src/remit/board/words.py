"""Amounts and times, as pages show them."""

import time

from remit.app.views.spending import Spending
from remit.rules.words import at_least


def cost(spending: Spending) -> str:
    if not spending.seats_run:
        return ""
    return at_least(spending.known_cost_usd, spending.seats_run, spending.seats_unpriced)


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def since(at: float) -> str:
    return duration(max(0, time.time() - at))


def day(at: float) -> str:
    local = time.localtime(at)
    return f"{local.tm_mday} {time.strftime('%b', local)}"


def moment(at: float) -> str:
    return f"{day(at)} {time.strftime('%Y, %H:%M', time.localtime(at))}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
