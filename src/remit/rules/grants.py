"""T3: what each role may use. Agent adapters and the sandbox both read this one table."""

from dataclasses import dataclass
from typing import Literal

from remit.rules.settings import Settings


@dataclass(frozen=True)
class Grant:
    writes: Literal["nothing", "copy", "checkout"]
    """`copy` is thrown away; only a `checkout` becomes a commit."""
    shell: bool = True
    web: bool = False
    """The agent's own search and fetch tools."""


GATE = Grant("copy")

GRANTS = {
    "planner": Grant("nothing"),
    "lead": Grant("nothing"),
    "builder": Grant("checkout"),
    "quality": GATE,
    "security": GATE,
    "arch": GATE,
    "goal": GATE,
    "contrarian": GATE,
    "researcher": Grant("copy", web=True),
    "shepherd": Grant("nothing", shell=False),
    "steward": Grant("nothing", shell=False),
}


def grant(role: str, settings: Settings) -> Grant:
    """The owner's own roles get no more than the built-in ones that they resemble."""
    return GRANTS.get(role) or (GATE if role in settings.gates else GRANTS["lead"])
