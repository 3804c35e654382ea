"""The kinds of agent that Remit can run."""

from remit.agents import acp, claude, codex, command
from remit.agents.base import Adapter

ADAPTERS: dict[str, Adapter] = {"claude": claude, "codex": codex, "acp": acp, "command": command}


def adapter(kind: str) -> Adapter:
    return ADAPTERS[kind]
