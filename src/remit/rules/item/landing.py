"""How far an item has come on its way to the target."""

from dataclasses import dataclass
from typing import Literal

from remit.rules.facts import Configured, RunStarted

ReceiptState = Literal[
    "signed",
    "unshared",  # The forge did not take it.
    "refused",  # The commit that the forge made did not pass.
    "by-hand",  # The target already held the change, so Remit made no commit.
]


@dataclass(frozen=True)
class Queued:
    """The item is being tested again just before it lands, and keeps its turn meanwhile."""


@dataclass(frozen=True)
class Intended:
    """The target may or may not hold the commit. Until that is known, nothing else happens to the item."""

    commit: str
    configured: RunStarted | Configured


@dataclass(frozen=True)
class Obstructed:
    why: str


@dataclass(frozen=True)
class Landed:
    commit: str
    configured: RunStarted | Configured
    """What it was judged under. The run's may change later."""
    receipt: ReceiptState


Landing = Queued | Intended | Obstructed | Landed | None
