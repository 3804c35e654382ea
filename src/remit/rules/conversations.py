"""When a builder goes on with its earlier conversation, and when it starts afresh."""

import hashlib

from remit.rules import teams
from remit.rules.facts import Seat
from remit.rules.state import Item
from remit.rules.values import Value

CACHE_SECONDS = 300
"""The shortest time for which the providers keep a prompt in their cache."""
LONGEST_BYTES = 750_000
"""Each request pays for the whole history again, so beyond this even a cached one is dropped."""
LONGEST_UNCACHED_BYTES = 250_000


class Label(Value):
    """The first line of a stored conversation, and the only one that Remit wrote."""

    id: str
    terms: str
    ended_at: float


def terms(item: Item, seat: Seat, orders: str) -> str:
    """What a conversation was held under. A stop, a quarantine or a rethink changes it, even with the same orders."""
    agent = item.run.settings.agents[seat.agent]
    rethinks = item.results[teams.planner(item)]
    parts = (item.id, seat.agent, agent.model_dump_json(), item.interruptions, rethinks, orders)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def goes_on(label: Label, size: int, present_terms: str, now: float) -> bool:
    cached = now - label.ended_at < CACHE_SECONDS
    return label.terms == present_terms and size <= (LONGEST_BYTES if cached else LONGEST_UNCACHED_BYTES)
